-- name: cached_titles
SELECT inputs, outputs FROM seen.parsed_titles WHERE parser_version = $version;

-- name: insert_titles
DELETE FROM seen.parsed_titles WHERE parser_version != $version;
INSERT INTO seen.parsed_titles SELECT $version, inputs, outputs FROM new_titles;
