-- A shop's own launch date is preferred. `is_recent` is NULL while neither it nor a second crawl
-- can tell.
CREATE TABLE data.shop_products AS
SELECT
    product_id, p.source, p.is_own, p.family_id, coalesce(p.category, 'other') AS category, p.kind,
    p.department, price_band, comparable_price, comparable_full_price, comparable_currency,
    advertised_discount, is_broken, launched_on,
    CASE
        WHEN launched_on IS NOT NULL THEN launched_on > last_day - 28
        WHEN last_day > comparable_since THEN first_seen > greatest(comparable_since, last_day - 28)
    END AS is_recent
FROM (SELECT *, max(last_seen) OVER (PARTITION BY source) AS last_day FROM data.products) AS p
JOIN data.prices USING (product_id)
LEFT JOIN (SELECT source AS watched_source, comparable_since FROM data.watching)
    ON watched_source = p.source
LEFT JOIN data.size_runs USING (product_id)
WHERE p.presence != 'delisted';

CREATE VIEW recent_launches AS
SELECT product_id, source, launched_on FROM data.shop_products WHERE is_recent;
COMMENT ON VIEW recent_launches IS
'One row per listed product launched in the four weeks up to its shop''s last crawl. Products already gone cannot be seen.';
COMMENT ON COLUMN recent_launches.launched_on IS
'The shop''s own date. If NULL, the product is here because it first appeared in those weeks.';

CREATE MACRO data.shop_products_of(scope) AS TABLE
FROM data.shop_products
WHERE data.is_in_scope(scope, source, category, kind, department, price_band);

CREATE MACRO data.shop_profiles_of(scope) AS TABLE
WITH products AS (
    SELECT
        * REPLACE (unnest(['all', category]) AS category),
        if(comparable_currency IS NOT DISTINCT FROM currency, comparable_price, NULL) AS price
    FROM data.shop_products_of(scope)
    -- A shop that has prices in several unconverted currencies is described in its commonest.
    LEFT JOIN (
        SELECT source, arg_max_null(comparable_currency, (products, comparable_currency)) AS currency
        FROM (
            SELECT source, comparable_currency, count(comparable_price) AS products
            FROM data.shop_products
            GROUP BY ALL
        )
        GROUP BY source
    ) USING (source)
),

-- Outliers, such as a sample or one luxury bag, set neither end of a shop's prices.
price_points AS (
    SELECT
        source,
        category,
        min(price) FILTER (is_typical) AS entry_price,
        max(price) FILTER (is_typical) AS top_price,
        arg_max(price, (products, -price)) AS commonest_price,
        arg_min(products, price) FILTER (is_typical) AS entry_price_products,
        arg_max(products, price) FILTER (is_typical) AS top_price_products,
        max(products) AS commonest_price_products
    FROM (
        SELECT
            source, category, price, count(*) AS products,
            least(sum(count(*)) OVER (peers ORDER BY price), sum(count(*)) OVER (peers ORDER BY price DESC))
            >= sum(count(*)) OVER peers / 20 AS is_typical
        FROM products
        WHERE price > 0
        GROUP BY source, category, price
        WINDOW peers AS (PARTITION BY source, category)
    )
    GROUP BY ALL
),

profiles AS (
    SELECT
        source,
        is_own,
        category,
        count(*) AS products,
        currency,
        median(price) FILTER (price > 0) AS median_price,
        median(comparable_full_price) FILTER (price > 0) AS median_full_price,
        count(*) FILTER (advertised_discount > 0) AS discounted,
        round(discounted / nullif(count(comparable_price), 0), 4) AS discounted_share,
        round(avg(nullif(advertised_discount, 0)), 4) AS discount_depth,
        count(*) FILTER (is_recent) AS launches,
        round(launches / nullif(count(is_recent), 0), 4) AS launch_share,
        count(*) FILTER (is_broken) AS broken_runs,
        round(broken_runs / nullif(count(is_broken), 0), 4) AS broken_run_share
    FROM products
    GROUP BY source, is_own, category, currency
)

SELECT *, round(products / max(products) OVER (PARTITION BY source), 4) AS share
FROM profiles LEFT JOIN price_points USING (source, category);

CREATE TABLE data.shop_profiles AS
FROM data.shop_profiles_of(data.scope_of(NULL, NULL, NULL, NULL)) ORDER BY source, category;
CREATE VIEW shop_profiles AS FROM data.shop_profiles;
COMMENT ON VIEW shop_profiles IS
'One row per shop and category (or all), over its listed products. Prices are per garment, in the home currency if there is a rate.';
COMMENT ON COLUMN shop_profiles.entry_price IS 'The 5th percentile of its prices; top_price is the 95th.';
COMMENT ON COLUMN shop_profiles.discount_depth IS 'The mean advertised discount of the discounted products.';
COMMENT ON COLUMN shop_profiles.launch_share IS
'The share in recent_launches; NULL for a shop that dates nothing and was read once.';
COMMENT ON COLUMN shop_profiles.share IS 'The category''s share of the shop''s products.';

CREATE MACRO data.shop_attributes_of(scope) AS TABLE
WITH described AS (
    SELECT product_id, source, is_own, attribute, value
    FROM data.shop_products_of(scope) JOIN data.product_attributes USING (product_id)
),

counts AS (
    SELECT source, is_own, attribute, value, count(*) AS products FROM described GROUP BY ALL
),

totals AS (
    SELECT source, is_own, attribute, count(DISTINCT product_id) AS described_products
    FROM described
    GROUP BY ALL
)

SELECT
    source,
    is_own,
    attribute,
    value,
    products,
    round(products / described_products, 4) AS share,
    coalesce(own_count, 0)::BIGINT AS own_products,
    round(own_products / own_total, 4) AS own_share
FROM counts
JOIN totals USING (source, is_own, attribute)
LEFT JOIN (SELECT attribute, value, sum(products) AS own_count FROM counts WHERE is_own GROUP BY ALL)
    USING (attribute, value)
LEFT JOIN (SELECT attribute, sum(described_products) AS own_total FROM totals WHERE is_own GROUP BY ALL)
    USING (attribute);

CREATE TABLE data.shop_attributes AS
FROM data.shop_attributes_of(data.scope_of(NULL, NULL, NULL, NULL)) ORDER BY ALL;
CREATE VIEW shop_attributes AS FROM data.shop_attributes;
COMMENT ON VIEW shop_attributes IS
'One row per shop and attribute value, such as a kind or a colour, beside the same for your own range.';
COMMENT ON COLUMN shop_attributes.share IS 'Among the shop''s products for which this attribute is known.';

-- The own range is never narrowed by source or price band: a product at any price is stocked.
CREATE MACRO data.shop_exclusives_of(scope) AS TABLE
WITH product_values AS (
    SELECT product_id, attribute, value FROM data.product_attributes
    UNION ALL
    SELECT product_id, 'category', category FROM data.shop_products WHERE category != 'other'
),

own_values AS (
    SELECT category, attribute, value, product_id
    FROM data.shop_products_of(data.scope_of(NULL, NULL, scope['department'], NULL))
    JOIN product_values USING (product_id)
    WHERE is_own
),

-- An attribute that is unknown for most own products of a category cannot be called missing.
comparable AS (
    SELECT category, attribute
    FROM (SELECT category, attribute, count(DISTINCT product_id) AS products FROM own_values GROUP BY ALL)
    QUALIFY 2 * products > max(products) OVER (PARTITION BY category)
),

rival_values AS (
    SELECT source, category, attribute, value, count(*) AS products
    FROM data.shop_products_of(scope) JOIN product_values USING (product_id)
    WHERE NOT is_own
    GROUP BY ALL
)

SELECT source, category, attribute, value, products
FROM rival_values ANTI JOIN own_values USING (category, attribute, value)
WHERE products >= 2
    AND EXISTS (FROM data.shop_products WHERE is_own)
    AND (
        attribute IN ('category', 'kind')
        OR (category, attribute) IN (SELECT (category, attribute) FROM comparable)
    );

CREATE TABLE data.shop_exclusives AS
FROM data.shop_exclusives_of(data.scope_of(NULL, NULL, NULL, NULL)) ORDER BY ALL;
CREATE VIEW shop_exclusives AS FROM data.shop_exclusives;
COMMENT ON VIEW shop_exclusives IS
'One row per rival and thing of which it lists two or more products and you none: a category, a kind, or an attribute value within a category.';

-- A Mantel-Haenszel test, stratified by shop, of launches against older products. Its unit is the
-- design, whose colourways are not independent; `fraction` of them have the value.
CREATE MACRO data.launch_traits_of(scope) AS TABLE
WITH products AS (
    SELECT product_id, source, is_recent, hash(family_id, is_recent) AS design
    FROM data.shop_products_of(scope)
    WHERE NOT is_own AND is_recent IS NOT NULL
),

designs AS (SELECT source, is_recent, design, count(*) AS colourways FROM products GROUP BY ALL),

shops AS (
    SELECT
        source,
        count(*) AS designs,
        count(*) FILTER (is_recent) AS recent_designs,
        coalesce(sum(colourways) FILTER (is_recent), 0) AS recent_products,
        sum(colourways) - recent_products AS older_products
    FROM designs
    GROUP BY source
),

design_values AS (
    SELECT
        source, is_recent, attribute, value, count(*) AS products, count(*) / colourways AS fraction
    FROM products
    JOIN data.product_attributes USING (product_id)
    JOIN designs USING (source, is_recent, design)
    GROUP BY source, is_recent, design, colourways, attribute, value
),

strata AS (
    SELECT
        source,
        attribute,
        value,
        coalesce(sum(products) FILTER (is_recent), 0) AS launches,
        sum(products) - launches AS older,
        coalesce(sum(fraction) FILTER (is_recent), 0) AS observed,
        sum(fraction) AS total,
        sum(fraction ** 2) AS squares
    FROM design_values
    GROUP BY source, attribute, value
),

tests AS (
    SELECT
        attribute,
        value,
        sum(launches)::BIGINT AS launches,
        -- A shop whose products are all recent has nothing older to compare them with.
        sum(coalesce(older / nullif(older_products, 0) * recent_products, strata.launches)) AS expected,
        sum(observed - total * recent_designs / designs) AS excess,
        sum(
            recent_designs * (designs - recent_designs) / designs / greatest(designs - 1, 1)
            * (squares - total ** 2 / designs)
        ) AS variance,
        sum(total) FILTER (recent_designs BETWEEN 1 AND designs - 1) AS designs_tested
    FROM strata JOIN shops USING (source)
    GROUP BY attribute, value
),

p_values AS (
    SELECT
        *,
        -- The continuity correction of one design also covers the skew of small counts.
        if(excess > 1, data.tail((excess - 1) ** 2 / variance) / 2, 1) AS p_value
    FROM tests
    WHERE designs_tested >= 4 AND variance > 1e-9
)

SELECT
    attribute,
    value,
    launches,
    round(launches / (SELECT sum(recent_products) FROM shops), 4) AS launch_share,
    round(expected / (SELECT sum(recent_products) FROM shops), 4) AS older_share,
    round(data.q_value(p_value, scaled), 6) AS q_value,
    q_value <= 0.05 AND launches > expected AS is_over_represented
FROM (SELECT *, data.scaled(p_value) AS scaled FROM p_values);

CREATE TABLE data.launch_traits AS
FROM data.launch_traits_of(data.scope_of(NULL, NULL, NULL, NULL)) ORDER BY attribute, value;
CREATE VIEW launch_traits AS FROM data.launch_traits;
COMMENT ON VIEW launch_traits IS
'One row per attribute value: its share of rivals'' recent launches, against their older products.';
COMMENT ON COLUMN launch_traits.older_share IS
'Its share of older products, with each shop weighted by its launches. Products already gone cannot be seen.';
COMMENT ON COLUMN launch_traits.is_over_represented IS 'Commoner among launches, at a false discovery rate of 5%.';
