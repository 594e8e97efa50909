-- Links each observation to the crawl that made it and to the product's description at the time,
-- so that a corrected file can replace exactly its own rows. `products` and the current
-- `photo_uses` of a product are derived from these.

-- One row per source, location and day.
CREATE TABLE migrated_crawls (
    source VARCHAR NOT NULL,
    location VARCHAR NOT NULL,
    observed_on DATE NOT NULL,
    is_complete BOOLEAN NOT NULL,
    products INTEGER NOT NULL,
    run_id INTEGER NOT NULL,
    crawl_id UBIGINT NOT NULL,
    priority INTEGER NOT NULL, -- where crawls of one day disagree, the highest wins
    fingerprint VARCHAR, -- of the file content; NULL for a URL
    table_starts_on DATE -- the first day of that content, if it has several
);
INSERT INTO migrated_crawls
SELECT
    source, location, observed_on, bool_or(is_complete), max(products), max(run_id),
    hash(source, location, observed_on), 0, arg_max(fingerprint, run_id),
    arg_max(table_starts_on, run_id)
FROM (
    SELECT *, if(count(*) OVER content > 1, min(observed_on) OVER content, NULL) AS table_starts_on
    FROM crawls
    WINDOW content AS (PARTITION BY source, location, run_id)
)
LEFT JOIN (SELECT source, location, run_id, fingerprint FROM file_contents)
    USING (source, location, run_id)
GROUP BY source, location, observed_on;
-- Observations of a day whose crawl was retracted get a partial one.
INSERT INTO migrated_crawls
SELECT
    source, location, observed_on, false, count(*), 0, hash(source, location, observed_on), 0,
    NULL, NULL
FROM observations
JOIN products USING (product_id)
ANTI JOIN crawls USING (source, observed_on)
GROUP BY source, location, observed_on;
DROP TABLE crawls;
ALTER TABLE migrated_crawls RENAME TO crawls;

-- One row per product and crawl. Earlier formats stored only a product's last location: without a
-- crawl of that location on the day, every crawl of the day gets the observation.
CREATE TABLE migrated_observations AS
SELECT o.*, coalesce(own.crawl_id, other.crawl_id) AS crawl_id, 0::UBIGINT AS description_id
FROM observations AS o
JOIN products AS p USING (product_id)
LEFT JOIN crawls AS own
    ON own.source = p.source AND own.location = p.location AND own.observed_on = o.observed_on
LEFT JOIN crawls AS other
    ON other.source = if(own.crawl_id IS NULL, p.source, NULL) AND other.observed_on = o.observed_on
ORDER BY o.observed_on, crawl_id, o.product_id;
DROP TABLE observations;
ALTER TABLE migrated_observations RENAME TO observations;

-- One row per product and distinct set of descriptive fields.
CREATE TABLE descriptions (
    product_id VARCHAR NOT NULL,
    description_id UBIGINT NOT NULL,
    sku VARCHAR,
    url VARCHAR,
    name VARCHAR,
    brand VARCHAR,
    family VARCHAR,
    shop_category VARCHAR,
    department VARCHAR,
    pack_size BIGINT,
    variant_skus VARCHAR[],
    images VARCHAR[],
    medium VARCHAR -- that gave the images
);
INSERT INTO descriptions
SELECT
    product_id, 0, sku, url, name, brand, family, shop_category, department, pack_size, NULL,
    images, medium
FROM products
LEFT JOIN (
    SELECT product_id, list(origin ORDER BY position) AS images, min(medium) AS medium
    FROM (
        FROM photo_uses
        QUALIFY rank() OVER (PARTITION BY source, holder ORDER BY seen_on DESC, run_id DESC) = 1
    )
    GROUP BY product_id
) USING (product_id);

-- Products whose removal is confirmed, for example by their own page.
CREATE TABLE removals (product_id VARCHAR NOT NULL, removed_on DATE NOT NULL);
INSERT INTO removals SELECT product_id, last_seen FROM products WHERE is_withdrawn;
ALTER TABLE products DROP COLUMN is_withdrawn;
ALTER TABLE products DROP COLUMN location;

-- The prefix that a source's ids are hashed with, which a rename leaves unchanged. A merged source
-- has several; new ids use the primary one.
CREATE TABLE id_namespaces (
    source VARCHAR NOT NULL,
    namespace VARCHAR NOT NULL,
    is_primary BOOLEAN NOT NULL
);
INSERT INTO id_namespaces SELECT source, source, true FROM sources;

-- Each file is read once more with the current readers: see `ingest/local_files.py`.
UPDATE file_contents SET read_with = 'format 3';
