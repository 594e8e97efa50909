-- name: file_content
SELECT
    fingerprint, observed_on, read_with, products AS product_count,
    run_id = max(run_id) OVER () AS is_latest
FROM file_contents
WHERE source = $source AND location = $location
QUALIFY fingerprint = $fingerprint;

-- name: record_file_content
DELETE FROM file_contents
WHERE source = $source AND location = $location AND fingerprint = $fingerprint;
INSERT INTO file_contents
VALUES ($source, $location, $fingerprint, $day, $run_id, $product_count, $read_with);
