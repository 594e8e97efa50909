-- name: totals
SELECT
    count(*) AS products,
    count(DISTINCT p.family_id) AS designs,
    coalesce(sum(paces.sell_outs), 0) AS sell_outs,
    coalesce(sum(paces.restocks), 0) AS restocks
FROM data.products AS p
JOIN data.prices AS prices USING (product_id)
LEFT JOIN data.paces AS paces USING (product_id)
WHERE $product_filter
    AND data.is_in_scope(
        data.scope_of($sources, $verticals, $department, $prices),
        p.source, prices.category, prices.kind, p.department, prices.price_band
    );
