-- name: product_changes
WITH listed AS (
    SELECT product_id FROM data.offered(data.scope_of($sources, $verticals, $department, $prices))
    WHERE NOT is_own
),

-- The net change, so that a promotion that has already ended is no cut.
cuts AS (
    SELECT
        product_id,
        max(first_day) FILTER (price < previous_price) AS changed_on,
        arg_min(price, first_day) AS earlier_price,
        data.reduction_from(earlier_price, arg_max(price, first_day)) AS depth
    FROM (
        SELECT *, lag(price) OVER (PARTITION BY product_id ORDER BY first_day) AS previous_price
        FROM data.price_periods
        WHERE last_day >= $since
    )
    GROUP BY product_id
    HAVING depth > 0
),

sell_outs AS (
    SELECT product_id, max(observed_on) AS changed_on
    FROM (
        SELECT product_id, observed_on
        FROM data.observations
        SEMI JOIN (FROM data.products WHERE NOT in_stock AND last_seen > $since) USING (product_id)
        WHERE in_stock IS NOT NULL
        QUALIFY NOT in_stock AND lag(in_stock) OVER (PARTITION BY product_id ORDER BY observed_on)
    )
    GROUP BY product_id
),

changes AS (
    SELECT 'new in' AS change, product_id, first_seen AS changed_on FROM new_in
    UNION ALL BY NAME
    SELECT 'price cut' AS change, * FROM cuts
    UNION ALL BY NAME
    SELECT 'sold out' AS change, * FROM sell_outs
)

SELECT
    change, changed_on, p.source, product_id, p.sku, p.name, p.category, p.price, earlier_price,
    depth, p.currency, p.url, p.family_id, g.box,
    coalesce(g.photo_id, first_photos.photo_id) AS photo_id
FROM changes
SEMI JOIN listed USING (product_id)
JOIN data.products AS p USING (product_id)
JOIN data.ranking AS r USING (product_id)
LEFT JOIN (FROM data.garments WHERE is_counted) AS g USING (product_id)
LEFT JOIN (SELECT product_id, arg_min(photo_id, position) AS photo_id FROM data.photos GROUP BY ALL)
    AS first_photos USING (product_id)
WHERE changed_on > $since
ORDER BY p.source, change, depth DESC, r.rank;

-- name: shop_periods
SELECT
    source,
    is_own,
    coalesce(max(observed_on) FILTER (observed_on <= $since), min(observed_on)) AS first_day,
    max(observed_on) AS last_day,
    max(observed_on) FILTER (NOT is_complete AND observed_on > $since) AS incomplete_on,
    source IN (SELECT source FROM data.products WHERE in_stock IS NOT NULL) AS states_stock
FROM data.crawls
JOIN data.sources USING (source)
WHERE data.has_source(data.scope_of($sources, NULL, NULL, NULL), source)
    AND (products > 0 OR is_complete)
GROUP BY source, is_own
ORDER BY source;

-- name: past_statuses
SELECT topic || ':' || subject, status
FROM data.verdicts_on(
    (SELECT list(DISTINCT test_family) FROM data.subjects WHERE list_contains($topics, topic)),
    [$lag::INTEGER],
    data.scope_of($sources, $verticals, $department, $prices)
);

-- name: undercuts
-- Of the similar products of the same kind, only each shop's closest one counts.
WITH pairs AS (
    SELECT m.product_id, rival_product_id, rival_source, status, price_ratio
    FROM query_table($table) AS m
    JOIN data.prices AS own ON own.product_id = m.product_id
    JOIN data.prices AS rival ON rival.product_id = rival_product_id
    WHERE status != 'rejected' AND (status != 'similar' OR coalesce(own.kind = rival.kind, true))
    QUALIFY (status != 'similar' OR rank = min(rank) OVER (PARTITION BY m.product_id, rival_source))
        AND price_ratio > 1.02
),

price_changes AS (
    SELECT
        product_id,
        max(first_day) FILTER (price < previous_price) AS cut_on,
        max(first_day) FILTER (price > previous_price) AS raised_on
    FROM (
        SELECT *, lag(price) OVER (PARTITION BY product_id ORDER BY first_day) AS previous_price
        FROM data.price_periods
        WHERE product_id IN (SELECT unnest([product_id, rival_product_id]) FROM pairs)
    )
    GROUP BY product_id
),

products AS (
    SELECT
        product_id, coalesce(p.name, p.sku, 'Unnamed product') AS name, p.in_stock, prices.price,
        prices.currency, cut_on, raised_on, new_in.first_seen AS launched_on, g.photo_id, g.box
    FROM price_changes
    JOIN data.products AS p USING (product_id)
    JOIN data.prices AS prices USING (product_id)
    LEFT JOIN new_in USING (product_id)
    LEFT JOIN (FROM data.garments WHERE is_counted) AS g USING (product_id)
)

SELECT
    own.product_id, own.name, own.price, own.currency, own.photo_id, own.box,
    rival_product_id, rival_source, rival.name AS rival_name, rival.price AS rival_price,
    rival.currency AS rival_currency, rival.photo_id AS rival_photo_id, rival.box AS rival_box,
    status,
    1 - 1 / price_ratio AS gap,
    greatest(rival.cut_on, own.raised_on) AS repriced_on,
    greatest(repriced_on, rival.launched_on, own.launched_on) AS changed_on
FROM pairs
JOIN products AS own ON own.product_id = pairs.product_id
JOIN products AS rival ON rival.product_id = rival_product_id
WHERE rival.in_stock IS NOT false
ORDER BY changed_on DESC, status = 'similar', gap DESC, own.product_id, rival_product_id;
