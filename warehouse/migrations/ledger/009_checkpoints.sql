-- A checksum of the crawl's observations, so that finding a change reads no observation.
ALTER TABLE crawls ADD COLUMN digest UBIGINT;
UPDATE crawls SET digest = totals.digest
FROM (SELECT crawl_id, bit_xor(hash(hash(o))) AS digest FROM observations AS o GROUP BY ALL) AS totals
WHERE crawls.crawl_id = totals.crawl_id;

-- Derived from the observations: see `ingest/checkpoints.py`.
CREATE TABLE checkpoint_observations (
    source VARCHAR NOT NULL,
    history_digest UBIGINT NOT NULL,
    product_id VARCHAR NOT NULL,
    description_id UBIGINT NOT NULL,
    crawl_id UBIGINT NOT NULL,
    position BIGINT,
    first_seen DATE NOT NULL
);
CREATE TABLE checkpoint_transitions (
    source VARCHAR NOT NULL,
    history_digest UBIGINT NOT NULL,
    crawl_id UBIGINT NOT NULL,
    next_crawl_id UBIGINT NOT NULL,
    product_count BIGINT NOT NULL,
    mean_shift DOUBLE
);
