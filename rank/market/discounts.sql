-- name: summaries
WITH histories AS (
    SELECT
        product_id,
        max(days_to_first_markdown) AS days_to_markdown,
        bool_or(outcome = 'ended') AS has_ended_promotion,
        list(last_day + 1 - started_on) FILTER (outcome = 'ended' AND is_start_observed)
            AS promotion_lengths
    FROM data.price_reductions
    GROUP BY product_id
)

SELECT
    CASE WHEN $by = 'shop' THEN source END AS source,
    CASE WHEN $by = 'category' THEN coalesce(category, 'other') END AS category,
    count(*) FILTER (is_listed) AS products,
    count(*) FILTER (is_listed AND advertised_discount > 0) AS discounted,
    round(avg(nullif(advertised_discount, 0)) FILTER (is_listed), 4) AS discount_depth,
    count(*) FILTER (is_listed AND is_permanent_sale) AS permanent_sales,
    (sum((markdown > 0)::INTEGER) FILTER (is_listed))::INTEGER AS marked_down,
    round(avg(nullif(markdown, 0)) FILTER (is_listed), 4) AS markdown_depth,
    count(days_to_markdown) AS timed_markdowns,
    median(days_to_markdown) AS days_to_first_markdown,
    count(*) FILTER (has_ended_promotion) AS ended_promotions,
    list_median(flatten(list(promotion_lengths) FILTER (has_ended_promotion))) AS promotion_days
FROM (
    SELECT *, presence != 'delisted' AND price IS NOT NULL AS is_listed
    FROM data.in_scope(data.scope_of($sources, $verticals, $department, $prices))
)
LEFT JOIN histories USING (product_id)
GROUP BY 1, 2
HAVING products > 0
ORDER BY greatest(discounted, marked_down) / products DESC, products DESC, 1, 2;

-- name: products
SELECT d.*, p.name
FROM discounts AS d
SEMI JOIN data.in_scope(data.scope_of($sources, $verticals, $department, $prices)) USING (product_id)
JOIN data.products AS p USING (product_id)
ORDER BY greatest(advertised_discount, markdown) DESC, product_id
LIMIT $limit;

-- name: weeks
FROM data.sale_calendar_in(data.scope_of($sources, $verticals, $department, $prices))
ORDER BY source, week;

-- name: sales
SELECT s.*, is_own
FROM data.shop_sales_in(data.scope_of($sources, $verticals, $department, $prices)) AS s
JOIN data.sources USING (source)
ORDER BY started_on DESC, source;
