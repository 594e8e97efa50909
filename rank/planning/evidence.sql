-- name: context
SELECT
    (SELECT max(last_seen) FROM data.products) AS last_crawl_date,
    (SELECT max(week) + 6 FROM forecasts) AS last_forecast_date,
    coalesce((SELECT has_skill FROM forecast_skill), false) AS has_forecast_skill,
    (
        SELECT comparable_currency FROM data.prices
        WHERE price IS NOT NULL
            AND (is_own OR data.has_source(data.scope_of($sources, NULL, NULL, NULL), source))
        GROUP BY comparable_currency
        ORDER BY count(exchange_rate) > 0 DESC, count(*) FILTER (is_own) DESC, count(*) DESC, 1
        LIMIT 1
    ) AS currency;

-- name: forecasts
SELECT style_id, f.week, f.share, share_low, share_high, f.share / nullif(latest.share, 0) AS growth
FROM forecasts AS f
JOIN (SELECT style_id, arg_max(share, week) AS share FROM style_weeks GROUP BY ALL) AS latest
    USING (style_id)
WHERE week <= $delivery_date
QUALIFY week = max(week) OVER ();

-- name: sales
-- The same weeks of an earlier year, if they have sales, and otherwise the last half year.
WITH bounds AS (
    SELECT
        min(sold_on) AS first_sale,
        max(sold_on) AS last_sale,
        $delivery_date::DATE
        - 364 * greatest(ceil(($delivery_date::DATE + 56 - last_sale) / 364), 1)::INTEGER
            AS season_start
    FROM sales
),

period AS (
    SELECT
        CASE WHEN has_season_sales THEN season_start ELSE greatest(last_sale - 182, first_sale) END AS since,
        CASE WHEN has_season_sales THEN season_start + 56 ELSE last_sale END AS until
    FROM (
        SELECT
            *,
            season_start >= first_sale AND EXISTS (FROM sales WHERE sold_on BETWEEN season_start AND season_start + 56)
                AS has_season_sales
        FROM bounds
    )
),

sold AS (
    SELECT
        product_id,
        greatest(sum(units), 0) AS units,
        greatest(max(sold_on) - min(sold_on) + 7, least(28, max(until - since) + 7)) / 7 AS weeks
    FROM sales, period
    WHERE sold_on BETWEEN since AND until
    GROUP BY product_id
    UNION ALL
    -- Sales files omit unsold products, so add them as zeros in the categories that have sales.
    SELECT product_id, 0, 1
    FROM data.products JOIN data.prices AS own USING (product_id), period
    WHERE first_seen <= until + 14 AND last_seen >= since
        AND product_id NOT IN (SELECT product_id FROM sales WHERE sold_on BETWEEN since AND until)
        AND (own.source, own.category) IN (
            SELECT (source, category) FROM sales JOIN data.prices USING (product_id)
        )
),

rates AS (
    SELECT
        product_id, units,
        units / weeks / nullif(avg(units / weeks) OVER (PARTITION BY category), 0) AS relative_rate
    FROM sold JOIN data.prices USING (product_id)
    WHERE coalesce(department = $department, true)
)

SELECT
    topic,
    subject,
    sum(units)::BIGINT AS units,
    count(*) AS options,
    -- The prior is two average options.
    (sum(relative_rate) + 2) / (count(*) + 2) AS relative_rate,
    any_value(since) AS since,
    any_value(until) AS until
FROM rates
JOIN (
    SELECT topic, subject, product_id FROM data.subject_products WHERE topic NOT IN ('trait', 'pool')
    UNION ALL
    SELECT 'product', product_id, product_id FROM sold
) USING (product_id), period
WHERE relative_rate IS NOT NULL
GROUP BY topic, subject;

-- name: monthly_sales
-- Empty unless the sales span a year and most of its months.
SELECT category, kind, month(sold_on) AS month, sum(units)::DOUBLE AS count
FROM sales JOIN data.prices USING (product_id)
WHERE category IS NOT NULL AND coalesce(department = $department, true)
GROUP BY category, kind, month
QUALIFY max(max(sold_on)) OVER () - min(min(sold_on)) OVER () >= $min_days
    AND count(DISTINCT month) OVER () >= $min_months;

-- name: monthly_listings
-- The mean number of products per crawl, in the shops whose crawls span a year and most of its months.
WITH months AS (
    SELECT source, month(observed_on) AS month, count(DISTINCT observed_on) AS days
    FROM data.crawls
    WHERE products > 0 AND data.has_source(data.scope_of($sources, NULL, NULL, NULL), source)
    GROUP BY source, month
    WINDOW shop AS (PARTITION BY source)
    QUALIFY max(max(observed_on)) OVER shop - min(min(observed_on)) OVER shop >= $min_days
        AND count(*) OVER shop >= $min_months
)

SELECT category, kind, month, sum(1 / days) AS count
FROM data.prices
JOIN months USING (source)
JOIN (SELECT product_id, month(observed_on) AS month FROM data.observations) USING (product_id, month)
WHERE category IS NOT NULL AND coalesce(department = $department, true)
GROUP BY ALL;

-- name: duplicate_trackers
-- A tracker duplicates a style or an earlier tracker if they share two thirds of each one's products.
WITH members AS (
    SELECT topic, subject, product_id, count(*) OVER (PARTITION BY topic, subject) AS size
    FROM data.subject_products
    SEMI JOIN data.offered(data.scope_of($sources, $verticals, $department, $prices)) USING (product_id)
    WHERE topic IN ('style', 'tracker') AND EXISTS (FROM data.subjects WHERE topic = 'tracker')
)

SELECT subject, arg_min(original, (original[1], original[2]::INTEGER))
FROM (
    SELECT tracker.subject, [other.topic, other.subject] AS original
    FROM (FROM members WHERE topic = 'tracker') AS tracker
    JOIN members AS other USING (product_id)
    WHERE other.topic = 'style' OR other.subject::INTEGER < tracker.subject::INTEGER
    GROUP BY tracker.subject, other.topic, other.subject
    HAVING 3 * count(*) >= 2 * max(greatest(tracker.size, other.size))
)
GROUP BY subject;

-- name: own_price_points
SELECT price_band, count(*) FROM data.prices
WHERE is_own AND presence != 'delisted' AND price_band IS NOT NULL
GROUP BY ALL;

-- name: shortlisted_styles
SELECT DISTINCT coalesce(merged_into, style_id)::VARCHAR
FROM shortlist LEFT JOIN entered.style_merges USING (style_id)
WHERE style_id IS NOT NULL;
