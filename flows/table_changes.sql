-- name: ledger_tables
SELECT database_name || '.' || table_name FROM duckdb_tables() WHERE database_name IN ('ledger', 'seen');

-- name: hash_table
SELECT concat(count(*), '/', sum(hash(stored))) FROM query_table($table) AS stored;

-- name: checkpoint_inference_cache
CHECKPOINT seen;
