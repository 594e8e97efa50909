-- name: sales_weights
-- The days on which three quarters of a shop's range is discounted, with its median price ratio.
CREATE TEMP TABLE shop_wide_sales AS
WITH spans AS (
    SELECT source, first_day, last_day, price_ratio, (price_ratio < 0.95)::INTEGER AS discounted_count
    FROM data.price_spans JOIN data.prices USING (product_id)
    WHERE has_availability
),

changes (source, observed_on, product_count, discounted_count) AS (
    SELECT source, first_day, 1, discounted_count FROM spans
    UNION ALL
    SELECT source, last_day + 1, -1, -discounted_count FROM spans
    UNION ALL
    SELECT source, observed_on, 0, 0 FROM data.crawls
),

days AS (
    SELECT source, observed_on
    FROM changes
    GROUP BY source, observed_on
    WINDOW history AS (PARTITION BY source ORDER BY observed_on)
    QUALIFY sum(sum(product_count)) OVER history >= 20
        AND sum(sum(discounted_count)) OVER history >= 0.75 * sum(sum(product_count)) OVER history
)

SELECT source, observed_on, median(price_ratio) AS usual_ratio
FROM spans JOIN (FROM days SEMI JOIN data.crawls USING (source, observed_on)) USING (source)
WHERE observed_on BETWEEN first_day AND last_day
GROUP BY source, observed_on;

CREATE TEMP TABLE discounts AS
SELECT product_key AS discounted_key, first_day, last_day, price_ratio
FROM data.price_periods JOIN data.product_keys USING (product_id)
WHERE price_ratio <= 0.9;

-- What a sale at 10% off or more says about demand: nothing, except in a shop-wide sale. Then a
-- discount beyond the usual is offset at a price elasticity of 2.
CREATE TEMP MACRO sales_weight(price_ratio, usual_ratio) AS CASE
    WHEN price_ratio IS NULL THEN 1
    WHEN usual_ratio IS NULL THEN 0
    ELSE least(price_ratio / usual_ratio, 1) ** 2
END;

-- name: evidence
-- One row per product and period: its own last 13 weeks, and its shop's last 4.
WITH periods AS MATERIALIZED (
    SELECT
        product_id, product_key, source, presence, rating_count, is_recent,
        if(is_recent, 28, 91) AS period_days,
        if(is_recent, max(last_seen) OVER (PARTITION BY source), last_seen) - period_days AS starts_on,
        last_seen - 91 AS followed_since
    FROM data.products JOIN data.product_keys USING (product_id), (VALUES (false), (true)) AS periods (is_recent)
),

-- OFFSET keeps the filter by day out of the join. One on the key alone is several times faster.
keyed_observations AS (
    SELECT o.*, source, starts_on, followed_since
    FROM data.linked_observations AS o JOIN (FROM periods WHERE is_recent) USING (product_key)
    WHERE observed_on > (SELECT min(followed_since) FROM periods)
    OFFSET 0
),

-- The 4 weeks lie within the 13, so each observation is aggregated once, in one of two parts.
intervals AS (
    SELECT
        product_key, observed_on, o.rating_count, o.in_stock, o.stock_count,
        observed_on > starts_on AS is_recent_part,
        if(o.is_advert, NULL, o.position) AS position,
        if(has_availability, sales_weight(price_ratio, usual_ratio), 1) AS weight,
        if(previous_day >= followed_since, observed_on - previous_day, NULL) AS days,
        if(previous_day >= followed_since, o.was_in_stock, NULL) AS was_in_stock,
        if(previous_day >= followed_since, previous_stock_count, NULL) AS previous_count
    FROM keyed_observations AS o
    LEFT JOIN discounts ON discounted_key = product_key AND observed_on BETWEEN first_day AND last_day
    LEFT JOIN shop_wide_sales USING (source, observed_on)
    WHERE observed_on > followed_since
),

-- An aggregate with FILTER is much slower than one over `if`.
parts AS (
    SELECT
        product_key, is_recent_part,
        count(days) AS interval_count,
        sum(if(was_in_stock AND NOT in_stock, weight, 0)) AS sell_outs,
        sum(if(in_stock AND NOT was_in_stock, weight, 0)) AS restocks,
        sum(if(weight > 0 AND was_in_stock AND in_stock IS NOT NULL, days, NULL)) AS stocked_days,
        sum(if(is_counted, weight * greatest(previous_count - stock_count, 0), NULL)) AS units,
        sum(if(is_counted, days, NULL)) AS unit_days,
        max(greatest(previous_count, stock_count)) AS peak_stock,
        bool_or(in_stock) AS was_available,
        min(position) AS best_position,
        arg_min(rating_count, observed_on) AS first_count,
        arg_max(rating_count, observed_on) AS last_count,
        min(observed_on) AS first_day,
        max(observed_on) AS last_day,
        max(if(weight = 1, observed_on, NULL)) AS last_full_price_day
    FROM (
        SELECT *, weight > 0 AND previous_count > 0 AND stock_count IS NOT NULL AS is_counted
        FROM intervals
    )
    GROUP BY product_key, is_recent_part
),

observed AS (
    SELECT
        product_key, is_recent,
        sum(interval_count) > 0 AS is_followed,
        sum(COLUMNS(['sell_outs', 'restocks', 'stocked_days', 'units', 'unit_days'])),
        max(peak_stock) AS peak_stock,
        NOT bool_or(was_available) AND max(last_day) - min(first_day) >= 7 AS is_unavailable,
        min(best_position) AS best_position,
        greatest(arg_max(last_count, last_day) - arg_min(first_count, first_day), 0)
        / nullif(max(last_day) - min(first_day), 0) AS ratings_per_day,
        max(last_full_price_day) = max(last_day) AS is_full_price
    FROM parts, (VALUES (false), (true)) AS periods (is_recent)
    WHERE is_recent_part OR NOT is_recent
    GROUP BY product_key, is_recent
),

sizes AS (
    SELECT
        product_id,
        count(*) FILTER (was_stocked) AS size_count,
        avg((NOT in_stock)::INTEGER) AS share_sold_out
    FROM data.product_sizes
    GROUP BY product_id
),

size_events AS (
    SELECT
        product_id, is_recent,
        sum(weight * (event = 'sell-out')::INTEGER) AS sell_outs,
        sum(weight * (event = 'restock')::INTEGER) AS restocks
    FROM (
        SELECT *, sales_weight(price_ratio, usual_ratio) AS weight
        FROM data.size_changes
        JOIN periods USING (product_id)
        LEFT JOIN discounts ON discounted_key = product_key AND observed_on BETWEEN first_day AND last_day
        LEFT JOIN shop_wide_sales USING (source, observed_on)
        WHERE observed_on > starts_on
    )
    GROUP BY product_id, is_recent
),

-- Sales have their own calendar. A product's first sale stands for its launch.
sales AS (
    SELECT
        product_id, is_recent,
        coalesce(sum(units) FILTER (sold_on > ends_on - period_days), 0) AS units,
        least(greatest(ends_on - min(sold_on) + 1, 7), period_days) AS unit_days
    FROM (
        SELECT
            product_id, is_recent, period_days, sold_on, units,
            if(
                presence = 'delisted' AND NOT is_recent,
                max(sold_on) OVER (PARTITION BY product_id),
                max(sold_on) OVER (PARTITION BY source)
            ) AS ends_on
        FROM entered.sales JOIN periods USING (product_id)
    )
    GROUP BY product_id, is_recent, ends_on, period_days
),

combined AS (
    SELECT
        product_id, periods.source, is_recent, periods.rating_count, full_price, best_position,
        ratings_per_day, is_followed, is_unavailable,
        coalesce(e.sell_outs, if(size_count IS NULL, o.sell_outs, 0), 0) AS sell_outs,
        coalesce(e.restocks, if(size_count IS NULL, o.restocks, 0), 0) AS restocks,
        coalesce(stocked_days * coalesce(size_count, 1), 0) AS size_days,
        CASE WHEN stocked_days IS NULL AND is_full_price AND NOT is_unavailable THEN share_sold_out END
            AS share_sold_out,
        -- Units from two origins are not comparable, and some shops count only what is nearly gone.
        CASE
            WHEN count(s.units) OVER shop > 0 THEN if(s.units IS NULL, NULL, 'sales')
            WHEN 2 * count(peak_stock) OVER shop > count(*) OVER shop AND o.unit_days > 0
                THEN 'stock counts'
        END AS unit_basis,
        CASE unit_basis WHEN 'sales' THEN s.units WHEN 'stock counts' THEN o.units END AS units,
        CASE unit_basis WHEN 'sales' THEN s.unit_days WHEN 'stock counts' THEN o.unit_days END
            AS unit_days,
        CASE unit_basis WHEN 'stock counts' THEN peak_stock END AS peak_stock
    FROM periods
    JOIN observed AS o USING (product_key, is_recent)
    JOIN data.prices USING (product_id)
    LEFT JOIN sizes USING (product_id)
    LEFT JOIN size_events AS e USING (product_id, is_recent)
    LEFT JOIN sales AS s USING (product_id, is_recent)
    WINDOW shop AS (PARTITION BY periods.source, is_recent)
),

-- Staying in stock says nothing in a shop where nothing ever sells out.
informative AS (
    SELECT * REPLACE (
        if(max(sell_outs + restocks) OVER (PARTITION BY source, is_recent) > 0, size_days, 0)
            AS size_days
    )
    FROM combined
)

SELECT
    product_id, source, is_recent,
    CASE
        WHEN unit_basis IS NOT NULL THEN unit_basis
        WHEN size_days + sell_outs + restocks > 0 THEN 'sell-outs'
        WHEN coalesce(best_position, rating_count, share_sold_out) IS NOT NULL
            AND (is_followed OR NOT is_recent) THEN 'listing'
    END AS basis,
    dense_rank() OVER (ORDER BY source, is_recent) AS group_index,
    COLUMNS(* EXCLUDE (product_id, source, is_recent, is_followed, unit_basis))::DOUBLE
FROM informative
ORDER BY group_index, product_id;

-- name: store_demand
CREATE TEMP TABLE described AS
SELECT
    product_id, source, is_recent, demand, demand_low, demand_high, basis,
    sell_outs::INTEGER AS sell_outs,
    restocks::INTEGER AS restocks,
    units / unit_days AS units_per_day,
    best_position::BIGINT AS best_position,
    CASE WHEN basis != 'listing' THEN measured_demand END AS measured_demand
FROM estimates
WHERE basis IS NOT NULL;

CREATE TABLE data.demand AS
SELECT * EXCLUDE (is_recent) FROM described WHERE NOT is_recent ORDER BY product_id;
CREATE TABLE data.recent_demand AS
SELECT * EXCLUDE (is_recent, measured_demand) FROM described WHERE is_recent ORDER BY product_id;
