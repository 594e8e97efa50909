-- name: new_in
SELECT product_id
FROM new_in
SEMI JOIN data.offered(data.scope_of($sources, $verticals, $department, $prices)) USING (product_id)
WHERE first_seen > $since
ORDER BY first_seen DESC, product_id
LIMIT $limit;

-- name: priced_categories
SELECT coalesce(category, 'other')
FROM data.offered(data.scope_of($sources, $verticals, $department, $prices))
WHERE price IS NOT NULL
GROUP BY 1
ORDER BY count(*) DESC, 1;

-- name: price_ladders
SELECT
    CASE WHEN NOT $by_style THEN p.source END AS source,
    CASE WHEN $by_style THEN style_id END AS style_id,
    comparable_currency AS currency,
    unnest(data.ladder(comparable_price, markdown, comparable_full_price, advertised_discount))
FROM data.in_scope(data.scope_of($sources, $verticals, $department, $prices)) AS prices
JOIN data.products AS p USING (product_id)
WHERE $product_filter AND prices.price IS NOT NULL AND (NOT $by_style OR style_id IS NOT NULL)
GROUP BY 1, 2, 3
QUALIFY NOT $by_style OR row_number() OVER (ORDER BY count(*) DESC, 2, min(style_id)) <= 20
ORDER BY 3, median(comparable_price), count(*), 1, 2;

-- name: trading_stats
-- Sell-outs and restocks include those of products that have since been delisted.
SELECT
    CASE WHEN NOT $by_style THEN p.source END AS source,
    CASE WHEN $by_style THEN p.style_id END AS style_id,
    count(*) FILTER (is_listed) AS products,
    count(*) FILTER (n.first_seen > $since) AS new_in,
    avg((markdown > 0)::INTEGER) FILTER (is_listed) AS share_marked_down,
    avg(markdown) FILTER (is_listed AND markdown > 0) AS markdown_depth,
    sum(sell_outs)::INTEGER AS sell_outs,
    sum(restocks)::INTEGER AS restocks,
    count(*) FILTER (is_listed AND markdown > 0) AS marked_down
FROM (
    SELECT *, presence != 'delisted' AS is_listed
    FROM data.in_scope(data.scope_of($sources, $verticals, $department, $prices))
) AS p
LEFT JOIN data.paces USING (product_id)
LEFT JOIN new_in AS n USING (product_id)
WHERE NOT $by_style OR p.style_id IS NOT NULL
GROUP BY 1, 2
ORDER BY products DESC, 1, 2;

-- name: magazine_gaps
-- A story has no price band, and counts in every department unless its source names one.
WITH recent_stories AS (
    SELECT style_id, count(DISTINCT story) AS stories
    FROM data.shown
    WHERE coalesce(published_on > (SELECT max(published_on) FROM data.shown) - 182, true)
        AND data.is_in_scope(
            data.scope_of($sources, $verticals, $department, NULL),
            source, category, kind, coalesce(department, $department), NULL
        )
    GROUP BY ALL
),

stocked AS (
    SELECT style_id, count(*) AS products
    FROM data.offered(data.scope_of($sources, $verticals, $department, $prices))
    WHERE NOT is_own
    GROUP BY ALL
),

shares AS (
    SELECT
        style_id,
        category,
        name,
        coalesce(stories, 0) AS stories,
        coalesce(products, 0) AS products,
        sum(stories) OVER peers AS all_stories,
        sum(products) OVER peers AS all_products,
        coalesce(stories, 0) / all_stories AS magazine_share,
        coalesce(products, 0) / all_products AS shop_share
    FROM data.styles
    LEFT JOIN recent_stories USING (style_id)
    LEFT JOIN stocked USING (style_id)
    WINDOW peers AS (PARTITION BY category)
),

tested AS (
    SELECT
        *,
        -- Two-proportion arcsine test. One story is subtracted as a continuity correction.
        2 * (asin(sqrt((stories - 1) / all_stories)) - asin(sqrt(shop_share)))
        / sqrt(1 / all_stories + 1 / all_products) AS z,
        CASE WHEN z > 0 THEN data.tail(z * z) / 2 ELSE 1 END AS p_value
    FROM (FROM shares WHERE stories > 0 AND shop_share IS NOT NULL)
)

SELECT
    style_id, category, name, stories, products, magazine_share, shop_share,
    stories >= 3 AND data.q_value(p_value, scaled) <= 0.05 AS is_gap
FROM (SELECT *, data.scaled(p_value) AS scaled FROM tested)
ORDER BY is_gap DESC, stories > 1 DESC, (magazine_share - shop_share) * stories DESC, style_id;

-- name: magazine_lead
FROM magazine_lead;
