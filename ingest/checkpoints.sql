-- name: load_history
-- Of several crawls on one day, a complete one comes last, so that it is the one whose successors
-- classify the product. `history_digest` covers the source's crawls up to and including that day.
CREATE OR REPLACE TEMP TABLE crawl_order AS
SELECT
    *,
    bool_or(history_digest IN (SELECT history_digest FROM checkpoint_observations))
        OVER (PARTITION BY source ORDER BY observed_on DESC) AS is_checkpointed
FROM (
    SELECT
        source, crawl_id, observed_on,
        row_number() OVER (ORDER BY observed_on, is_complete, priority, location)::INTEGER AS crawl_index,
        bit_xor(hash(hash(crawl_id, digest, is_complete, priority, location)))
            OVER (PARTITION BY source ORDER BY observed_on) AS history_digest
    FROM crawls
    WHERE coalesce(source = $source, true)
);

-- Includes the observations of each product on the last day on which it had each description.
-- A join on `observed_on` lets DuckDB skip the row groups of other days.
CREATE OR REPLACE TEMP VIEW condensed_observations AS
SELECT product_id, description_id, crawl_id, position, first_seen
FROM checkpoint_observations SEMI JOIN crawl_order USING (history_digest)
UNION ALL
SELECT product_id, description_id, crawl_id, position, observed_on
FROM observations SEMI JOIN (FROM crawl_order WHERE NOT is_checkpointed) USING (crawl_id, observed_on);

-- Counts the products of each crawl by the crawl that has them next, or NULL if there is none.
CREATE OR REPLACE TEMP VIEW transitions AS
SELECT crawl_id, next_crawl_id, product_count, mean_shift
FROM checkpoint_transitions SEMI JOIN crawl_order USING (history_digest)
UNION ALL
SELECT earlier.crawl_id, later.crawl_id, total_count - removed_count, mean_shift
FROM (
    SELECT
        crawl_index, next_index, count(*) AS total_count,
        count(removed_on) FILTER (next_index IS NULL) AS removed_count,
        avg(shift) AS mean_shift
    FROM (
        SELECT
            product_id, crawl_index,
            lead(crawl_index) OVER history AS next_index,
            lead(position) OVER history - position AS shift
        FROM condensed_observations JOIN crawl_order USING (crawl_id)
        WINDOW history AS (PARTITION BY product_id ORDER BY crawl_index)
    )
    LEFT JOIN removals USING (product_id)
    GROUP BY ALL
) AS transition_counts
JOIN crawl_order AS earlier USING (crawl_index)
LEFT JOIN crawl_order AS later ON later.crawl_index = next_index
WHERE later.is_checkpointed IS NOT TRUE;

-- name: is_checkpoint_behind
SELECT count(DISTINCT observed_on) > 1 FROM crawl_order WHERE NOT is_checkpointed;

-- name: advance_checkpoint
DELETE FROM crawl_order WHERE observed_on = (SELECT max(observed_on) FROM crawl_order);
CREATE TEMP TABLE new_checkpoint AS
SELECT source, history_digest FROM crawl_order ORDER BY observed_on DESC LIMIT 1;

INSERT INTO checkpoint_transitions FROM new_checkpoint, transitions WHERE next_crawl_id IS NOT NULL;

INSERT INTO checkpoint_observations
SELECT new_checkpoint.*, product_id, description_id, crawl_id, position, spans.first_seen
FROM (
    SELECT product_id, description_id, min(first_seen) AS first_seen, max(observed_on) AS observed_on
    FROM condensed_observations JOIN crawl_order USING (crawl_id)
    GROUP BY ALL
) AS spans
JOIN (FROM condensed_observations JOIN crawl_order USING (crawl_id))
    USING (product_id, description_id, observed_on)
CROSS JOIN new_checkpoint;

DELETE FROM checkpoint_transitions
WHERE source = $source AND history_digest != (SELECT history_digest FROM new_checkpoint);
DELETE FROM checkpoint_observations
WHERE source = $source AND history_digest != (SELECT history_digest FROM new_checkpoint);
DROP TABLE new_checkpoint;
