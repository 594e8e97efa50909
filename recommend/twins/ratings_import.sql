-- name: delete_imports
DELETE FROM ratings WHERE origin != 'dashboard';
DELETE FROM imported_ratings;
DELETE FROM declared_items WHERE item_id NOT IN (SELECT item_id FROM ratings);
DELETE FROM rating_facts;

-- name: store_ratings
-- Precedence: dashboard, then file, then review. Within one origin the newest date wins,
-- and then the highest `row_index` of the latest import.
CREATE TEMP TABLE incoming_ratings AS
SELECT
    new.*,
    coalesce(
        if(old.origin = new.origin, old.rated_at > new.rated_at, old.origin = 'file'), false
    ) AS is_superseded,
    coalesce(current.origin = 'dashboard', false) AS is_overridden
FROM new_ratings AS new
LEFT JOIN imported_ratings AS old USING (user_id, item_id)
LEFT JOIN ratings AS current USING (user_id, item_id)
QUALIFY row_number() OVER (
    PARTITION BY user_id, item_id
    ORDER BY new.origin = 'file' DESC, new.rated_at DESC NULLS LAST, row_index DESC
) = 1;
DELETE FROM imported_ratings AS old USING incoming_ratings AS new
WHERE old.user_id = new.user_id AND old.item_id = new.item_id AND NOT is_superseded;
INSERT INTO imported_ratings
SELECT user_id, item_id, stars, origin, rated_at FROM incoming_ratings WHERE NOT is_superseded ORDER BY ALL;
DELETE FROM ratings WHERE origin != 'dashboard';
INSERT INTO ratings
SELECT * EXCLUDE (rated_at) FROM imported_ratings ANTI JOIN ratings USING (user_id, item_id)
ORDER BY ALL;
SELECT
    count(*) AS rating_count,
    count(DISTINCT user_id) AS user_count,
    count(DISTINCT item_id) AS item_count,
    count(*) FILTER (origin = 'review') AS review_count,
    count(*) FILTER (is_superseded OR is_overridden) AS superseded_count
FROM incoming_ratings;

-- name: store_declared_items
UPDATE declared_items AS old SET name = coalesce(new.name, old.name)
FROM new_items AS new WHERE old.item_id = new.item_id;
INSERT INTO declared_items FROM new_items ANTI JOIN declared_items USING (item_id);

-- name: count_rated
SELECT count(*) FROM ratings SEMI JOIN feature_ids ON id = if($side = 'user', user_id, item_id);

-- name: store_attributes
DELETE FROM rating_facts AS old USING new_attributes AS new
WHERE old.side = $side AND old.owner = new.owner AND old.trait = new.trait;
INSERT INTO rating_facts SELECT DISTINCT ON (owner, term) $side, * FROM new_attributes ORDER BY ALL;

-- name: declared_item_ids
SELECT item_id FROM declared_items;

-- name: is_item
SELECT product_id FROM data.products WHERE product_id = $item_id
UNION ALL
SELECT item_id FROM entered.declared_items WHERE item_id = $item_id;

-- name: set_rating
-- Withdrawing a rating restores the imported one that it overrode. An imported one is deleted.
DELETE FROM imported_ratings
WHERE user_id = $user_id AND item_id = $item_id AND $stars::TINYINT IS NULL AND NOT EXISTS (
    FROM ratings WHERE user_id = $user_id AND item_id = $item_id AND origin = 'dashboard'
);
DELETE FROM ratings WHERE user_id = $user_id AND item_id = $item_id;
INSERT INTO ratings
SELECT $user_id, $item_id, $stars::TINYINT, 'dashboard' WHERE $stars::TINYINT IS NOT NULL
UNION ALL
SELECT * EXCLUDE (rated_at) FROM imported_ratings
WHERE user_id = $user_id AND item_id = $item_id AND $stars::TINYINT IS NULL;
