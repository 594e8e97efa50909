-- name: simulated_flags
SELECT DISTINCT is_simulated FROM sources;
