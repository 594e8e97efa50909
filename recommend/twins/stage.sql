-- name: create_tables
-- A rated product may since have been removed with its source.
CREATE TEMP TABLE usable_ratings AS
FROM entered.ratings
WHERE item_id IN (
    SELECT product_id FROM data.products UNION ALL SELECT item_id FROM entered.declared_items
);
CREATE TABLE data.raters (user_id VARCHAR, vector FLOAT[], thresholds FLOAT[], taste FLOAT[]);
CREATE TABLE data.rated_items (item_id VARCHAR, vector FLOAT[], direction FLOAT[]);
CREATE TABLE data.ratings_model (
    dimensions INTEGER, known_features INTEGER, held_out INTEGER, mae DOUBLE, mae_of_median DOUBLE
);

-- name: has_ratings
SELECT user_id FROM usable_ratings LIMIT 1;

-- name: user_checksums
-- A checksum changes with the user's ratings and attributes.
SELECT user_id, bit_xor(checksum) AS checksum
FROM (
    SELECT user_id, hash(user_id, item_id || '/' || stars) AS checksum FROM usable_ratings
    UNION ALL
    SELECT owner, hash(owner, term || '/' || amount)
    FROM entered.rating_facts
    WHERE side = 'user' AND owner IN (SELECT user_id FROM usable_ratings)
)
GROUP BY user_id
ORDER BY user_id;

-- name: user_attributes
SELECT * EXCLUDE (side) FROM entered.rating_facts WHERE side = 'user';

-- name: store_model
INSERT INTO data.raters FROM new_users;
INSERT INTO data.rated_items FROM new_items;
INSERT INTO data.ratings_model
VALUES ($dimensions, $known_features, $held_out, $mae, $mae_of_median);

-- name: rating_levels
SELECT user_id, item_id, stars - 1 AS level FROM usable_ratings ORDER BY ALL;
