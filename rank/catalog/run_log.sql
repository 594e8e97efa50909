-- name: copy_runs
CREATE SCHEMA IF NOT EXISTS staging.data;
CREATE OR REPLACE TABLE staging.data.runs AS FROM runs;
CREATE OR REPLACE TABLE staging.data.problems AS FROM problems;

-- name: set_run_id
UPDATE data.workspace SET run_id = $run_id;
