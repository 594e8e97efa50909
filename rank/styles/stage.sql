-- name: known_style_ids
SELECT style_id FROM styles;

-- name: referenced_style_ids
SELECT style_id FROM staging.entered.style_names
UNION SELECT style_id FROM staging.entered.shortlist WHERE style_id IS NOT NULL
UNION SELECT style_id FROM staging.entered.corrections WHERE style_id IS NOT NULL
UNION SELECT subject::INTEGER FROM staging.entered.plan_edits WHERE topic = 'style';

-- name: members
SELECT member, category, garment_id, coalesce(style_id, 0) AS style_id,
    fitted_with IS NOT DISTINCT FROM $fit_version AS was_fitted
FROM (
    SELECT photo_id || '/' || slot AS member, category, min(garment_id) AS garment_id
    FROM garments
    WHERE is_counted
    GROUP BY ALL
)
LEFT JOIN style_members USING (member)
ORDER BY member;

-- name: member_embeddings
-- A member's evidence is its own garment, and its product's primary garment in the other photos.
WITH counted AS (
    SELECT photo_id || '/' || slot AS member, category, photo_id, turn, product_id
    FROM garments
    WHERE is_counted
),

views AS (
    SELECT member, category, photo_id, turn FROM counted
    UNION
    SELECT member, category, g.photo_id, g.turn
    FROM counted JOIN garments AS g USING (product_id, category)
    WHERE g.is_primary AND NOT g.is_excluded
)

SELECT views.*, embedding FROM views JOIN seen.garments USING (photo_id, turn);

-- name: store_scores
BEGIN;
DELETE FROM clustering_scores WHERE category = $category;
INSERT INTO clustering_scores BY NAME SELECT *, $run_date AS compared_on FROM new_scores;
COMMIT;

-- name: store_styles
BEGIN;
DELETE FROM style_members AS old USING new_members AS new
WHERE old.member = new.member AND ($was_refitted OR old.style_id != new.style_id);
INSERT INTO style_members
SELECT member, style_id, CASE WHEN $was_refitted THEN $fit_version END
FROM new_members ANTI JOIN style_members USING (member);
INSERT INTO styles
SELECT DISTINCT style_id, $category, $run_date FROM new_members ANTI JOIN styles USING (style_id);
COMMIT;
