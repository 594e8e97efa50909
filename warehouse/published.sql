-- name: format_version
SELECT format_version FROM data.workspace;

-- name: record_publication
-- Earlier digests stay, in case the process dies before the staging file is renamed.
DELETE FROM publications WHERE run_id < $run_id - 100;
INSERT INTO publications VALUES ($run_id, $digest);

-- name: header_digests
SELECT header FROM publications;
