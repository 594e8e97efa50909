-- name: has_history
SELECT data.has_history(data.scope_of($sources, $verticals, $department, $prices));

-- name: pools
SELECT style_id, list(neighbour_id ORDER BY neighbour_id) FROM data.pools GROUP BY ALL;

-- name: trait_name
SELECT name FROM data.traits WHERE trait_id = $trait_id;
