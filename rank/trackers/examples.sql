-- name: published_garment
SELECT category, embedding
FROM data.garments
WHERE photo_id = $photo_id AND category = $category
ORDER BY is_counted DESC, garment_id
LIMIT 1;
