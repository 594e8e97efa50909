-- name: current_garments
SELECT garment_id, product_id, source, category, kind, department, price_band, embedding
FROM counted_in()
WHERE is_current
ORDER BY garment_id;
