-- name: source_names
SELECT source FROM sources ORDER BY ALL;

-- name: source_size
SELECT
    (SELECT count(*) FROM products WHERE source = $source) AS product_count,
    (
        SELECT count(DISTINCT (product_id, observed_on))
        FROM observations JOIN products USING (product_id) WHERE source = $source
    ) AS observation_count,
    (SELECT count(DISTINCT photo_id) FROM photo_origins WHERE source = $source) AS photo_count;

-- name: store_removal
CREATE TABLE source_removal AS
SELECT $name AS name, $settings::VARCHAR AS settings, $had_credentials AS had_credentials;
CHECKPOINT;

-- name: has_removal
SELECT count(*) > 0 FROM duckdb_tables() WHERE table_name = 'source_removal';

-- name: removal
FROM source_removal;

-- name: delete_source
DELETE FROM observations
WHERE product_id IN (SELECT product_id FROM products WHERE source = $source);
DELETE FROM descriptions
WHERE product_id IN (SELECT product_id FROM products WHERE source = $source);
DELETE FROM removals WHERE product_id IN (SELECT product_id FROM products WHERE source = $source);
DELETE FROM id_namespaces WHERE source = $source;
DELETE FROM products WHERE source = $source;
DELETE FROM photo_uses WHERE source = $source;
DELETE FROM photo_origins WHERE source = $source;
DELETE FROM dead_photos WHERE source = $source;
DELETE FROM crawls WHERE source = $source;
DELETE FROM checkpoint_observations WHERE source = $source;
DELETE FROM checkpoint_transitions WHERE source = $source;
DELETE FROM yields WHERE source = $source;
DELETE FROM file_contents WHERE source = $source;
DELETE FROM problems WHERE source = $source;
DELETE FROM runs WHERE source = $source;
DELETE FROM sources WHERE source = $source;

-- name: delete_photo_references
DELETE FROM photo_origins WHERE photo_id IN (FROM unused_photos);
DELETE FROM style_members WHERE split_part(member, '/', 1) IN (FROM unused_photos);

-- name: evict_inference_results
DELETE FROM seen.photos WHERE photo_id IN (FROM unused_photos);
DELETE FROM seen.garments WHERE photo_id IN (FROM unused_photos);
DELETE FROM seen.semantic_embeddings WHERE photo_id IN (FROM unused_photos);
DELETE FROM seen.designs WHERE photo_id IN (FROM unused_photos);
