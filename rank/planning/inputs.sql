-- name: plans
SELECT
    * EXCLUDE (change_id),
    ARRAY(
        SELECT DISTINCT source FROM plan_sources WHERE plan = name AND change_id = 0 ORDER BY source
    ) AS sources,
    ARRAY(
        SELECT product_id FROM plan_carry_overs WHERE plan = name AND change_id = 0 ORDER BY product_id
    ) AS carry_over_ids
FROM plans
WHERE change_id = 0
ORDER BY name;

-- name: insert_inputs
INSERT INTO plans VALUES (
    $name, $verticals, $department, $prices, $option_count, $delivery_date, $mix, $min_price,
    $max_price, $margin, $tax_rate, $hemisphere, 0
);
INSERT INTO plan_sources SELECT $name, unnest($sources::VARCHAR[]), 0;
INSERT INTO plan_carry_overs SELECT DISTINCT $name, unnest($carry_over_ids::VARCHAR[]), 0;

-- name: last_crawl_date
SELECT max(last_seen) FROM data.products;
