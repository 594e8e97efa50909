-- name: any_rating
SELECT user_id FROM ratings LIMIT 1;

-- name: user_stars
SELECT item_id, stars FROM ratings WHERE user_id = $user_id ORDER BY stars DESC, item_id;

-- name: user_attributes
SELECT * EXCLUDE (side) FROM rating_facts WHERE side = 'user' AND owner IN $user_ids::VARCHAR[];

-- name: dashboard_raters
SELECT DISTINCT user_id FROM ratings WHERE origin = 'dashboard' ORDER BY user_id;

-- name: twin_likenesses
-- As in the macro `twins_of`. The similarity of a model without skill is averaged with the
-- correlation over the items that both rated, and counts as two degrees of freedom.
SELECT user_id, (2 * similarity + coalesce(weight * correlation, 0)) / (2 + coalesce(weight, 0)) AS likeness
FROM (SELECT user_id, arg_max(similarity, recency) AS similarity FROM similarities GROUP BY user_id)
SEMI JOIN ratings USING (user_id)
LEFT JOIN (
    SELECT theirs.user_id, corr(mine.stars, theirs.stars) AS correlation, count(*) - 2 AS weight
    FROM ratings AS mine JOIN ratings AS theirs USING (item_id)
    WHERE mine.user_id = $user_id AND NOT $has_skill
    GROUP BY theirs.user_id
    HAVING isfinite(correlation)
) USING (user_id)
WHERE user_id != $user_id AND likeness > 0
ORDER BY likeness DESC, user_id
LIMIT $limit;

-- name: stars_by_user
SELECT user_id, map(list(item_id), list(stars))
FROM ratings
WHERE user_id IN $user_ids::VARCHAR[]
GROUP BY user_id;
