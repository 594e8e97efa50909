-- The attached database `removed` is a disposable copy of the ledger from before the removal.

-- name: namespace_owners
-- The sources that now have the removed one's name or product ids, and whether they have the ids.
SELECT source, bool_and(namespace IN (SELECT namespace FROM removed.id_namespaces WHERE source = $source)) AS has_ids
FROM id_namespaces
WHERE source = $source OR namespace IN (SELECT namespace FROM removed.id_namespaces WHERE source = $source)
GROUP BY source;

-- name: drop_superseded_rows
-- These are replaced as a whole, so the rows of a source that was added again prevail.
DELETE FROM removed.sources WHERE source IN (SELECT source FROM sources);
DELETE FROM removed.id_namespaces WHERE namespace IN (SELECT namespace FROM id_namespaces);
UPDATE removed.id_namespaces SET is_primary = false WHERE source IN (SELECT source FROM id_namespaces);
DELETE FROM removed.photo_origins WHERE (source, origin) IN (SELECT (source, origin) FROM photo_origins);

-- name: drop_reclaimed_photos
-- Those that the source still shows are fetched again.
DELETE FROM removed.photo_origins WHERE photo_id NOT IN (FROM stored_photos);

-- name: row_conditions
-- For each table that has rows of a source, the SQL condition that selects them.
SELECT
    table_name,
    if(
        bool_or(column_name = 'source'),
        'source = $source',
        'product_id IN (SELECT product_id FROM removed.products WHERE source = $source)'
    )
FROM duckdb_columns()
WHERE database_name = current_database() AND column_name IN ('source', 'product_id')
GROUP BY table_name;

-- name: mark_products_changed
INSERT INTO changed_products SELECT DISTINCT product_id FROM products WHERE source = $source;
