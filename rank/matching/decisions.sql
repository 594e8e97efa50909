-- name: decisions
SELECT product_id, rival_product_id, is_confirmed FROM query_table($table) ORDER BY ALL;

-- name: set_decision
DELETE FROM match_decisions WHERE product_id = $product_id AND rival_product_id = $rival_product_id;
INSERT INTO match_decisions
SELECT $product_id, $rival_product_id, $is_confirmed, $today WHERE $is_confirmed::BOOLEAN IS NOT NULL;
