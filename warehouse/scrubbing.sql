-- name: named_urls
SELECT url, name FROM products WHERE url IS NOT NULL
UNION ALL
SELECT DISTINCT story_url, story_title FROM photo_uses WHERE story_url IS NOT NULL;

-- name: crawled_urls
SELECT DISTINCT location FROM crawls WHERE contains(location, '://');

-- name: text_columns
SELECT schema_name, table_name, column_name
FROM duckdb_columns() SEMI JOIN duckdb_tables() USING (table_oid, database_oid)
WHERE database_name = current_database() AND data_type = 'VARCHAR';

-- name: values_with_urls
SELECT DISTINCT value
FROM (SELECT COLUMNS(lambda name: name = $column) AS value FROM query_table($table))
WHERE contains(value, '://');
