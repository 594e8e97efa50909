-- name: trait_counts
WITH products AS (
    SELECT product_index FROM data.products_in(data.scope_of($sources, $verticals, $department, $prices))
    WHERE is_current AND category = $category
),

looks AS (
    SELECT garment_id FROM data.counted(data.scope_of($sources, $verticals, $department, $prices))
    WHERE category = $category AND NOT data.has_shop(data.scope_of($sources, $verticals, $department, $prices))
)

SELECT
    t.trait_id, t.attribute, t.value, t.name, count(*) AS garments,
    count(*) / (SELECT count(*) FROM products) AS share, t.subject, t.items
FROM data.traits AS t
JOIN data.subjects AS s ON s.topic = 'trait' AND s.subject = t.subject
JOIN data.memberships USING (subject_index)
JOIN products USING (product_index)
WHERE t.category = $category
GROUP BY t.trait_id, t.attribute, t.value, t.name, t.subject, t.items
UNION ALL
SELECT NULL, attribute, value, value, count(*), count(*) / (SELECT count(*) FROM looks), NULL, []
FROM looks JOIN attributes USING (garment_id)
GROUP BY attribute, value
ORDER BY garments DESC, name;

-- name: attribute_names
SELECT attribute FROM data.vocabulary GROUP BY attribute ORDER BY min(position);

-- name: shades
SELECT colour, min_by(palette[1].hex, hash(garment_id), 5) AS hexes
FROM data.counted(data.scope_of($sources, $verticals, $department, $prices))
WHERE is_current AND category = $category AND colour = palette[1].name
    AND data.is_stocked(data.scope_of($sources, $verticals, $department, $prices), product_id)
GROUP BY ALL;
