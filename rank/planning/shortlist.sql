-- name: shortlist
FROM shortlist ORDER BY ALL;

-- name: add_to_shortlist
INSERT INTO shortlist SELECT $style_id, $product_id, $today
WHERE NOT EXISTS (FROM shortlist WHERE style_id IN $member_ids::INTEGER[] OR product_id = $product_id);

-- name: remove_from_shortlist
DELETE FROM shortlist WHERE style_id IN $member_ids::INTEGER[] OR product_id = $product_id;
