-- name: price_periods
-- The fraction by which `lower_price` is below `higher_price`, or 0 if that is under a tenth.
CREATE MACRO data.reduction_from(higher_price, lower_price) AS
if(round(1 - lower_price / higher_price, 4) >= 0.1, round(1 - lower_price / higher_price, 4), 0);

CREATE TEMP TABLE spans AS
SELECT
    product_id,
    observed_on AS first_day,
    lead(previous_day, 1, last_seen) OVER (PARTITION BY product_id ORDER BY observed_on) AS last_day,
    o.price, o.list_price, has_availability, last_seen,
    o.price > 0 AND coalesce(o.currency = p.currency, true) AS is_comparable
FROM data.linked_observations AS o
JOIN data.product_keys USING (product_key)
JOIN data.products AS p USING (product_id)
WHERE starts_span;

-- One row per run of observations with equal price and list price. It lasts until the next one, or
-- until the product was last seen. Only the product's own currency is used, so that a change of
-- exchange rate or of the displayed currency is never a markdown.
CREATE TEMP TABLE observed_periods AS
WITH changes AS (
    SELECT
        product_id,
        first_day,
        price,
        CASE WHEN list_price > price THEN list_price END AS advertised_price,
        lag(last_day) OVER history AS previous_day,
        last_seen
    FROM spans
    WHERE is_comparable
    WINDOW history AS (PARTITION BY product_id ORDER BY first_day)
    QUALIFY price IS DISTINCT FROM lag(price) OVER history
        OR advertised_price IS DISTINCT FROM lag(advertised_price) OVER history
),

periods AS (
    SELECT
        product_id,
        first_day,
        lead(previous_day, 1, last_seen) OVER history AS last_observed_day,
        price,
        advertised_price AS list_price,
        last_seen
    FROM changes
    WINDOW history AS (PARTITION BY product_id ORDER BY first_day)
    -- A mistyped price is over four times its neighbours and lasts under a week. The first price
    -- is one only if it was observed once, and the latest never is.
    QUALIFY NOT coalesce(
        price > 4 * lead(price) OVER history
        AND price > 4 * lag(price, 1, 0) OVER history
        AND last_observed_day - first_day < CASE WHEN previous_day IS NULL THEN 1 ELSE 7 END,
        false
    )
)

SELECT
    product_id,
    first_day,
    coalesce(lead(first_day) OVER history - 1, last_seen) AS last_day,
    price,
    list_price,
    max(price) OVER history AS highest_price,
    data.reduction_from(highest_price, price) AS markdown
FROM periods
WINDOW history AS (PARTITION BY product_id ORDER BY first_day);

-- name: exchange_rates
CREATE TABLE data.home_currency AS SELECT $home_currency::VARCHAR AS currency;

-- A rate applies from `applies_from` until the next row of its currency. Days before the first
-- dated rate use the fixed rate or, without one, that first dated rate.
CREATE TABLE data.exchange_rates AS
WITH rates AS (
    SELECT currency, rate, valid_from FROM entered.exchange_rates
    WHERE home_currency = $home_currency
    QUALIFY row_number() OVER (PARTITION BY currency, valid_from ORDER BY import_id DESC) = 1
    UNION ALL
    SELECT currency, rate, NULL FROM fixed_rates
)

SELECT
    currency,
    $home_currency::VARCHAR AS home_currency,
    rate,
    valid_from,
    CASE
        WHEN row_number() OVER (PARTITION BY currency ORDER BY valid_from NULLS FIRST) = 1
            THEN DATE '0001-01-01'
        ELSE valid_from
    END AS applies_from
FROM rates
ORDER BY currency, applies_from;

-- name: prices
CREATE TABLE data.prices AS
WITH histories AS (
    SELECT
        product_id,
        max(highest_price) AS highest_price,
        arg_max(markdown, first_day) AS markdown,
        bool_or(list_price IS NULL) AS has_undiscounted_period,
        max(last_day) - min(first_day) AS observed_days
    FROM observed_periods
    GROUP BY product_id
),

products AS (
    SELECT
        product_id, p.source, is_own, p.presence, p.department, r.category, r.kind, g.style_id,
        coalesce(currency, CASE WHEN is_own THEN $home_currency END) AS currency,
        price, last_seen, has_undiscounted_period,
        coalesce(pack_size, 1) AS pack_size,
        CASE WHEN list_price > price THEN list_price END AS advertised_price,
        greatest(highest_price, price) AS highest_seen,
        CASE WHEN price IS NOT NULL AND last_seen > first_seen THEN markdown END AS markdown,
        coalesce(advertised_price > 1.01 * highest_seen, false) AS has_unseen_list_price,
        -- Seasonal sales last up to two months.
        observed_days > 60 AS outlasts_a_sale
    FROM data.products AS p
    JOIN data.rated_ranking AS r USING (product_id)
    LEFT JOIN (SELECT product_id, style_id FROM data.garments WHERE is_counted) AS g
        USING (product_id)
    LEFT JOIN histories USING (product_id)
),

-- A list price that was never charged is disproved by a lower undiscounted price, by the length
-- of the sale, or by the same being true of most long-observed products in the shop.
classified AS (
    SELECT
        *,
        has_unseen_list_price AND coalesce(
            has_undiscounted_period
            OR outlasts_a_sale
            OR avg((has_unseen_list_price AND NOT has_undiscounted_period)::INTEGER)
                FILTER (outlasts_a_sale) OVER (PARTITION BY source) > 0.5,
            false
        ) AS is_permanent_sale,
        CASE
            WHEN has_unseen_list_price AND NOT is_permanent_sale THEN advertised_price
            ELSE highest_seen
        END AS pack_full_price
    FROM products
),

converted AS (
    SELECT
        product_id, source, is_own, presence, department, category, kind, style_id, p.currency,
        p.price / pack_size AS price,
        pack_full_price / pack_size AS full_price,
        markdown,
        has_unseen_list_price,
        advertised_price / pack_size AS list_price,
        round(1 - p.price / nullif(coalesce(advertised_price, p.price), 0), 4)
            AS advertised_discount,
        is_permanent_sale,
        CASE WHEN p.currency = $home_currency THEN 1 ELSE rate END AS exchange_rate,
        valid_from AS exchange_rate_date,
        coalesce(home_currency, p.currency) AS comparable_currency,
        round(p.price / pack_size * coalesce(rate, 1), 6) AS comparable_price,
        round(full_price * coalesce(rate, 1), 6) AS comparable_full_price
    FROM classified AS p
    ASOF LEFT JOIN data.exchange_rates AS r
        ON r.currency = p.currency AND r.applies_from <= p.last_seen
),

-- A band is a third of the rivals' range in one category and comparable currency.
bands AS (
    SELECT
        category,
        comparable_currency,
        coalesce(
            quantile_cont(comparable_full_price, [1 / 3, 2 / 3]) FILTER (NOT is_own),
            quantile_cont(comparable_full_price, [1 / 3, 2 / 3])
        ) AS upper_bounds
    FROM converted
    WHERE presence != 'delisted'
    GROUP BY ALL
)

SELECT
    p.*,
    CASE
        WHEN comparable_full_price <= upper_bounds[1] THEN 'entry'
        WHEN comparable_full_price <= upper_bounds[2] THEN 'mid'
        WHEN comparable_full_price > upper_bounds[2] THEN 'premium'
    END AS price_band
FROM converted AS p
LEFT JOIN bands AS b
    ON (p.category, p.comparable_currency)
        IS NOT DISTINCT FROM (b.category, b.comparable_currency)
ORDER BY product_id;

-- `reduction` is the markdown or the advertised discount, unless the sale is permanent, and
-- `price_ratio` is the price as a fraction of the full price of that time.
CREATE TABLE data.price_periods AS
SELECT
    h.*,
    greatest(h.markdown, if(is_permanent_sale, 0, round(1 - h.price / h.list_price, 4))) AS reduction,
    h.price / greatest(highest_price, if(is_permanent_sale, NULL, h.list_price)) AS price_ratio
FROM observed_periods AS h JOIN data.prices USING (product_id)
ORDER BY product_id, first_day;

-- Parts of price periods in which the product was observed on every day of its source's crawls.
CREATE TABLE data.price_spans AS
SELECT
    product_id, s.first_day, s.last_day, coalesce(s.price > 0, false) AS has_price, has_availability,
    reduction, price_ratio
FROM spans AS s JOIN data.price_periods AS period USING (product_id)
WHERE s.first_day BETWEEN period.first_day AND period.last_day
ORDER BY product_id, s.first_day;
