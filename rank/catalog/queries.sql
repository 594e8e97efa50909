-- name: sources
SELECT s.*, r.outcome, r.message, r.products, r.photos, r.problems, r.started_at
FROM sources AS s
JOIN runs AS r USING (source)
QUALIFY r.run_id = max(r.run_id) OVER (PARTITION BY source)
ORDER BY source;

-- name: runs
FROM runs ORDER BY run_id DESC, source LIMIT 200;

-- name: problems
SELECT source, subject, cause
FROM problems
SEMI JOIN (SELECT source, max(run_id) AS run_id FROM runs GROUP BY ALL) USING (source, run_id)
ORDER BY ALL
LIMIT 1000;

-- name: totals
SELECT
    (SELECT count(*) FROM data.products) AS products,
    (SELECT count(*) FROM data.photos) AS photos,
    (SELECT count(*) FROM data.photos ANTI JOIN data.garments USING (use_id))
        AS photos_without_garments,
    (SELECT count(*) FROM data.garments) AS garments,
    (SELECT count(*) FROM data.styles) AS styles;

-- name: extent
SELECT
    min(observed_on) AS first_day,
    max(observed_on) AS last_day,
    count(DISTINCT source) AS shops,
    (SELECT count(*) FROM data.offered(data.scope_of($sources, $verticals, $department, $prices))) AS products
FROM data.crawls
WHERE data.has_source(data.scope_of($sources, NULL, NULL, NULL), source);

-- name: verticals
SELECT DISTINCT unnest([category, kind]) FROM data.garments WHERE is_counted
UNION
SELECT DISTINCT unnest([category, kind]) FROM data.ranking;

-- name: categories
SELECT category
FROM (
    SELECT category FROM data.offered(data.scope_of($sources, $verticals, $department, $prices))
    UNION ALL
    SELECT category FROM data.counted(data.scope_of($sources, $verticals, $department, $prices))
    WHERE product_id IS NULL
)
WHERE category IS NOT NULL
GROUP BY category
ORDER BY count(*) DESC, category;

-- name: attribute_heads
FROM attribute_heads ORDER BY ALL;
