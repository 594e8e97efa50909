CREATE VIEW ranking AS
SELECT
    product_id, source, category, kind, rank, source_rank,
    coalesce(popularity, predicted) AS popularity,
    coalesce(popularity_low, predicted_low) AS popularity_low,
    coalesce(popularity_high, predicted_high) AS popularity_high,
    is_predicted,
    rating * (15 + rating_count) / nullif(rating_count + 5 * rating, 0) AS flipkart_popularity,
    prior_mean, prior_weight
FROM data.ranking;
COMMENT ON VIEW ranking IS 
'One row per product: the rated, then by measured demand, then the predicted, then the rest.';
COMMENT ON COLUMN ranking.rank IS 'Over all sources, by each product''s standing within its own.';
COMMENT ON COLUMN ranking.source_rank IS 'Within its source; the rated by popularity_low.';
COMMENT ON COLUMN ranking.popularity IS 'Posterior mean from 0 (one star) to 1 (five stars).';
COMMENT ON COLUMN ranking.popularity_low IS 'The lower end of the 95% interval.';
COMMENT ON COLUMN ranking.is_predicted IS 'It has no ratings: its popularity or its demand is a model''s guess.';
COMMENT ON COLUMN ranking.flipkart_popularity IS 's(15 + n) / (n + 5s), for s stars and n ratings.';

CREATE VIEW predictions AS
SELECT
    garment_id, prediction.product_id,
    coalesce(g.source, p.source) AS source,
    photo_id,
    coalesce(g.category, p.category) AS category,
    coalesce(g.kind, p.kind) AS kind,
    style_id,
    row_number() OVER (ORDER BY edge DESC, garment_id, prediction.product_id) AS rank,
    popularity, popularity_low, popularity_high, edge, evidence, is_for_own_source,
    demand, demand_low, demand_high
FROM data.predictions AS prediction
LEFT JOIN data.garments AS g USING (garment_id)
LEFT JOIN data.products AS p ON p.product_id = prediction.product_id;
COMMENT ON VIEW predictions IS
'One row per product or magazine garment without ratings or without measured demand. Empty unless a model has skill.';
COMMENT ON COLUMN predictions.popularity IS 'From 0 (one star) to 1 (five); NULL if only demand is predicted.';
COMMENT ON COLUMN predictions.demand IS 'As a multiple of a typical product in the shop.';
COMMENT ON COLUMN predictions.rank IS 'Among the predicted garments, by edge.';
COMMENT ON COLUMN predictions.popularity_low IS 'The lower end of a range that held 95% of tests.';
COMMENT ON COLUMN predictions.edge IS 'Above the usual garment, in standard deviations of ratings, else of demand.';
COMMENT ON COLUMN predictions.evidence IS 'The row of prediction_skill that made it.';
COMMENT ON COLUMN predictions.is_for_own_source IS
'False if its source has too few ratings: the popularity is then that in the average shop.';

CREATE VIEW prediction_models AS FROM data.model_skill;
COMMENT ON VIEW prediction_models IS 'As prediction_skill, for the models of both outcomes.';

CREATE VIEW prediction_skill AS
FROM data.model_skill
QUALIFY row_number() OVER (
    PARTITION BY evidence ORDER BY has_skill DESC, spearman IS NULL, outcome = 'demand'
) = 1
ORDER BY evidence;
COMMENT ON VIEW prediction_skill IS
'One row per kind of evidence, with how well its model ordered brands that it had not seen.';
COMMENT ON COLUMN prediction_skill.outcome IS 'rating; or demand, where only that could be learnt.';
COMMENT ON COLUMN prediction_skill.evidence IS
'photo (embeddings and category); or listing (also attributes, title, shop category and price).';
COMMENT ON COLUMN prediction_skill.examples IS 'Designs; shared ratings or photos count once.';
COMMENT ON COLUMN prediction_skill.held_out_groups IS 'Brands, or the families of a large brand.';
COMMENT ON COLUMN prediction_skill.spearman IS 'Within sources; NULL if there is too little to test.';
COMMENT ON COLUMN prediction_skill.spread IS 'Its standard deviation over three draws of the folds. NULL above 5,000 examples, where one is drawn.';
COMMENT ON COLUMN prediction_skill.chance IS 'What luck alone stays under 19 times in 20.';
COMMENT ON COLUMN prediction_skill.has_skill IS 'Above chance and 0.1. If not, it predicts nothing.';
