-- name: ungrouped_garment_count
SELECT count(*) FROM seen.garments ANTI JOIN seen.designs USING (photo_id);

-- name: prominent_garments
-- The top two of each photo.
WITH garments AS (
    SELECT photo_id, turn, box, coalesce(crop_embedding, g.embedding) AS embedding
    FROM seen.garments AS g
    LEFT JOIN seen.semantic_embeddings USING (photo_id, turn)
    WHERE turn <= 2
)

SELECT garments.*, design_id AS group_id, design_id IS NULL AS is_new, coalesce(cell, -1)::BIGINT AS cell
FROM (SELECT *, hash(embedding) AS embedding_hash FROM garments) AS garments
LEFT JOIN seen.designs USING (photo_id)
LEFT JOIN seen.index_cells USING (embedding_hash);

-- name: centroids
SELECT centroid FROM seen.index_centroids ORDER BY cell;

-- name: replace_centroids
DELETE FROM seen.index_cells;
DELETE FROM seen.index_centroids;
INSERT INTO seen.index_centroids FROM new_centroids;

-- name: insert_cells
INSERT INTO seen.index_cells SELECT embedding_hash, min(cell) FROM new_cells GROUP BY ALL;

-- name: insert_groups
INSERT INTO seen.designs SELECT photo_id, group_id FROM new_groups;
