-- name: hash_runs
SELECT sum(hash(runs)) FROM runs WHERE run_id <= $run_id;
