-- Product-level momentum, from the temporary table `product_statistics`.

UPDATE product_statistics SET momentum = NULL, momentum_low = NULL, momentum_high = NULL, p_value = NULL,
    ratings_per_day = NULL, earlier_ratings_per_day = NULL
WHERE product_index IN (
    SELECT product_index
    FROM data.product_cells ANTI JOIN data.watched_lately(data.scope_of(NULL, NULL, NULL, NULL)) USING (source)
);

CREATE TABLE data.paces AS
SELECT product_id, source, p.* EXCLUDE (product_index, scaled), data.q_value(p_value, scaled) AS q_value
FROM (SELECT *, data.scaled(p_value) AS scaled FROM product_statistics) AS p
JOIN data.product_cells USING (product_index)
ORDER BY product_index;

CREATE VIEW product_momentum AS
SELECT
    product_id,
    source,
    CASE
        WHEN q_value <= 0.01 THEN CASE WHEN is_faster THEN 'trending' ELSE 'lagging' END
        ELSE 'steady'
    END AS status,
    momentum, momentum_low, momentum_high, ratings_per_day, earlier_ratings_per_day,
    sell_outs, restocks, markdowns, q_value,
    concat(
        printf('%.1f new ratings a week lately', 7 * ratings_per_day),
        printf(' against %.1f before', 7 * earlier_ratings_per_day),
        printf(', about %.1f times its shop''s usual pace.', momentum),
        CASE WHEN momentum IS NULL THEN 'Too few exact rating counts to tell its pace.' END
    ) AS reason
FROM data.paces;
COMMENT ON VIEW product_momentum IS 'One row per product: how fast it gains ratings now.';
COMMENT ON COLUMN product_momentum.momentum IS
'Ratings gained per day in the last four weeks, as a multiple of its shop''s usual.';
COMMENT ON COLUMN product_momentum.status IS 'Whether that is faster or slower than its own past.';
