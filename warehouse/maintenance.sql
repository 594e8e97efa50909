-- name: qualified_table_names
SELECT format('"{}"."{}"', schema_name, table_name)
FROM duckdb_tables()
WHERE database_name = current_database();

-- name: scan_table
SELECT max(hash(stored_row)) FROM query_table($table) AS stored_row;

-- name: tables_with_photo_ids
SELECT table_name FROM duckdb_columns()
WHERE database_name = current_database() AND column_name = 'photo_id';

-- name: photo_ids
SELECT DISTINCT photo_id FROM query_table($table) WHERE photo_id IS NOT NULL;

-- name: used_origin_photo_ids
SELECT DISTINCT photo_id FROM photo_origins SEMI JOIN photo_uses USING (source, origin);

-- name: copy_database
COPY FROM DATABASE original TO compacted;
CHECKPOINT compacted;
