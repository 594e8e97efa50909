-- name: sources_with_history
SELECT source FROM crawls UNION SELECT source FROM photo_uses;

-- name: matching_products
-- Pairs that match one to one, with the product that was seen first on the left.
WITH keys AS (
    SELECT product_id, source, sku, first_seen, unnest([
        'sku/' || sku,
        'url/' || url,
        if(sku IS NULL AND url IS NULL, concat_ws('/', 'name', name, brand, parse_filename(origin)), NULL)
    ]) AS key
    FROM products
    LEFT JOIN (
        SELECT product_id, arg_max(origin, seen_on) AS origin FROM photo_uses WHERE position = 1 GROUP BY ALL
    ) USING (product_id)
    WHERE source IN ($old, $new)
)

FROM (
    SELECT DISTINCT a.product_id AS earlier_id, b.product_id AS later_id
    FROM keys AS a JOIN keys AS b USING (key)
    WHERE a.source != b.source
        AND (a.first_seen, a.product_id) < (b.first_seen, b.product_id)
        AND coalesce(a.sku = b.sku, true)
)
QUALIFY count(*) OVER (PARTITION BY earlier_id) = 1 AND count(*) OVER (PARTITION BY later_id) = 1;

-- name: merge_histories
-- Both sources have the name $source by now. `storage.refresh_derived_tables` follows.
UPDATE observations SET product_id = kept_id, description_id = hash(description_id, dropped_id)
FROM id_pairs WHERE product_id = dropped_id;
UPDATE descriptions SET product_id = kept_id, description_id = hash(description_id, dropped_id)
FROM id_pairs WHERE product_id = dropped_id;
UPDATE removals SET product_id = kept_id FROM id_pairs WHERE product_id = dropped_id;
DELETE FROM removals
WHERE rowid NOT IN (SELECT arg_max(rowid, removed_on) FROM removals GROUP BY product_id);
DELETE FROM removals AS r USING observations AS o
WHERE r.product_id = o.product_id AND r.removed_on < o.observed_on;

-- Both may have read one location on one day.
CREATE TEMP TABLE crawl_pairs AS
SELECT
    crawl_id AS dropped_id,
    first(crawl_id) OVER (PARTITION BY location, observed_on ORDER BY run_id DESC, crawl_id) AS kept_id
FROM crawls
WHERE source = $source
QUALIFY kept_id != dropped_id;
DELETE FROM observations AS o USING crawl_pairs AS pair, observations AS kept
WHERE o.crawl_id = dropped_id AND kept.crawl_id = kept_id AND kept.product_id = o.product_id;
UPDATE observations SET crawl_id = kept_id FROM crawl_pairs WHERE crawl_id = dropped_id;
DELETE FROM crawls WHERE crawl_id IN (SELECT dropped_id FROM crawl_pairs);
DROP TABLE crawl_pairs;

DELETE FROM file_contents WHERE rowid NOT IN (
    SELECT arg_max(rowid, run_id) FROM file_contents GROUP BY source, location, fingerprint
);
DELETE FROM photo_origins
WHERE rowid NOT IN (SELECT max(rowid) FROM photo_origins GROUP BY source, origin);
DELETE FROM dead_photos
WHERE rowid NOT IN (SELECT max(rowid) FROM dead_photos GROUP BY source, origin);
DELETE FROM photo_uses WHERE rowid NOT IN (
    SELECT arg_max(rowid, (seen_on, run_id)) FROM photo_uses GROUP BY source, holder, origin
);

CREATE TEMP TABLE changed_crawls AS FROM crawls WHERE source = $source;
CREATE TEMP TABLE changed_products AS SELECT unnest([kept_id, dropped_id]) AS product_id FROM id_pairs;

-- name: resolve_name_conflicts
-- The namespace of a source without history was never used.
DELETE FROM id_namespaces WHERE source = $new AND NOT $is_merge;
UPDATE id_namespaces SET is_primary = false WHERE source = $old AND $is_merge;
DELETE FROM sources WHERE source = $old AND $new IN (SELECT source FROM sources);
DELETE FROM runs WHERE source = $old AND run_id IN (SELECT run_id FROM runs WHERE source = $new);

-- name: source_tables
SELECT table_name FROM duckdb_columns()
WHERE database_name = current_database() AND column_name = 'source';

-- name: referenced_ids
-- Searches every column of a table of user data, so that a new column needs no change here.
SELECT id FROM candidates
WHERE id IN (
    SELECT unnest([*COLUMNS(*)]) FROM (SELECT COLUMNS(*)::VARCHAR FROM query_table($table))
);
