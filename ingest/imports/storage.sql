-- name: imported_files
SELECT import_id, path, feed_id FROM imported_files WHERE kind = $kind ORDER BY import_id;

-- name: add_file
UPDATE imported_files SET feed_id = $feed_id
WHERE kind = $kind AND feed_id IN $merged_feed_ids::INTEGER[];
INSERT INTO imported_files VALUES ($import_id, $kind, $path, $feed_id);

-- name: stored_sales
SELECT import_id, product_id AS entity, sold_on AS day, units AS content, revenue FROM sales;

-- name: replace_sales
DELETE FROM sales AS old USING superseded AS s
WHERE old.import_id = s.import_id AND old.product_id = s.entity AND old.sold_on = s.day;
INSERT INTO sales BY NAME
SELECT product_id, sold_on, units, revenue, $import_id AS import_id FROM new_rows ORDER BY ALL;

-- name: stored_shipments
SELECT
    import_id, client AS entity, shipped_on AS day,
    list(DISTINCT coalesce(product_id, label, style_id::VARCHAR)) AS content, NULL AS revenue
FROM shipments
GROUP BY import_id, client, shipped_on;

-- name: replace_shipments
DELETE FROM shipments AS old USING superseded AS s
WHERE old.import_id = s.import_id AND old.client = s.entity AND old.shipped_on = s.day;
INSERT INTO shipments BY NAME SELECT DISTINCT *, $import_id AS import_id FROM new_rows;
