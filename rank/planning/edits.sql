-- name: plan_edits
SELECT * EXCLUDE (plan, change_id) FROM plan_edits
WHERE plan = $plan AND change_id = 0
ORDER BY topic, subject, colour, price_point, rowid;

-- name: delete_edit
DELETE FROM plan_edits
WHERE plan = $plan AND change_id = 0 AND topic = $topic AND subject = $subject
    AND colour = $colour AND price_point = $price_point;

-- name: insert_edit
INSERT INTO plan_edits
SELECT $plan, $topic, $subject, $colour, $price_point, $options, $price, $note, 0
WHERE coalesce($options::VARCHAR, $price::VARCHAR, $note::VARCHAR) IS NOT NULL;
