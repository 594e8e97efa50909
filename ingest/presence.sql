-- name: crawls
SELECT source, crawl_id, location, observed_on AS day, is_complete, products AS product_count
FROM crawls
WHERE coalesce(source = $source, true)
ORDER BY source, observed_on, location;

-- name: transitions
FROM transitions;

-- name: create_presence_tables
CREATE OR REPLACE TEMP TABLE partial_crawls AS SELECT crawl_id FROM crawl_verdicts WHERE is_partial;

CREATE OR REPLACE TEMP TABLE product_presence AS
SELECT
    product_id,
    if(removed_on IS NULL, presence, 'delisted') AS presence,
    least(removed_on, if(presence = 'delisted' OR removed_on IS NOT NULL, missing_since, NULL))
        AS delisted_on
FROM (
    SELECT product_id, arg_max(crawl_id, crawl_index) AS crawl_id
    FROM condensed_observations JOIN crawl_order USING (crawl_id)
    GROUP BY product_id
)
JOIN crawl_verdicts USING (crawl_id)
LEFT JOIN removals USING (product_id);

-- name: expected_urls
SELECT DISTINCT p.url
FROM products AS p
JOIN product_presence USING (product_id)
JOIN condensed_observations USING (product_id)
JOIN crawls AS c USING (crawl_id)
WHERE c.source = $source AND c.location = $location AND c.observed_on = p.last_seen
    AND presence != 'delisted' AND p.url IS NOT NULL
ORDER BY p.url;
