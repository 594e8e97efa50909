-- name: former_names
-- Sources that the settings no longer have, and that read a location which $source has not yet.
WITH visited AS (
    SELECT source, parent
    FROM (SELECT source, location FROM crawls UNION SELECT source, location FROM yields),
        (SELECT unnest($locations::VARCHAR[]) AS parent)
    WHERE location = parent OR (parent NOT LIKE '%://%' AND starts_with(location, parent || '/'))
)

SELECT DISTINCT source FROM visited
WHERE source != $source
    AND NOT list_contains($saved::VARCHAR[], source)
    AND parent NOT IN (SELECT parent FROM visited WHERE source = $source)
ORDER BY source;

-- name: product_keys
SELECT source, sku, url, name FROM products;

-- name: source_locations
SELECT DISTINCT source, location, is_own FROM crawls JOIN sources USING (source);
