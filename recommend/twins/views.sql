-- Twins and recommendations are macros: a row for every pair would not do for 100,000 users.

CREATE VIEW ratings AS
SELECT r.user_id, r.item_id, p.product_id, r.stars, r.origin
FROM entered.ratings AS r
LEFT JOIN data.products AS p ON p.product_id = r.item_id;
COMMENT ON VIEW ratings IS 'One row per user and rated item.';
COMMENT ON COLUMN ratings.product_id IS 'NULL for an item that only a table of items declares.';
COMMENT ON COLUMN ratings.origin IS
'file; dashboard; or review (model-labelled: a sentiment model read the stars from the text).';

CREATE VIEW raters AS
SELECT user_id, ratings, mean_stars, thresholds, vector, taste
FROM data.raters
JOIN (
    SELECT user_id, count(*) AS ratings, avg(stars) AS mean_stars FROM entered.ratings GROUP BY ALL
) USING (user_id);
COMMENT ON VIEW raters IS 'One row per user who has rated something.';
COMMENT ON COLUMN raters.thresholds IS 'The scores above which the user gives 2, 3, 4 and 5 stars.';
COMMENT ON COLUMN raters.vector IS 'Its dot product with an item''s vector is the predicted score.';
COMMENT ON COLUMN raters.taste IS 'Its dot product with another user''s is the model''s part of their likeness.';

CREATE VIEW rated_items AS
SELECT
    i.item_id,
    p.product_id,
    coalesce(p.name, d.name) AS name,
    coalesce(p.family_id, i.item_id) AS family_id,
    p.presence IS DISTINCT FROM 'delisted' AS is_current,
    coalesce(r.ratings, 0) AS ratings,
    r.mean_stars,
    i.vector,
    i.direction
FROM data.rated_items AS i
LEFT JOIN data.products AS p ON p.product_id = i.item_id
LEFT JOIN entered.declared_items AS d USING (item_id)
LEFT JOIN (
    SELECT item_id, count(*) AS ratings, avg(stars) AS mean_stars FROM entered.ratings GROUP BY ALL
) AS r USING (item_id);
COMMENT ON VIEW rated_items IS 'One row per item that the ratings model can score, rated or not.';
COMMENT ON COLUMN rated_items.direction IS 'Its dot product with another item''s is their likeness.';

CREATE VIEW ratings_model AS SELECT *, mae < mae_of_median AS has_skill FROM data.ratings_model;
COMMENT ON VIEW ratings_model IS 'One row, once there are ratings: the model as last fitted.';
COMMENT ON COLUMN ratings_model.mae IS
'Stars missed by, on the held-out ratings that chose its settings; NULL if there were too few.';

CREATE MACRO twins_of(who, how_many := 10) AS TABLE
SELECT
    twin.user_id,
    twin.likeness,
    count(mine.item_id) AS rated_by_both,
    list(mine.item_id ORDER BY mine.stars + theirs.stars DESC, mine.item_id)
        FILTER (sign(mine.stars - 3) = sign(theirs.stars - 3)) AS agreed
FROM (
    SELECT
        other.user_id,
        (2 * list_dot_product(other.taste, rater.taste) + coalesce(weight * correlation, 0))
        / (2 + coalesce(weight, 0)) AS likeness
    FROM data.raters AS rater
    CROSS JOIN data.raters AS other
    LEFT JOIN (
        SELECT b.user_id, corr(a.stars, b.stars) AS correlation, count(*) - 2 AS weight
        FROM entered.ratings AS a JOIN entered.ratings AS b USING (item_id)
        WHERE a.user_id = who::VARCHAR AND NOT EXISTS (FROM ratings_model WHERE has_skill)
        GROUP BY b.user_id
        HAVING isfinite(correlation)
    ) AS shared ON shared.user_id = other.user_id
    WHERE rater.user_id = who::VARCHAR AND other.user_id != who::VARCHAR
    ORDER BY likeness DESC, other.user_id
    LIMIT how_many
) AS twin
JOIN entered.ratings AS theirs USING (user_id)
LEFT JOIN (FROM entered.ratings WHERE user_id = who::VARCHAR) AS mine USING (item_id)
WHERE twin.likeness > 0
GROUP BY twin.user_id, twin.likeness
ORDER BY twin.likeness DESC, twin.user_id;
COMMENT ON MACRO TABLE twins_of IS 'A user''s style twins, and the items that they agree on.';

CREATE MACRO predictions_for(who) AS TABLE
SELECT
    item.* EXCLUDE (vector, direction),
    list_dot_product(item.vector, rater.vector) AS score,
    1 + (score > rater.thresholds[1])::INTEGER + (score > rater.thresholds[2])::INTEGER
    + (score > rater.thresholds[3])::INTEGER + (score > rater.thresholds[4])::INTEGER AS stars,
    own.stars AS own_stars
FROM rated_items AS item
JOIN data.raters AS rater ON rater.user_id = who::VARCHAR
LEFT JOIN entered.ratings AS own ON own.user_id = rater.user_id AND own.item_id = item.item_id;
COMMENT ON MACRO TABLE predictions_for IS 'Every item, with the stars that a user would give it.';

CREATE MACRO recommendations_for(who, how_many := 10) AS TABLE
SELECT item_id, product_id, name, score, stars
FROM predictions_for(who)
WHERE is_current AND own_stars IS NULL
QUALIFY row_number() OVER (PARTITION BY family_id ORDER BY score DESC, item_id) = 1
ORDER BY score DESC, item_id
LIMIT how_many;
COMMENT ON MACRO TABLE recommendations_for IS 'The best designs on sale that a user has not rated.';

CREATE MACRO items_like(which, how_many := 10) AS TABLE
SELECT
    other.item_id, other.product_id, other.name,
    list_dot_product(other.direction, item.direction) AS likeness
FROM rated_items AS item, rated_items AS other
WHERE item.item_id = which::VARCHAR AND other.is_current AND other.family_id != item.family_id
QUALIFY row_number() OVER (PARTITION BY other.family_id ORDER BY likeness DESC, other.item_id) = 1
ORDER BY likeness DESC, other.item_id
LIMIT how_many;
COMMENT ON MACRO TABLE items_like IS 'Designs that look like an item and please the same people.';
