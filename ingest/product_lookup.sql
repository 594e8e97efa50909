-- name: product_keys
SELECT lower(key) AS key, precedence, is_own, source, product_id
FROM (
    SELECT
        unnest([product_id, sku, url, name]) AS key, unnest([0, 1, 1, 2]) AS precedence,
        is_own, source, product_id
    FROM data.products
    UNION ALL
    SELECT variant_skus.sku, 1, is_own, source, product_id
    FROM data.variant_skus JOIN data.products USING (product_id)
)
WHERE key IS NOT NULL AND coalesce(lower(key) = lower($key::VARCHAR), true);
