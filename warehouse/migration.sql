-- name: create_format_table
CREATE TABLE format AS SELECT 0 AS version;

-- name: format_version
SELECT version FROM format;

-- name: set_format_version
UPDATE format SET version = $version;
