-- name: all_styles
FROM styles ORDER BY size DESC, style_id;

-- name: scoped_styles
FROM styles_in(
    from_sources := $sources, in_verticals := $verticals, for_department := $department,
    at_prices := $prices
)
ORDER BY size DESC, style_id;

-- name: style_examples
SELECT g.style_id, g.garment_id, g.photo_id, g.box, g.category, g.colour, g.product_id, p.name, p.url
FROM (
    SELECT style_id, garment_id, product_id, photo_id, box, category, colour, typicality, is_current
    FROM data.counted(data.scope_of($sources, $verticals, $department, $prices))
    WHERE list_contains($style_ids, style_id)
    QUALIFY rank() OVER (PARTITION BY style_id ORDER BY (product_id IS NULL) != $prefers_magazines) = 1
        AND row_number() OVER (
            PARTITION BY style_id, photo_id, product_id IS NULL ORDER BY is_current DESC, garment_id
        ) = 1
) AS g
LEFT JOIN data.products AS p USING (product_id)
QUALIFY row_number() OVER (
    PARTITION BY style_id ORDER BY is_current DESC, typicality DESC, garment_id
) <= $limit
ORDER BY style_id, is_current DESC, typicality DESC;

-- name: shared_attributes
WITH members AS (
    SELECT garment_id
    FROM data.counted(data.scope_of($sources, $verticals, $department, $prices))
    WHERE style_id = $style_id
)

SELECT attribute, value, count(*) / (SELECT count(*) FROM members) AS share
FROM members JOIN data.attributes USING (garment_id)
GROUP BY attribute, value
HAVING share > 0.5
ORDER BY share DESC, attribute, value;

-- name: source_shares
SELECT style_id, source, count(*) AS garments,
    count(*) / sum(count(*)) OVER (PARTITION BY source, category) AS share
FROM data.counted(data.scope_of($sources, $verticals, $department, $prices))
WHERE is_current
GROUP BY style_id, source, category;

-- name: clustering_scores
FROM clustering_scores ORDER BY category, silhouette DESC;
