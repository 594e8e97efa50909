-- name: begin_source_run
-- This row remains if the process dies before `finish_source_run`.
DELETE FROM runs WHERE run_id = $run_id AND source = $source;
DELETE FROM problems WHERE run_id = $run_id AND source = $source;
INSERT INTO runs
VALUES ($run_id, $source, $started_at, 'cut short', 0, 0, 'The run was interrupted.');

-- name: finish_source_run
UPDATE runs
SET outcome = $outcome, products = $product_count, photos = $photo_count, message = $message
WHERE run_id = $run_id AND source = $source;
-- A problem that recurs moves to the latest run, or one dead link would add a row every day.
DELETE FROM problems WHERE source = $source AND subject IN (SELECT subject FROM new_problems);
INSERT INTO problems SELECT $run_id, $source, subject, cause FROM new_problems;

-- name: record_item_count
-- Returns the usual item count of the location: the median of its previous seven runs.
DELETE FROM yields
WHERE source = $source AND location = $location AND run_id NOT IN (
    SELECT run_id FROM yields
    WHERE source = $source AND location = $location AND run_id < $run_id
    ORDER BY run_id DESC
    LIMIT 7
);
INSERT INTO yields VALUES ($source, $location, $run_id, $item_count);
SELECT coalesce(median(items), 0)::INTEGER FROM yields
WHERE source = $source AND location = $location AND run_id < $run_id;
