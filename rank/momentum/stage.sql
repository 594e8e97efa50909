-- name: create_tables
CREATE TEMP TABLE cell_sums (
    weeks_ago INTEGER, cell INTEGER, subject_index INTEGER, products DOUBLE,
    before DOUBLE, after DOUBLE, before_squared DOUBLE, before_after DOUBLE, after_squared DOUBLE,
    photos_before DOUBLE, photos_after DOUBLE,
    rated DOUBLE, rating_score DOUBLE, rating_information DOUBLE, rating_variance DOUBLE,
    rating_own_score DOUBLE, rating_score_squared DOUBLE, rating_score_information DOUBLE,
    rating_information_squared DOUBLE, gained DOUBLE, rated_days DOUBLE,
    shelf_score DOUBLE, shelf_variance DOUBLE, shelf_score_squared DOUBLE,
    size_excess DOUBLE, size_excess_time DOUBLE, size_expected DOUBLE, size_expected_time DOUBLE,
    size_expected_time_squared DOUBLE, size_exposure DOUBLE, size_exposure_time DOUBLE,
    size_excess_squared DOUBLE, size_excess_cross DOUBLE, size_excess_time_squared DOUBLE
);
CREATE TEMP TABLE product_statistics (
    product_index INTEGER, ratings_per_day DOUBLE, earlier_ratings_per_day DOUBLE,
    momentum DOUBLE, momentum_low DOUBLE, momentum_high DOUBLE, p_value DOUBLE, is_faster BOOLEAN,
    sell_outs INTEGER, restocks INTEGER, markdowns INTEGER
);
CREATE TABLE data.quarters (
    source VARCHAR, weeks_ago INTEGER, first_day DATE, last_day DATE, panel_start INTEGER, panel_end INTEGER
);
CREATE TABLE data.watching (source VARCHAR, is_own BOOLEAN, comparable_since DATE, last_day DATE);
-- 1 at the first snapshot of each run that lists a product, and -1 at the one after its last.
CREATE TABLE data.listing_changes (product_index INTEGER, snapshot SMALLINT, change TINYINT);

-- name: store_shop
INSERT INTO data.watching
SELECT $source, bool_or(is_own), $comparable_since, $last_day FROM data.products WHERE source = $source;
INSERT INTO product_statistics BY NAME SELECT * EXCLUDE (product), product + $first_index AS product_index FROM new_statistics;
INSERT INTO data.listing_changes SELECT product + $first_index, snapshot, change FROM new_changes;

-- name: store_quarter
INSERT INTO data.quarters VALUES ($source, $weeks_ago, $first_day, $last_day, $panel_start, $panel_end);
INSERT INTO cell_sums BY NAME SELECT *, $weeks_ago AS weeks_ago FROM new_sums;

-- name: store_evidence
CREATE TABLE data.evidence AS
SELECT * EXCLUDE (cell, panel_start, panel_end)
FROM cell_sums
JOIN (SELECT subject_index, test_family FROM data.subjects) USING (subject_index)
JOIN (SELECT DISTINCT cell, source, copy_of, department, category, kind, price_band FROM data.product_cells) USING (cell)
JOIN data.quarters USING (source, weeks_ago)
ORDER BY weeks_ago, subject_index, cell;

-- name: store_weeks
CREATE TABLE data.weeks AS
SELECT subject_index, week, share, products::INTEGER AS products
FROM new_weeks
QUALIFY max(products) OVER (PARTITION BY subject_index) > 0
ORDER BY subject_index, week;

-- name: store_verdicts
CREATE TEMP TABLE new_verdicts AS
SELECT style_id, (SELECT max(last_day) FROM data.quarters), name, status, stage, share, reason
FROM styles
WHERE basis = 'history' AND (size > 0 OR status != 'steady');
BEGIN;
DELETE FROM ledger.verdicts WHERE judged_on = (SELECT max(last_day) FROM data.quarters);
INSERT INTO ledger.verdicts FROM new_verdicts;
COMMIT;
CREATE TABLE data.past_verdicts AS FROM ledger.verdicts ORDER BY style_id, judged_on;
