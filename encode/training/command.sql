-- name: training_crops
-- Distinct counted garments, each with its kind if its title names one.
SELECT DISTINCT ON (photo_id, box) g.photo_id, g.box, g.category, a.value AS kind
FROM data.garments AS g
LEFT JOIN data.attributes AS a
    ON a.garment_id = g.garment_id AND a.attribute = 'kind' AND a.origin = 'title'
WHERE g.is_counted AND list_contains($categories, g.category)
ORDER BY photo_id, box, kind
LIMIT $limit;
