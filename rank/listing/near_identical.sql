-- name: summary
SELECT
    count(*) AS products,
    count(DISTINCT p.source) AS shops,
    count(*) FILTER (prices.markdown > 0) AS marked_down,
    median(p.last_seen - least(p.launched_on, p.first_seen))::INTEGER AS median_age_days,
    $like::VARCHAR AS "like"
FROM data.products AS p
JOIN data.prices AS prices USING (product_id)
WHERE $product_filter
    AND data.is_in_scope(
        data.scope_of($sources, $verticals, $department, $prices),
        p.source, prices.category, prices.kind, p.department, prices.price_band
    );
