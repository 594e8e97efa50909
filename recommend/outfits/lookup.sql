-- name: garment
SELECT
    garment_id AS piece_id, garment_id AS name, product_id, category, department, photo_id, box,
    embedding
FROM data.garments
WHERE garment_id = $garment_id AND NOT is_counted;

-- name: counted_product_id
SELECT product_id FROM data.garments WHERE garment_id = $garment_id AND is_counted;
