-- name: source_runs
SELECT source, list(concat(run_id, ' ', started_at)) FROM runs GROUP BY source;
