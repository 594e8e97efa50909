-- One row per import of sales or shipments. The files of one feed export the same records, so
-- they replace each other's rows. Different feeds add up.
CREATE TABLE imported_files (
    import_id INTEGER NOT NULL,
    kind VARCHAR NOT NULL, -- sales or shipments
    path VARCHAR NOT NULL,
    feed_id INTEGER NOT NULL
);

-- Import 0 holds the rows whose file was not recorded.
ALTER TABLE sales ADD COLUMN import_id INTEGER DEFAULT 0;
ALTER TABLE shipments ADD COLUMN import_id INTEGER DEFAULT 0;

-- The files that contain each outfit. The path is empty where it was not recorded.
CREATE TABLE outfit_files AS SELECT DISTINCT '' AS path, outfit_id FROM outfit_pieces;

-- One row per user and item. `ratings` has these too, unless the dashboard overrides them.
CREATE TABLE imported_ratings AS
SELECT *, NULL::TIMESTAMP AS rated_at FROM ratings WHERE origin != 'dashboard';
