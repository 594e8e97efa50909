-- name: record_events
-- Returns the positions of the events that were not yet recorded.
CREATE OR REPLACE TEMP TABLE new_events AS
FROM (
    SELECT
        $kind AS kind, unnest($sources::VARCHAR[]) AS source, unnest($keys::VARCHAR[]) AS key,
        generate_subscripts($keys::VARCHAR[], 1) - 1 AS position
)
ANTI JOIN announced_events USING (kind, source, key);
INSERT INTO announced_events SELECT kind, source, key FROM new_events;
SELECT position FROM new_events ORDER BY position;

-- name: report_keys
SELECT key FROM announced_events WHERE kind = 'report' ORDER BY key;

-- name: known_statuses
SELECT subject, status FROM announced_verdicts;

-- name: replace_statuses
DELETE FROM announced_verdicts WHERE list_contains($subjects::VARCHAR[], subject);
INSERT INTO announced_verdicts SELECT unnest($subjects::VARCHAR[]), unnest($statuses::VARCHAR[]);
