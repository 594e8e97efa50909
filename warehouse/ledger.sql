-- name: create_inference_cache
CREATE TABLE IF NOT EXISTS seen.photos (photo_id VARCHAR NOT NULL, models VARCHAR NOT NULL);
CREATE TABLE IF NOT EXISTS seen.garments (
    photo_id VARCHAR NOT NULL,
    turn INTEGER NOT NULL, -- 1 is the most prominent
    category VARCHAR NOT NULL,
    confidence FLOAT NOT NULL,
    box FLOAT[4] NOT NULL,
    wearer INTEGER,
    is_clear BOOLEAN NOT NULL,
    embedding FLOAT[128] NOT NULL,
    meanings FLOAT[] NOT NULL,
    colour_family VARCHAR NOT NULL,
    palette STRUCT(hex VARCHAR, name VARCHAR, share FLOAT)[] NOT NULL
);
CREATE TABLE IF NOT EXISTS seen.semantic_embeddings (
    photo_id VARCHAR NOT NULL,
    turn INTEGER NOT NULL,
    embedding FLOAT[] NOT NULL,
    crop_embedding FLOAT[128] NOT NULL -- the autoencoder's, since garments has the style embedding
);
CREATE TABLE IF NOT EXISTS seen.designs (photo_id VARCHAR NOT NULL, design_id VARCHAR NOT NULL);
-- The inverted file of the search for duplicates.
CREATE TABLE IF NOT EXISTS seen.index_centroids (cell INTEGER NOT NULL, centroid FLOAT[128] NOT NULL);
CREATE TABLE IF NOT EXISTS seen.index_cells (embedding_hash UBIGINT NOT NULL, cell INTEGER NOT NULL);
CREATE TABLE IF NOT EXISTS seen.text_embeddings (
    text VARCHAR NOT NULL,
    model VARCHAR NOT NULL,
    embedding BLOB NOT NULL -- float16
);
CREATE TABLE IF NOT EXISTS seen.parsed_titles (
    parser_version VARCHAR NOT NULL,
    inputs VARCHAR NOT NULL, -- JSON
    outputs VARCHAR NOT NULL -- JSON
);

-- name: defer_checkpoints
-- A checkpoint compresses each changed row group again. At the default of 16 MB, it would follow
-- every source of 25,000 products. Commits are durable without it, and closing checkpoints.
SET checkpoint_threshold = '128MB';

-- name: next_run_id
SELECT coalesce(max(run_id), 0) + 1
FROM (SELECT run_id FROM runs UNION ALL SELECT run_id FROM publications);
