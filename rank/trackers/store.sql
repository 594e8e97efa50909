-- name: trackers
WITH sources AS (
    SELECT tracker_id, list(DISTINCT source ORDER BY source) AS sources
    FROM query_table($schema || '.tracker_sources')
    GROUP BY tracker_id
),

photos AS (
    SELECT
        tracker_id,
        list({'photo_id': photo_id, 'category': category} ORDER BY photo_id, category) AS photos
    FROM query_table($schema || '.tracker_photos')
    GROUP BY tracker_id
),

answers AS (
    SELECT
        tracker_id,
        list(json_array(product_id, is_member) ORDER BY batch, product_id) AS answers,
        max(batch) AS batch_count
    FROM query_table($schema || '.tracker_answers')
    GROUP BY tracker_id
)

SELECT to_json({
    'tracker_id': tracker_id,
    'name': name,
    'text': text,
    'scope': {
        'sources': coalesce(sources.sources, []),
        'verticals': verticals::JSON,
        'department': department,
        'prices': prices::JSON
    },
    'photos': coalesce(photos.photos, []),
    'answers': coalesce(answers.answers, []),
    'batch_count': coalesce(batch_count, 0)
}) AS definition
FROM query_table($schema || '.trackers')
LEFT JOIN sources USING (tracker_id)
LEFT JOIN photos USING (tracker_id)
LEFT JOIN answers USING (tracker_id)
ORDER BY lower(name);

-- name: removed_names
SELECT tracker_id, name FROM removed_trackers ORDER BY removed_at DESC;

-- name: add_tracker
CREATE TEMP TABLE new_tracker AS
SELECT coalesce(max(tracker_id), 0) + 1 AS tracker_id
FROM (SELECT tracker_id FROM trackers UNION ALL SELECT tracker_id FROM removed_trackers);

INSERT INTO trackers
SELECT tracker_id, $name, $text, to_json($verticals), $department, to_json($prices) FROM new_tracker;
INSERT INTO tracker_sources SELECT tracker_id, unnest($sources::VARCHAR[]) FROM new_tracker;
INSERT INTO tracker_answers
SELECT tracker_id, 0, unnest($product_ids::VARCHAR[]), true FROM new_tracker;
FROM new_tracker;

-- name: add_photo
INSERT INTO tracker_photos VALUES ($tracker_id, $photo_id, $category);

-- name: add_answers
INSERT INTO tracker_answers
SELECT $tracker_id, batch, unnest($product_ids::VARCHAR[]), unnest($memberships::BOOLEAN[])
FROM (SELECT coalesce(max(batch), 0) + 1 AS batch FROM tracker_answers WHERE tracker_id = $tracker_id);

-- name: undo_answers
DELETE FROM tracker_answers
WHERE tracker_id = $tracker_id
    AND batch = (SELECT max(batch) FROM tracker_answers WHERE tracker_id = $tracker_id AND batch > 0);

-- name: remove_tracker
INSERT INTO removed_trackers SELECT *, make_timestamp(epoch_us(now())) FROM trackers WHERE tracker_id = $tracker_id;
DELETE FROM trackers WHERE tracker_id = $tracker_id;

-- name: restore_tracker
INSERT INTO trackers SELECT * EXCLUDE (removed_at) FROM removed_trackers WHERE tracker_id = $tracker_id;
DELETE FROM removed_trackers WHERE tracker_id = $tracker_id;
