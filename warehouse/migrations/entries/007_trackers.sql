-- `verticals` and `prices` are JSON lists. With `department` and `tracker_sources`, they are the scope.
CREATE TABLE trackers (
    tracker_id INTEGER NOT NULL,
    name VARCHAR NOT NULL,
    text VARCHAR NOT NULL DEFAULT '',
    verticals VARCHAR NOT NULL DEFAULT '[]',
    department VARCHAR,
    prices VARCHAR NOT NULL DEFAULT '[]'
);

-- A removal moves one row here and changes no other table, so that it can be undone.
CREATE TABLE removed_trackers AS SELECT *, NULL::TIMESTAMP AS removed_at FROM trackers;

CREATE TABLE tracker_sources (tracker_id INTEGER NOT NULL, source VARCHAR NOT NULL);

-- Photos are stored instead of embeddings, which depend on the model. `category` selects one
-- garment of the photo; NULL is the most prominent.
CREATE TABLE tracker_photos (tracker_id INTEGER NOT NULL, photo_id VARCHAR NOT NULL, category VARCHAR);

-- Append-only but for undo, which deletes the last batch. A product's last answer applies. Batch 0
-- holds the example products that the tracker was created from.
CREATE TABLE tracker_answers (
    tracker_id INTEGER NOT NULL,
    batch INTEGER NOT NULL,
    product_id VARCHAR NOT NULL,
    is_member BOOLEAN NOT NULL
);
