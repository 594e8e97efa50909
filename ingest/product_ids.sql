-- name: id_namespaces
SELECT namespace FROM id_namespaces WHERE source = $source ORDER BY is_primary DESC, namespace;

-- name: known_products
SELECT product_id, sku, url FROM products WHERE source = $source ORDER BY last_seen, product_id;

-- name: known_photo_keys
-- These ids may have been hashed with a photo URL whose credentials were removed since.
SELECT coalesce(name, '') AS name, coalesce(brand, '') AS brand, origin, product_id
FROM products JOIN photo_uses USING (source, product_id)
WHERE source = $source AND sku IS NULL AND url IS NULL AND position = 1 AND origin LIKE '%://%'
ORDER BY last_seen;

-- name: product_ids_by_sku
-- The products that have had each of `requested_skus`, as their own or as a variant's.
SELECT sku, list(DISTINCT product_id)
FROM (
    SELECT unnest(list_prepend(descriptions.sku, variant_skus)) AS sku, product_id
    FROM descriptions JOIN products USING (product_id)
    WHERE source = $source AND descriptions.sku IS NOT NULL
)
SEMI JOIN requested_skus USING (sku)
GROUP BY sku;

-- name: products_without_variants
-- Those that have had only one SKU, and do not share their URL.
SELECT product_id
FROM (FROM products WHERE source = $source QUALIFY count(*) OVER (PARTITION BY url) = 1)
JOIN (
    SELECT unnest(list_prepend(sku, variant_skus)) AS known_sku, product_id
    FROM descriptions
    WHERE sku IS NOT NULL
) USING (product_id)
GROUP BY product_id
HAVING count(DISTINCT known_sku) = 1;
