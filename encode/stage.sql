-- name: has_photos
SELECT EXISTS (FROM photo_origins) OR EXISTS (FROM staging.entered.outfit_items);

-- name: has_products
SELECT EXISTS (FROM products);

-- name: uncached_photo_ids
SELECT DISTINCT photo_id
FROM photo_origins ANTI JOIN (FROM seen.photos WHERE models = $version) USING (photo_id)
ORDER BY ALL;

-- name: evict_other_versions
DELETE FROM seen.garments WHERE photo_id IN (SELECT photo_id FROM seen.photos WHERE models != $version);
DELETE FROM seen.semantic_embeddings WHERE photo_id IN (SELECT photo_id FROM seen.photos WHERE models != $version);
DELETE FROM seen.designs WHERE photo_id IN (SELECT photo_id FROM seen.photos WHERE models != $version);
DELETE FROM seen.photos WHERE models != $version;

-- name: insert_photos
INSERT INTO seen.photos SELECT photo_id, $version FROM new_photos;

-- name: insert_garments
INSERT INTO seen.garments BY NAME
SELECT * EXCLUDE (semantic_embedding, crop_embedding) FROM new_garments;
INSERT INTO seen.semantic_embeddings
SELECT photo_id, turn, semantic_embedding, crop_embedding
FROM new_garments
WHERE semantic_embedding IS NOT NULL;
