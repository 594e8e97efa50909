-- name: profiles
FROM data.shop_profiles_of(data.scope_of($sources, $verticals, $department, $prices))
ORDER BY NOT is_own, source, category != 'all', products DESC, category;

-- name: attributes
FROM data.shop_attributes_of(data.scope_of($sources, $verticals, $department, $prices))
ORDER BY NOT is_own, source, attribute NOT IN ('kind', 'colour'), attribute, products DESC, value;

-- name: exclusives
FROM data.shop_exclusives_of(data.scope_of($sources, $verticals, $department, $prices))
ORDER BY source, attribute NOT IN ('category', 'kind'), products DESC, category, attribute, value;

-- name: launch_traits
FROM data.launch_traits_of(data.scope_of($sources, $verticals, $department, $prices))
ORDER BY NOT is_over_represented, q_value, launch_share - older_share DESC, attribute, value;

-- name: launches
SELECT
    product_id, p.source, sku, name, p.category, p.kind, p.launched_on, first_seen, price, list_price,
    currency, url, photo_id, box
FROM data.shop_products_of(data.scope_of($sources, $verticals, $department, $prices))
JOIN data.products AS p USING (product_id)
LEFT JOIN (SELECT product_id, photo_id, box FROM data.garments WHERE is_counted) USING (product_id)
WHERE is_recent
ORDER BY coalesce(p.launched_on, first_seen) DESC, product_id
LIMIT $limit;
