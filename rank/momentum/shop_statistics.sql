-- name: crawls
SELECT
    source,
    (observed_on - DATE '1970-01-01') AS day,
    bool_and(is_complete) AS is_complete,
    sum(products) AS product_count,
    list(DISTINCT location) AS locations
FROM data.crawls
GROUP BY ALL
HAVING sum(products) > 0
ORDER BY source, day;

-- name: store_snapshots
CREATE TABLE data.snapshots AS FROM new_snapshots;
CREATE TEMP TABLE indexed_products AS
SELECT product_key, product_index FROM data.product_cells JOIN data.product_keys USING (product_id);

-- name: product_ranges
SELECT source, [min(product_index), max(product_index) + 1] FROM data.product_cells GROUP BY source;

-- name: products
SELECT
    product_index AS product, family, cell, coalesce(style_id, 0) AS style_id,
    style_id IS NOT NULL AS has_photo
FROM data.product_cells
ORDER BY product_index;

-- name: rating_observations
-- Unlike `list_contains`, which becomes a join, `list_position` filters while the table is scanned.
SELECT
    product_index AS product,
    (observed_on - DATE '1970-01-01')::INTEGER AS day,
    rating_count::DOUBLE AS rating_count,
    rating_count_is_rounded IS TRUE AS is_rounded,
    coalesce(json_array_length(sizes_in_stock), 0)::SMALLINT AS sizes_in_stock
FROM data.linked_observations JOIN indexed_products USING (product_key)
WHERE list_position($days::DATE[], observed_on) > 0
ORDER BY product_index, day;

-- name: shelf_changes
SELECT
    product_index AS product,
    (observed_on - DATE '1970-01-01')::INTEGER AS day,
    (coalesce(previous_day, observed_on) - DATE '1970-01-01')::INTEGER AS previous_day,
    marked_down_key IS NOT NULL AS is_marked_down,
    in_stock::FLOAT AS in_stock
FROM (FROM data.linked_observations WHERE starts_span OR in_stock IS DISTINCT FROM was_in_stock)
JOIN indexed_products USING (product_key)
LEFT JOIN (
    SELECT product_key AS marked_down_key, first_day, last_day
    FROM data.price_periods JOIN data.product_keys USING (product_id)
    WHERE reduction >= 0.1
) ON marked_down_key = product_key AND observed_on BETWEEN first_day AND last_day
ORDER BY product_index, day;

-- name: size_sell_outs
SELECT product_index AS product, (observed_on - DATE '1970-01-01')::INTEGER AS day
FROM data.size_events JOIN data.product_cells USING (product_id)
WHERE event = 'sell-out' AND is_full_price
ORDER BY ALL;

-- name: memberships
SELECT product_index AS product, subject_index FROM data.memberships ORDER BY ALL;
