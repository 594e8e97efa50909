-- name: listings
SELECT
    product_id, source, name, brand, shop_category,
    coalesce(detected.category_count, 0) AS detected_category_count
FROM products
LEFT JOIN (
    SELECT product_id, count(DISTINCT category) AS category_count
    FROM staging.data.photos JOIN seen.garments USING (photo_id)
    GROUP BY product_id
) AS detected USING (product_id)
ORDER BY product_id;
