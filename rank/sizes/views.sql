-- The public views of sizes. The macros behind them answer for any scope.

CREATE MACRO data.sized_products(scope) AS TABLE
SELECT product_id, source, is_own, presence != 'delisted' AS is_listed
FROM data.prices
WHERE data.is_in_scope(scope, source, category, kind, department, price_band);

CREATE MACRO data.sizes_in(scope) AS TABLE
SELECT
    source, size, size_system,
    count(in_stock) FILTER (is_listed) AS products,
    count(*) FILTER (is_listed AND NOT in_stock) AS sold_out,
    sold_out / nullif(products, 0) AS share_sold_out,
    count(*) FILTER (sold_out_first) AS first_to_sell_out,
    first_to_sell_out / nullif(count(sold_out_first), 0) AS share_first,
    count(*) FILTER (restocks > 0) AS restocked,
    sum(sell_outs)::BIGINT AS sell_outs,
    sum(restocks)::BIGINT AS restocks,
    (sum(stock_count) FILTER (is_listed))::BIGINT AS stock_count
FROM data.product_sizes JOIN data.sized_products(scope) USING (product_id)
WHERE is_in_run
GROUP BY source, is_own, size, size_system, size_order
HAVING products > 0 OR first_to_sell_out + restocked > 0 OR max(product_sizes.sell_outs) > 0
ORDER BY is_own DESC, source, size_system != 'letter', size_system, size_order, size;

CREATE MACRO data.size_ranges_in(scope) AS TABLE
SELECT
    source, is_own, products, broken, broken / products AS share_broken, usual_range, usual_products,
    mean_sizes
FROM (
    SELECT
        source, is_own,
        sum(products)::BIGINT AS products,
        sum(broken)::BIGINT AS broken,
        first(size_range ORDER BY products DESC, size_range) AS usual_range,
        max(products) AS usual_products,
        sum(sizes) / sum(products) AS mean_sizes
    FROM (
        SELECT
            source, is_own, smallest || ' to ' || largest AS size_range, count(*) AS products,
            count(*) FILTER (is_broken) AS broken, sum(sizes) AS sizes
        FROM data.size_runs JOIN data.sized_products(scope) USING (product_id)
        WHERE is_listed
        GROUP BY source, is_own, smallest, largest
    )
    GROUP BY source, is_own
)
ORDER BY is_own DESC, source;

CREATE VIEW sizes AS FROM data.sizes_in(data.scope_of(NULL, NULL, NULL, NULL));
COMMENT ON VIEW sizes IS 'One row per shop and size, over the products that come in several sizes.';
COMMENT ON COLUMN sizes.size_system IS
'letter, number, waist, bra, age, a region such as UK, or other; for shoes, after the word shoe.';
COMMENT ON COLUMN sizes.products IS 'The products that offer the size now. Delisted ones are left out.';
COMMENT ON COLUMN sizes.sold_out IS 'Those of products in which the size is sold out now.';
COMMENT ON COLUMN sizes.first_to_sell_out IS
'Products, delisted ones included, in which no other size was seen to sell out earlier.';
COMMENT ON COLUMN sizes.share_first IS 'Of the products that stocked the size and had any sell-out.';
COMMENT ON COLUMN sizes.restocked IS 'Products, delisted ones included, in which the size came back.';
COMMENT ON COLUMN sizes.sell_outs IS 'Events over the whole history, at any price, like restocks.';

CREATE VIEW size_ranges AS FROM data.size_ranges_in(data.scope_of(NULL, NULL, NULL, NULL));
COMMENT ON VIEW size_ranges IS 'One row per shop: the size runs of the products that it lists now.';
COMMENT ON COLUMN size_ranges.broken IS 'Products with some, but not all, of their sizes sold out.';
COMMENT ON COLUMN size_ranges.usual_range IS 'The commonest smallest and largest size.';
COMMENT ON COLUMN size_ranges.usual_products IS 'The products that have exactly that range.';

CREATE VIEW size_runs AS FROM data.size_runs;
COMMENT ON VIEW size_runs IS 'One row per product that comes in several sizes, as it was last seen.';
COMMENT ON COLUMN size_runs.is_broken IS 'Some, but not all, of its sizes are sold out.';

CREATE VIEW product_sizes AS SELECT * EXCLUDE (was_stocked, is_in_run) FROM data.product_sizes;
COMMENT ON VIEW product_sizes IS 'One row per product and normalised size that it has ever offered.';
COMMENT ON COLUMN product_sizes.in_stock IS 'As last seen; NULL if the size is no longer offered.';
COMMENT ON COLUMN product_sizes.sold_out_first IS
'No other size was seen to sell out earlier. NULL if it was never in stock or none sold out.';

CREATE VIEW size_events AS FROM data.size_events ORDER BY product_id, observed_on, size;
COMMENT ON VIEW size_events IS 'One row per sell-out or restock of a size, on the day it was seen.';
COMMENT ON COLUMN size_events.is_full_price IS 'Less than 10% below the full price on that day.';
