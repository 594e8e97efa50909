-- name: size_labels
-- One row per observation at which a product's sizes may have changed. A product that is sold out
-- may list none.
CREATE TEMP TABLE size_states AS
SELECT
    product_id, source, category IS NOT DISTINCT FROM 'shoes' AS is_shoe, observed_on,
    o.sizes_in_stock, o.sizes_sold_out,
    hash(source, is_shoe, o.sizes_in_stock, o.sizes_sold_out) AS list_id
FROM (
    FROM data.linked_observations
    SEMI JOIN (SELECT DISTINCT product_key FROM data.linked_observations WHERE has_new_sizes)
        USING (product_key)
    WHERE (sizes_in_stock IS NOT NULL OR NOT in_stock)
        AND (has_new_sizes OR in_stock IS DISTINCT FROM was_in_stock)
) AS o
JOIN data.product_keys USING (product_key)
JOIN data.products USING (product_id);

-- Products share few distinct lists of sizes, so each is parsed once.
CREATE TEMP TABLE size_lists AS
SELECT
    list_id, source, is_shoe,
    coalesce(sizes_in_stock, '[]')::JSON::VARCHAR[] AS labels_in_stock,
    coalesce(sizes_sold_out, '[]')::JSON::VARCHAR[] AS labels_sold_out
FROM (SELECT DISTINCT * EXCLUDE (product_id, observed_on) FROM size_states);

SELECT source, is_shoe, list(DISTINCT label) AS labels
FROM (SELECT source, is_shoe, unnest(labels_in_stock || labels_sold_out) AS label FROM size_lists)
GROUP BY source, is_shoe;

-- name: find_changed_products
CREATE TEMP TABLE stated AS
SELECT list_id, size, size_system, size_order, bool_or(in_stock) AS in_stock
FROM (
    SELECT
        list_id, source, is_shoe,
        unnest(labels_in_stock || labels_sold_out) AS label,
        generate_subscripts(labels_in_stock || labels_sold_out, 1) <= len(labels_in_stock) AS in_stock
    FROM size_lists
)
JOIN size_labels USING (source, is_shoe, label)
GROUP BY ALL;

-- Some shops list only the sizes that are in stock.
CREATE TEMP TABLE normalized_lists AS
SELECT
    list_id,
    len(labels_in_stock) + len(labels_sold_out) = 0
    OR max(len(labels_sold_out)) OVER (PARTITION BY source) = 0 AS omits_sold_out,
    sizes_digest
FROM size_lists
LEFT JOIN (
    SELECT list_id, bit_xor(hash(hash(size, size_system, size_order, in_stock))) AS sizes_digest
    FROM stated
    GROUP BY list_id
) USING (list_id);

-- A new label can change how earlier ones are read, so the digest is of the normalized history.
CREATE TEMP TABLE current_digests AS
SELECT product_id, bit_xor(hash(hash(observed_on, omits_sold_out, sizes_digest))) AS digest
FROM size_states JOIN normalized_lists USING (list_id)
GROUP BY product_id;

CREATE TABLE IF NOT EXISTS data.size_digests (product_id VARCHAR, digest UBIGINT);
CREATE TEMP TABLE changed_products AS
SELECT product_id
FROM current_digests FULL JOIN data.size_digests USING (product_id)
WHERE current_digests.digest IS DISTINCT FROM size_digests.digest;
CREATE OR REPLACE TABLE data.size_digests AS FROM current_digests ORDER BY product_id;

-- name: update_changed_products
-- `in_stock` is NULL while a size is not offered.
CREATE TEMP TABLE size_history AS
WITH states AS (
    SELECT
        product_id, observed_on, list_id, omits_sold_out,
        observed_on = max(observed_on) OVER (PARTITION BY product_id) AS is_latest
    FROM size_states SEMI JOIN changed_products USING (product_id) JOIN normalized_lists USING (list_id)
),

offered AS (
    SELECT product_id, size, size_system, size_order, min(observed_on) AS first_day
    FROM states JOIN stated USING (list_id)
    GROUP BY ALL
)

SELECT
    *,
    lag(in_stock IGNORE NULLS) OVER (PARTITION BY product_id, size ORDER BY observed_on)
        AS was_in_stock
FROM (
    SELECT
        product_id, size, offered.size_system, offered.size_order, observed_on, is_latest,
        coalesce(stated.in_stock, CASE WHEN omits_sold_out THEN false END) AS in_stock
    FROM offered
    JOIN states USING (product_id)
    LEFT JOIN stated USING (list_id, size)
    WHERE observed_on >= first_day
);

CREATE TABLE IF NOT EXISTS data.size_changes (
    product_id VARCHAR, observed_on DATE, size VARCHAR, event VARCHAR
);
DELETE FROM data.size_changes WHERE product_id IN (FROM changed_products);
INSERT INTO data.size_changes
SELECT product_id, observed_on, size, if(in_stock, 'restock', 'sell-out')
FROM size_history
WHERE in_stock != was_in_stock;

CREATE TABLE IF NOT EXISTS data.size_totals (
    product_id VARCHAR, size VARCHAR, size_system VARCHAR, size_order DOUBLE, in_stock BOOLEAN,
    was_stocked BOOLEAN, sell_outs INTEGER, restocks INTEGER, first_sold_out_on DATE
);
DELETE FROM data.size_totals WHERE product_id IN (FROM changed_products);
INSERT INTO data.size_totals
SELECT
    product_id, size, size_system, size_order,
    bool_or(in_stock) FILTER (is_latest),
    bool_or(in_stock),
    count(*) FILTER (was_in_stock AND NOT in_stock),
    count(*) FILTER (in_stock AND NOT was_in_stock),
    min(observed_on) FILTER (was_in_stock AND NOT in_stock)
FROM size_history
GROUP BY product_id, size, size_system, size_order;

-- name: size_tables
-- Whether a past price was a full price can change in hindsight, so it is not stored.
CREATE VIEW data.size_events AS
SELECT c.*, discounted.product_id IS NULL AS is_full_price
FROM data.size_changes AS c
LEFT JOIN (FROM data.price_periods WHERE price_ratio <= 0.9) AS discounted
    ON discounted.product_id = c.product_id AND observed_on BETWEEN first_day AND last_day;

CREATE TABLE data.product_sizes AS
WITH counts AS (
    SELECT product_id, size, sum(stock_count)::BIGINT AS stock_count
    FROM (
        SELECT
            product_id, source, category IS NOT DISTINCT FROM 'shoes' AS is_shoe,
            unnest(map_keys(units)) AS label, unnest(map_values(units)) AS stock_count
        FROM (SELECT *, size_stock_counts::JSON::MAP(VARCHAR, BIGINT) AS units FROM data.products)
    )
    JOIN size_labels USING (source, is_shoe, label)
    GROUP BY product_id, size
)

SELECT
    sizes.*,
    -- NULL for a size that could not have been first: it was never in stock, or none has sold out.
    CASE WHEN was_stocked AND min(first_sold_out_on) OVER product IS NOT NULL
        THEN first_sold_out_on IS NOT DISTINCT FROM min(first_sold_out_on) OVER product
    END AS sold_out_first,
    stock_count,
    count(*) OVER (PARTITION BY product_id, size_system) > 1 AS is_in_run
FROM data.size_totals AS sizes LEFT JOIN counts USING (product_id, size)
WINDOW product AS (PARTITION BY product_id)
ORDER BY product_id, size_system, size_order, size;

CREATE TABLE data.size_runs AS
SELECT
    product_id,
    count(*)::INTEGER AS sizes,
    count(*) FILTER (in_stock)::INTEGER AS sizes_in_stock,
    bool_or(in_stock) AND NOT bool_and(in_stock) AS is_broken,
    max(size_system) AS size_system,
    arg_min(size, (size_order, size)) AS smallest,
    arg_max(size, (size_order, size)) AS largest
FROM data.product_sizes
WHERE is_in_run AND in_stock IS NOT NULL
GROUP BY product_id
ORDER BY product_id;
