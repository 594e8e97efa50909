-- name: cluster_shares
WITH members AS (
    SELECT label, g.category, g.source, s.name
    FROM labels JOIN data.garments AS g USING (garment_id) JOIN data.styles AS s USING (style_id)
),

clusters AS (
    SELECT
        category,
        label,
        row_number() OVER (ORDER BY sum(garments) DESC, category, label) AS cluster,
        first(name ORDER BY garments DESC, name) AS mostly
    FROM (SELECT category, label, name, count(*) AS garments FROM members GROUP BY ALL)
    GROUP BY category, label
)

SELECT
    cluster, category, mostly, source, count(*) AS garments,
    count(*) / sum(count(*)) OVER (PARTITION BY category, source) AS share
FROM members JOIN clusters USING (category, label)
GROUP BY cluster, category, mostly, source
ORDER BY cluster, source;

-- name: garments
SELECT garment_id, embedding
FROM data.counted(data.scope_of($sources, $verticals, $department, $prices))
WHERE is_current AND category = $category
ORDER BY garment_id;
