-- name: table_names
SELECT table_name FROM duckdb_tables() WHERE NOT temporary AND table_name != 'format' ORDER BY ALL;

-- name: copied_table_names
SELECT table_name FROM duckdb_tables()
WHERE database_name = current_database() AND schema_name = 'entered';
