-- name: create_tables
CREATE TABLE data.model_skill (
    evidence VARCHAR, examples INTEGER, held_out_groups INTEGER,
    spearman DOUBLE, spread DOUBLE, chance DOUBLE, has_skill BOOLEAN, outcome VARCHAR
);
CREATE TABLE data.photo_models (
    outcome VARCHAR, weights DOUBLE[], centres DOUBLE[], levels DOUBLE[], spreads DOUBLE[],
    errors DOUBLE[], categories VARCHAR[]
);
CREATE TEMP TABLE estimates (
    outcome VARCHAR, evidence VARCHAR, product_id VARCHAR, garment_id VARCHAR, edge DOUBLE,
    is_for_own_source BOOLEAN, estimate DOUBLE, low DOUBLE, high DOUBLE
);

-- name: store_skill
INSERT INTO data.model_skill
VALUES (
    $evidence, $examples, $groups, $spearman, nullif($spread::DOUBLE, 'NaN'), $chance, $has_skill, $outcome
);

-- name: store_photo_model
INSERT INTO data.photo_models
VALUES ($outcome, $weights, $centres, $levels, $spreads, $errors, $categories);

-- name: unknown_items
FROM prediction_items AS item
ANTI JOIN (
    SELECT product_id AS item_id FROM data.rated_ranking WHERE $outcome = 'rating' AND popularity IS NOT NULL
    UNION ALL
    SELECT product_id FROM outcomes WHERE outcome = $outcome
    UNION ALL
    SELECT coalesce(product_id, garment_id) FROM estimates WHERE outcome = $outcome
) ON item_id = coalesce(item.product_id, item.garment_id)
WHERE is_current
    AND list_contains($categories, category)
    AND if($evidence = 'photo', garment_id, product_id) IS NOT NULL
ORDER BY product_id, garment_id;

-- name: store_predictions
INSERT INTO estimates BY NAME SELECT *, $outcome AS outcome, $evidence AS evidence FROM new_predictions;

-- name: update_ranking
-- A model of ratings that had too few products to be tried.
INSERT INTO data.model_skill BY NAME
SELECT
    evidence, 'rating' AS outcome, false AS has_skill,
    (
        SELECT count(if(evidence = 'photo', garment_id, product_id))
        FROM outcomes JOIN data.rated_ranking USING (product_id) WHERE outcome = 'rating'
    ) AS examples
FROM (VALUES ('listing'), ('photo')) AS types (evidence)
ANTI JOIN (FROM data.model_skill WHERE outcome = 'rating') USING (evidence);

CREATE TABLE data.predictions AS
SELECT
    product_id, garment_id,
    first(COLUMNS(['evidence', 'edge', 'is_for_own_source']) ORDER BY outcome = 'demand'),
    max(estimate) FILTER (outcome = 'rating') AS popularity,
    max(low) FILTER (outcome = 'rating') AS popularity_low,
    max(high) FILTER (outcome = 'rating') AS popularity_high,
    max(estimate) FILTER (outcome = 'demand') AS demand,
    max(low) FILTER (outcome = 'demand') AS demand_low,
    max(high) FILTER (outcome = 'demand') AS demand_high
FROM estimates
GROUP BY product_id, garment_id
ORDER BY product_id, garment_id;

-- Predictions get separate columns, so that no later statistic counts them as ratings. Demand is
-- compared as a percentile within each shop, and a guess from the listing follows every measurement.
CREATE TABLE data.ranking AS
WITH percentiles AS (
    SELECT
        product_id, is_recent,
        (basis = 'listing')::INTEGER + (rank() OVER (shop ORDER BY demand DESC) - 0.5) / count(*) OVER shop
            AS percentile
    FROM (
        SELECT
            product_id, source, basis, coalesce(predictions.demand, demand.demand) AS demand,
            false AS is_recent
        FROM data.demand LEFT JOIN data.predictions USING (product_id)
        UNION ALL
        SELECT product_id, source, basis, demand, true FROM data.recent_demand
    )
    WINDOW shop AS (PARTITION BY source, is_recent, basis = 'listing')
),

rating_rates AS (
    SELECT
        product_id, ratings_per_day,
        (rank() OVER (ORDER BY momentum_low DESC) - 0.5) / count(*) OVER () AS percentile
    FROM data.paces
    WHERE momentum_low > 0
)

SELECT
    r.* REPLACE (row_number() OVER overall AS rank, row_number() OVER by_source AS source_rank),
    edge IS NOT NULL AND r.popularity IS NULL AS is_predicted,
    p.popularity AS predicted,
    p.popularity_low AS predicted_low,
    p.popularity_high AS predicted_high,
    edge,
    demand.percentile AS demand_percentile,
    -- Fewer than six new ratings in four weeks say less than stock does.
    recent.percentile IS NOT NULL
    AND (ratings_per_day IS NULL OR recent.percentile < 1 AND ratings_per_day < 0.2)
        AS has_momentum_from_demand,
    if(has_momentum_from_demand, recent.percentile, rating_rates.percentile) AS momentum_percentile
FROM (SELECT *, if(popularity IS NULL, NULL, rank) AS rated_rank FROM data.rated_ranking) AS r
LEFT JOIN data.predictions AS p USING (product_id)
LEFT JOIN (FROM percentiles WHERE NOT is_recent) AS demand USING (product_id)
LEFT JOIN (FROM percentiles WHERE is_recent) AS recent USING (product_id)
LEFT JOIN rating_rates USING (product_id)
WINDOW
    overall AS (
        ORDER BY rated_rank, if(demand.percentile < 1, demand.percentile, NULL), edge DESC,
            demand.percentile, rank
    ),
    by_source AS (
        PARTITION BY source
        ORDER BY rated_rank, if(demand.percentile < 1, demand.percentile, NULL), edge DESC,
            demand.percentile, rank
    )
ORDER BY rank;
