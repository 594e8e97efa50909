-- name: sizes
FROM data.sizes_in(data.scope_of($sources, $verticals, $department, $prices));

-- name: size_ranges
FROM data.size_ranges_in(data.scope_of($sources, $verticals, $department, $prices));
