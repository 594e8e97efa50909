-- The first of `days` by which half of them have passed. NULL is a day that has not yet come.
CREATE MACRO data.end_of_half(days) AS
nullif(quantile_disc(coalesce(days, DATE '9999-12-31'), 0.5), DATE '9999-12-31');

-- A wave is a day on which a shop cut many prices. Waves form one sale while they are at most three
-- weeks apart and the earlier one has not ended. A sale's start never depends on later crawls.
CREATE TABLE data.sale_products AS
WITH crawl_days AS (
    SELECT source, observed_on AS day, day - lag(day) OVER (PARTITION BY source ORDER BY day) AS gap
    FROM (SELECT DISTINCT source, observed_on FROM data.crawls WHERE products > 0)
),

cuts AS (
    SELECT product_id, s.source, coalesce(category, '') AS category, day, gap, depth
    FROM price_steps AS s
    JOIN crawl_days AS d ON d.source = s.source AND day = first_day
    JOIN data.prices USING (product_id)
    WHERE data.reduction_from(previous_price, s.price) > 0 OR (gap IS NULL AND depth >= 0.1)
),

range_sizes AS (
    SELECT d.source, day, coalesce(category, '') AS category, count(*) AS products
    FROM (SELECT source, day FROM cuts GROUP BY ALL HAVING count(*) >= 5) AS d
    JOIN data.products AS p ON p.source = d.source AND day BETWEEN first_seen AND last_seen
    WHERE price IS NOT NULL
    GROUP BY ALL
),

-- Either a share of the shop, or half of one category. Routine markdowns accumulate between crawls,
-- so the share grows with the gap: 5% after a day, 8% after a week, and 20% at a first crawl.
waves AS (
    SELECT source, day
    FROM range_sizes
    LEFT JOIN (SELECT source, day, category, count(*) AS cut_count FROM cuts GROUP BY ALL)
        USING (source, day, category)
    JOIN crawl_days USING (source, day)
    GROUP BY source, day, gap
    HAVING sum(cut_count) >= least(0.045 + 0.005 * gap, 0.2) * sum(products)
        OR bool_or(cut_count >= greatest(10, products / 2))
),

wave_cuts AS (
    SELECT c.*, least(rises.first_day, delisted_on) AS ended_on
    FROM (FROM cuts SEMI JOIN waves USING (source, day)) AS c
    JOIN data.products USING (product_id)
    ASOF LEFT JOIN (FROM price_steps WHERE data.reduction_from(price, previous_price) > 0) AS rises
        ON rises.product_id = c.product_id AND rises.first_day > c.day
),

sales AS (
    SELECT source, day, max(day) FILTER (is_start) OVER history AS started_on
    FROM (
        SELECT
            source,
            day,
            coalesce(day > lag(least(day + 21, data.end_of_half(ended_on) - 1)) OVER history, true)
                AS is_start
        FROM wave_cuts
        GROUP BY source, day
        WINDOW history AS (PARTITION BY source ORDER BY day)
    )
    WINDOW history AS (PARTITION BY source ORDER BY day)
)

SELECT
    source, started_on, product_id,
    bool_or(gap IS NULL) AS is_from_first_crawl,
    max(depth) AS depth,
    arg_max_null(ended_on, day) AS ended_on
FROM wave_cuts JOIN sales USING (source, day)
GROUP BY ALL
ORDER BY ALL;

CREATE MACRO data.shop_sales_in(scope) AS TABLE
SELECT
    source,
    started_on,
    any_value(sale.ended_on) AS ended_on,
    any_value(is_start_observed) AS is_start_observed,
    count(*) AS products,
    round(avg(depth), 4) AS depth,
    any_value(unknown_after) AS unknown_after
FROM data.sale_products
SEMI JOIN data.in_scope(scope) USING (product_id)
JOIN (
    SELECT
        source,
        started_on,
        data.end_of_half(ended_on) AS ended_on,
        NOT bool_or(is_from_first_crawl) AS is_start_observed,
        CASE WHEN data.end_of_half(ended_on) IS NULL
            THEN data.end_of_half(coalesce(ended_on, CASE WHEN presence = 'not seen' THEN last_seen END))
        END AS unknown_after
    FROM data.sale_products
    JOIN (SELECT product_id, presence, last_seen FROM data.products) USING (product_id)
    GROUP BY source, started_on
) AS sale USING (source, started_on)
GROUP BY source, started_on;

CREATE VIEW shop_sales AS FROM data.shop_sales_in(data.scope_of(NULL, NULL, NULL, NULL));
COMMENT ON VIEW shop_sales IS 'One row per sale: a period in which a shop cut many prices together.';
COMMENT ON COLUMN shop_sales.ended_on IS
'The day by which half of its products had risen in price or been delisted; NULL until then.';
COMMENT ON COLUMN shop_sales.unknown_after IS
'If its end was not seen, the day by which half of its products had ended it or left a partial list.';
COMMENT ON COLUMN shop_sales.is_start_observed IS
'False if it was already running at the shop''s first crawl.';
COMMENT ON COLUMN shop_sales.depth IS 'The mean of each product''s deepest reduction in the sale.';
