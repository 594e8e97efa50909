-- name: create_tables
CREATE SCHEMA IF NOT EXISTS staging.data;
CREATE TABLE IF NOT EXISTS staging.data.observed_days (observed_on DATE, digest UBIGINT);
-- An integer key makes the history smaller and its joins faster. Keys are in order of first
-- observation, so that they are the same after any sequence of runs.
CREATE TABLE IF NOT EXISTS staging.data.product_keys (
    product_key INTEGER, product_id VARCHAR, keyed_on DATE
);
CREATE TABLE IF NOT EXISTS staging.data.latest_observations AS
SELECT NULL::INTEGER AS product_key, * EXCLUDE (product_id, crawl_id, description_id)
FROM observations
LIMIT 0;
CREATE TABLE IF NOT EXISTS staging.data.linked_observations AS
SELECT
    *,
    NULL::DATE AS previous_day,
    NULL::BOOLEAN AS was_in_stock,
    NULL::BIGINT AS previous_stock_count,
    NULL::BOOLEAN AS has_availability,
    NULL::BOOLEAN AS has_new_sizes,
    NULL::BOOLEAN AS starts_span
FROM staging.data.latest_observations
LIMIT 0;
CREATE OR REPLACE VIEW staging.data.observations AS
SELECT product_id, linked_observations.* EXCLUDE (product_key)
FROM data.linked_observations JOIN data.product_keys USING (product_key);

-- name: changed_batches
-- The days from the first one whose crawls were added, changed or deleted.
CREATE OR REPLACE TEMP TABLE ledger_days AS
SELECT
    observed_on, bit_xor(hash(hash(source, location, priority, digest))) AS digest,
    sum(products) AS row_count
FROM crawls
GROUP BY observed_on;

SELECT min(observed_on) AS first_day, max(observed_on) AS last_day
FROM (
    SELECT observed_on, sum(coalesce(row_count, 0)) OVER (ORDER BY observed_on) AS total_count
    FROM ledger_days AS current FULL JOIN staging.data.observed_days AS stored USING (observed_on)
    QUALIFY bool_or(current.digest IS DISTINCT FROM stored.digest) OVER (ORDER BY observed_on)
)
GROUP BY total_count // $batch_row_count
ORDER BY first_day;

-- name: rewind
INSERT INTO staging.data.latest_observations
SELECT * EXCLUDE (
    previous_day, was_in_stock, previous_stock_count, has_availability, has_new_sizes, starts_span
)
FROM staging.data.linked_observations
SEMI JOIN (
    SELECT product_key, previous_day AS observed_on
    FROM staging.data.linked_observations
    WHERE observed_on >= $first_day AND previous_day < $first_day
) USING (product_key, observed_on);
DELETE FROM staging.data.latest_observations WHERE observed_on >= $first_day;
DELETE FROM staging.data.linked_observations WHERE observed_on >= $first_day;
DELETE FROM staging.data.product_keys WHERE keyed_on >= $first_day;
DELETE FROM staging.data.observed_days;
INSERT INTO staging.data.observed_days SELECT observed_on, digest FROM ledger_days ORDER BY ALL;

-- name: read_batch
INSERT INTO staging.data.product_keys
SELECT
    (SELECT count(*) FROM staging.data.product_keys)
    + row_number() OVER (ORDER BY min(observed_on), product_id),
    product_id,
    min(observed_on)
FROM observations ANTI JOIN staging.data.product_keys USING (product_id)
WHERE observed_on BETWEEN $first_day AND $last_day
GROUP BY product_id;

-- One row per product and day, after each product's latest earlier one. Where crawls share a day,
-- each value comes from the one of highest priority that has it.
CREATE TEMP TABLE batch_observations AS
WITH batch_crawls AS (
    SELECT
        crawl_id,
        row_number() OVER (ORDER BY priority, location) AS crawl_rank,
        count(*) OVER (PARTITION BY source, observed_on) > 1 AS is_overlapping,
        max(observed_on) OVER (
            PARTITION BY source ORDER BY observed_on RANGE UNBOUNDED PRECEDING EXCLUDE GROUP
        ) AS previous_crawl_day
    FROM crawls
),

batch AS NOT MATERIALIZED (
    SELECT product_key, observations.* EXCLUDE (product_id, description_id)
    FROM observations JOIN staging.data.product_keys USING (product_id)
    WHERE observed_on BETWEEN $first_day AND $last_day
)

FROM staging.data.latest_observations
UNION ALL BY NAME
SELECT * EXCLUDE (crawl_id, crawl_rank, is_overlapping)
FROM batch JOIN (FROM batch_crawls WHERE NOT is_overlapping) USING (crawl_id)
UNION ALL BY NAME
SELECT
    product_key,
    observed_on,
    previous_crawl_day,
    arg_max(
        COLUMNS([
            'price', 'currency', 'in_stock', 'sizes_in_stock', 'sizes_sold_out', 'rating',
            'rating_count', 'rating_count_is_rounded', 'review_count', 'position', 'is_advert',
            'stock_count', 'size_stock_counts'
        ]),
        crawl_rank
    ),
    arg_max_null(list_price, crawl_rank) FILTER (price IS NOT NULL) AS list_price
FROM batch JOIN (FROM batch_crawls WHERE is_overlapping) USING (crawl_id)
GROUP BY product_key, observed_on, previous_crawl_day;

-- name: link_observations
-- In a span, a product is observed on every day on which its source was crawled, always with the
-- same prices and currency, and either always or never with its availability.
-- Only the few columns that the links need are sorted, which halves the cost.
CREATE TEMP TABLE links AS
SELECT
    lag(observed_on) OVER history AS previous_day,
    lag(in_stock) OVER history AS was_in_stock,
    lag(stock_count) OVER history AS previous_stock_count,
    has_availability,
    sizes_hash != coalesce(lag(sizes_hash) OVER history, hash(NULL, NULL)) AS has_new_sizes,
    previous_day IS DISTINCT FROM previous_crawl_day
    OR span_hash IS DISTINCT FROM lag(span_hash) OVER history AS starts_span,
    lead(observed_on) OVER history IS NULL AS is_latest
FROM (
    SELECT
        rowid AS row_index, product_key, observed_on, previous_crawl_day, in_stock, stock_count,
        in_stock IS NOT NULL OR stock_count IS NOT NULL OR sizes_in_stock IS NOT NULL AS has_availability,
        hash(sizes_in_stock, sizes_sold_out) AS sizes_hash,
        hash(price, list_price, currency, has_availability) AS span_hash
    FROM batch_observations
)
WINDOW history AS (PARTITION BY product_key ORDER BY observed_on)
ORDER BY row_index;

-- name: append_batch
INSERT INTO staging.data.linked_observations
SELECT * EXCLUDE (previous_crawl_day, is_latest)
FROM batch_observations POSITIONAL JOIN links
WHERE observed_on >= $first_day;

CREATE OR REPLACE TABLE staging.data.latest_observations AS
SELECT batch_observations.* EXCLUDE (previous_crawl_day)
FROM batch_observations POSITIONAL JOIN links
WHERE is_latest;

DROP TABLE batch_observations;
DROP TABLE links;
