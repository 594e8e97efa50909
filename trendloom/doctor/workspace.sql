-- name: latest_runs
SELECT source, started_at, outcome, message
FROM runs
QUALIFY run_id = max(run_id) OVER (PARTITION BY source);
