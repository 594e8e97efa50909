-- name: stored_origins
-- `file_stamp` is the size and modification time of a file, and NULL for a URL.
SELECT origin, photo_id, file_stamp FROM photo_origins WHERE source = $source;

-- name: current_origins
-- The origins in the latest observation of each product or story. Crawls fetch their own photos.
SELECT origin, bool_or(medium = 'table') AS is_in_table, bool_and(medium = 'crawl') IS NOT TRUE AS is_in_file
FROM (
    FROM photo_uses
    WHERE source = $source
    QUALIFY rank() OVER (PARTITION BY holder ORDER BY seen_on DESC, run_id DESC) = 1
)
GROUP BY origin
ORDER BY origin;

-- name: deferred_origins
-- Exponential backoff: a URL is not retried for as long as it had been failing at its last try.
SELECT origin, cause FROM dead_photos
WHERE source = $source AND $today - tried_on < tried_on - dead_since;

-- name: record_failures
UPDATE dead_photos SET cause = failures.cause, tried_on = $today FROM failures
WHERE source = $source AND origin = subject;
INSERT INTO dead_photos
SELECT $source, subject, cause, $today, $today FROM failures
WHERE subject NOT IN (SELECT origin FROM dead_photos WHERE source = $source);

-- name: store_origins
DELETE FROM photo_origins WHERE source = $source AND origin IN (SELECT origin FROM new_origins);
DELETE FROM dead_photos WHERE source = $source AND origin IN (SELECT origin FROM new_origins);
INSERT INTO photo_origins SELECT DISTINCT $source, origin, photo_id, file_stamp FROM new_origins;
