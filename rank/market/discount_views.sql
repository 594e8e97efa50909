CREATE TEMP TABLE price_steps AS
SELECT
    product_id, source, first_day, last_day, h.price, h.markdown, reduction AS depth,
    lag(h.price) OVER history AS previous_price,
    lead(h.price) OVER history AS next_price,
    row_number() OVER history AS period_index
FROM data.price_periods AS h JOIN data.prices USING (product_id)
WINDOW history AS (PARTITION BY product_id ORDER BY first_day);

CREATE TABLE data.price_reductions AS
WITH reductions AS (
    SELECT
        product_id,
        source,
        min(first_day) AS started_on,
        max(last_day) AS last_day,
        max(depth) AS depth,
        min(period_index) > 1 AS is_start_observed,
        min(first_day) FILTER (markdown > 0) AS marked_down_on,
        arg_max_null(next_price > price, first_day) AS ends_with_rise
    FROM (
        SELECT
            *,
            period_index - row_number() OVER (PARTITION BY product_id ORDER BY first_day) AS run_id
        FROM price_steps
        WHERE depth > 0
    )
    GROUP BY product_id, source, run_id
)

SELECT
    product_id, r.source, started_on, r.last_day, depth, is_start_observed, marked_down_on,
    CASE
        WHEN ends_with_rise THEN 'ended'
        WHEN NOT ends_with_rise THEN 'made permanent'
        WHEN presence = 'delisted' THEN 'delisted'
        ELSE 'running'
    END AS outcome,
    -- An earlier launch may have been followed by a markdown that was not observed.
    CASE
        WHEN marked_down_on = min(marked_down_on) OVER (PARTITION BY product_id)
            AND least(launched_on, first_seen) > comparable_since
            THEN marked_down_on - least(launched_on, first_seen)
    END AS days_to_first_markdown
FROM reductions AS r
JOIN data.products USING (product_id)
LEFT JOIN data.watching AS w ON w.source = r.source
ORDER BY product_id, started_on;
CREATE VIEW price_reductions AS FROM data.price_reductions;
COMMENT ON VIEW price_reductions IS
'One row per unbroken period in which a product was marked down or advertised as discounted.';
COMMENT ON COLUMN price_reductions.depth IS 'The deepest reduction in the period.';
COMMENT ON COLUMN price_reductions.is_start_observed IS
'False if the product was already reduced when it was first seen.';
COMMENT ON COLUMN price_reductions.marked_down_on IS
'The first day on which it was a tenth below a price that it had been seen at.';
COMMENT ON COLUMN price_reductions.outcome IS
'running; ended (the price rose again); made permanent (the crossed-out price went); or delisted.';
COMMENT ON COLUMN price_reductions.days_to_first_markdown IS
'From launch. Only for the first markdown of a product launched while its shop was watched.';

CREATE VIEW discounts AS
SELECT
    product_id, source, category, kind, currency, price, list_price, full_price,
    advertised_discount, markdown, is_permanent_sale, reduced_since, days_to_first_markdown
FROM data.prices
LEFT JOIN (
    SELECT
        product_id,
        max(started_on) FILTER (outcome = 'running') AS reduced_since,
        max(days_to_first_markdown) AS days_to_first_markdown
    FROM data.price_reductions
    GROUP BY product_id
) USING (product_id)
WHERE presence != 'delisted' AND (advertised_discount > 0 OR markdown > 0);
COMMENT ON VIEW discounts IS
'One row per listed product with an advertised discount or an observed markdown, per garment.';

-- Additive over the cells that a scope selects. A week is represented by its last crawl.
CREATE TABLE data.reduction_weeks AS
WITH weeks AS (
    SELECT source, max(observed_on) AS observed_on
    FROM data.crawls
    WHERE products > 0
    GROUP BY source, date_trunc('week', observed_on)
),

spans AS (
    SELECT
        source, category, kind, department, price_band, first_day, last_day,
        count(*) AS products,
        count(*) FILTER (reduction > 0) AS reduced,
        sum(reduction) AS total_depth
    FROM data.price_spans JOIN data.prices USING (product_id)
    WHERE has_price
    GROUP BY ALL
)

SELECT
    source, category, kind, department, price_band, observed_on,
    sum(products)::BIGINT AS products,
    sum(reduced)::BIGINT AS reduced,
    sum(total_depth) AS total_depth
FROM spans JOIN weeks USING (source)
WHERE observed_on BETWEEN first_day AND last_day
GROUP BY ALL
ORDER BY ALL;

CREATE MACRO data.sale_calendar_in(scope) AS TABLE
SELECT
    source,
    date_trunc('week', observed_on)::DATE AS week,
    observed_on,
    sum(products)::INTEGER AS products,
    sum(reduced)::INTEGER AS reduced,
    round(sum(total_depth) / nullif(sum(reduced), 0), 4) AS depth
FROM data.reduction_weeks
WHERE data.is_in_scope(scope, source, category, kind, department, price_band)
GROUP BY source, observed_on;

CREATE VIEW sale_calendar AS FROM data.sale_calendar_in(data.scope_of(NULL, NULL, NULL, NULL));
COMMENT ON VIEW sale_calendar IS
'One row per shop and week: how many of the prices seen in the week''s last crawl were reduced.';
COMMENT ON COLUMN sale_calendar.depth IS 'The mean reduction of the reduced products.';
