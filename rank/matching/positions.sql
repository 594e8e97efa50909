-- The matches and price positions under one scope and one table of `decisions`. The stage publishes
-- them for the whole market, and queries compute them again with the user's latest decisions.

-- Apart from its sources, the scope selects only own products: a rival may be in any price band.
CREATE OR REPLACE TEMP TABLE scoped_products AS
SELECT
    product_id, source, prices.is_own, family_id, prices.category, prices.kind,
    comparable_currency, nullif(comparable_price, 0) AS price,
    nullif(comparable_full_price, 0) AS full_price
FROM data.prices AS prices
JOIN data.products USING (product_id, source)
WHERE prices.presence != 'delisted'
    AND coalesce(list_contains($sources::VARCHAR[], source), true)
    AND (
        NOT prices.is_own OR $product_ids::VARCHAR[] IS NULL
        OR product_id IN (SELECT unnest($product_ids::VARCHAR[]))
    )
    AND (NOT prices.is_own OR data.is_in_scope(
        data.scope_of(NULL, $verticals, $department, $prices),
        source, prices.category, prices.kind, prices.department, price_band
    ));

-- Rejected pairs have no rank.
CREATE OR REPLACE TEMP TABLE scoped_matches AS
WITH pairs AS (
    SELECT
        c.product_id,
        rival_product_id,
        score,
        CASE WHEN own.comparable_currency IS NOT DISTINCT FROM rival.comparable_currency
            THEN own.price / rival.price END AS price_ratio,
        CASE WHEN price_ratio IS NOT NULL THEN own.full_price / rival.full_price END
            AS full_price_ratio,
        CASE
            WHEN NOT is_confirmed THEN 'rejected'
            WHEN is_confirmed THEN 'confirmed'
            WHEN is_exact THEN 'exact'
            ELSE 'similar'
        END AS status,
        coalesce(own.kind = rival.kind, true) AS is_same_kind,
        rival.source AS rival_source,
        rival.family_id AS rival_family_id,
        rival.price AS rival_price
    FROM (FROM data.match_candidates FULL JOIN decisions USING (product_id, rival_product_id)) AS c
    JOIN scoped_products AS own ON own.product_id = c.product_id AND own.is_own
    JOIN scoped_products AS rival ON rival.product_id = rival_product_id AND NOT rival.is_own
    QUALIFY status != 'similar' OR row_number() OVER (
        PARTITION BY c.product_id, rival.source
        ORDER BY status = 'rejected', status = 'similar', score DESC, rival_product_id
    ) <= $matches_per_shop
)

SELECT
    *,
    CASE WHEN status != 'rejected' THEN row_number() OVER (
        PARTITION BY product_id
        ORDER BY status = 'rejected', status = 'similar', score DESC, rival_product_id
    ) END AS rank
FROM pairs;

-- One row per own product and rival design, so that colourways count once. Exact and confirmed
-- matches supersede similar ones. A similar product of another kind is no like-for-like price.
CREATE OR REPLACE TEMP TABLE price_comparisons AS
SELECT
    product_id,
    rival_source,
    rival_family_id,
    status != 'similar' AS is_verified,
    avg(ln(price_ratio)) AS log_ratio,
    avg(ln(full_price_ratio)) AS full_log_ratio,
    avg(ln(rival_price)) AS rival_log_price
FROM scoped_matches
WHERE status != 'rejected' AND price_ratio IS NOT NULL AND (is_same_kind OR is_verified)
GROUP BY product_id, rival_source, rival_family_id, is_verified
QUALIFY is_verified = bool_or(is_verified) OVER (PARTITION BY product_id);

-- The 0.975 quantile of Student's t: tabulated up to 5 degrees of freedom, then Fisher's expansion.
CREATE OR REPLACE TEMP MACRO t_quantile(degrees) AS coalesce(
    [12.706, 4.303, 3.182, 2.776, 2.571][degrees],
    1.96 + 2.372 / nullif(degrees, 0) + 2.823 / degrees ** 2 + 2.556 / degrees ** 3
);
CREATE OR REPLACE TEMP MACRO price_verdict(low, high) AS CASE
    WHEN low > 1.02 THEN 'dearer'
    WHEN high < 0.98 THEN 'cheaper'
    WHEN low IS NOT NULL THEN 'no clear difference'
    ELSE 'too few to say'
END;

CREATE OR REPLACE TEMP TABLE scoped_product_positions AS
WITH estimates AS (
    SELECT
        product_id,
        count(*) AS rival_designs,
        bool_or(is_verified) AS is_verified,
        weighted_avg(log_ratio, weight) AS mean,
        weighted_avg(full_log_ratio, weight) AS full_mean,
        t_quantile(count(*) - 1) * stddev_samp(log_ratio) * sqrt(sum(weight ** 2)) / sum(weight)
            AS margin,
        min(log_ratio) AS lowest,
        max(log_ratio) AS highest
    -- Each rival shop has the same weight, however many of its designs match.
    FROM (
        SELECT *, 1 / count(*) OVER (PARTITION BY product_id, rival_source) AS weight
        FROM price_comparisons
    )
    GROUP BY product_id
)

SELECT
    product_id,
    category,
    coalesce(kind, category, 'other') AS kind,
    rival_designs,
    round(exp(mean), 4) AS price_ratio,
    round(exp(if(is_verified, lowest, mean - margin)), 4) AS price_ratio_low,
    round(exp(if(is_verified, highest, mean + margin)), 4) AS price_ratio_high,
    round(exp(full_mean), 4) AS full_price_ratio,
    price_verdict(price_ratio_low, price_ratio_high) AS verdict,
    is_verified
FROM estimates JOIN scoped_products USING (product_id);

CREATE OR REPLACE TEMP TABLE scoped_own_products AS
SELECT
    product_id, p.kind, price_ratio,
    product_id IN (SELECT product_id FROM scoped_matches) AS is_matched
FROM scoped_products LEFT JOIN scoped_product_positions AS p USING (product_id)
WHERE is_own;

-- Own designs share rival designs, whose prices are a sample too, so both variances count. The
-- variance of a kind with few designs is moderated by that of the other kinds.
CREATE OR REPLACE TEMP TABLE scoped_kind_positions AS
WITH own_designs AS (
    SELECT
        p.kind, count(*) AS products, avg(ln(price_ratio)) AS log_ratio,
        avg(ln(full_price_ratio)) AS full_log_ratio
    FROM scoped_product_positions AS p JOIN scoped_products USING (product_id)
    GROUP BY p.kind, family_id
),

own_kinds AS (
    SELECT
        kind,
        sum(products)::BIGINT AS products,
        count(*) AS designs,
        avg(log_ratio) AS mean,
        avg(full_log_ratio) AS full_mean,
        var_pop(log_ratio) * count(*) AS squares
    FROM own_designs
    GROUP BY kind
),

rival_designs AS (
    SELECT
        kind,
        bool_and(c.is_verified) AS is_verified,
        avg(rival_log_price) - avg(avg(rival_log_price)) OVER (PARTITION BY kind, rival_source)
            AS deviation
    FROM price_comparisons AS c JOIN scoped_product_positions USING (product_id)
    GROUP BY kind, rival_source, rival_family_id
),

rival_kinds AS (
    SELECT
        kind,
        count(*) AS rival_designs,
        coalesce(var_samp(if(is_verified, 0, deviation)) / count(*), 0) AS rival_variance
    FROM rival_designs
    GROUP BY kind
),

estimates AS (
    SELECT
        *,
        (sum(designs - 1) OVER others)::BIGINT AS other_degrees,
        least(coalesce(other_degrees, 0), 6) AS prior_degrees,
        coalesce(sum(squares) OVER others / nullif(other_degrees, 0), 0) AS prior_variance,
        (squares + prior_degrees * prior_variance) / (designs - 1 + prior_degrees) AS variance,
        t_quantile(designs - 1 + prior_degrees) * sqrt(variance / designs + rival_variance) AS margin
    FROM own_kinds JOIN rival_kinds USING (kind)
    WINDOW others AS (ROWS BETWEEN UNBOUNDED PRECEDING AND UNBOUNDED FOLLOWING EXCLUDE CURRENT ROW)
)

SELECT
    kind,
    products,
    rival_designs,
    round(exp(mean), 4) AS price_ratio,
    round(exp(mean - margin), 4) AS price_ratio_low,
    round(exp(mean + margin), 4) AS price_ratio_high,
    round(exp(full_mean), 4) AS full_price_ratio,
    price_verdict(price_ratio_low, price_ratio_high) AS verdict
FROM estimates;
