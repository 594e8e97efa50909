-- name: merges
FROM style_merges ORDER BY ALL;

-- name: insert_merge
INSERT INTO style_merges (style_id, merged_into, parent_id, style_name, parent_name)
SELECT
    $style_id, $parent_id, $parent_id, $style_name,
    CASE WHEN $parent_id NOT IN (SELECT style_id FROM style_names) THEN $parent_name END;

-- name: resolve_merges
WITH RECURSIVE ancestors AS (
    SELECT style_id, parent_id AS ancestor_id FROM style_merges
    UNION
    SELECT ancestors.style_id, parents.parent_id
    FROM ancestors JOIN style_merges AS parents ON parents.style_id = ancestors.ancestor_id
)

UPDATE style_merges SET merged_into = ancestor_id
FROM ancestors
WHERE ancestors.style_id = style_merges.style_id
    AND ancestor_id NOT IN (SELECT style_id FROM style_merges);

-- name: delete_merge
DELETE FROM style_merges WHERE style_id = $style_id;

-- name: published_merges
-- Runs on the published database.
SELECT style_id, merged_into FROM entered.style_merges ORDER BY ALL;
