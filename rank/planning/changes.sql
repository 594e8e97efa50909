-- name: record_change
INSERT INTO plan_changes SELECT coalesce(max(change_id), 0) + 1, $plan, $description FROM plan_changes;
CREATE OR REPLACE TEMP TABLE last_change AS SELECT max(change_id) AS change_id FROM plan_changes;

INSERT INTO plans
SELECT * REPLACE ((FROM last_change) AS change_id) FROM plans WHERE name = $plan AND change_id = 0;
INSERT INTO plan_sources
SELECT plan, source, (FROM last_change) FROM plan_sources WHERE plan = $plan AND change_id = 0;
INSERT INTO plan_carry_overs
SELECT plan, product_id, (FROM last_change) FROM plan_carry_overs WHERE plan = $plan AND change_id = 0;
INSERT INTO plan_edits
SELECT * REPLACE ((FROM last_change) AS change_id) FROM plan_edits WHERE plan = $plan AND change_id = 0;

-- name: last_changes
SELECT plan, arg_max(description, change_id) FROM plan_changes GROUP BY plan ORDER BY plan;

-- name: delete_inputs
DELETE FROM plans WHERE name = $plan AND change_id = 0;
DELETE FROM plan_sources WHERE plan = $plan AND change_id = 0;
DELETE FROM plan_carry_overs WHERE plan = $plan AND change_id = 0;

-- name: delete_edits
DELETE FROM plan_edits WHERE plan = $plan AND change_id = 0;

-- name: restore_last_change
CREATE OR REPLACE TEMP TABLE last_change AS
SELECT max(change_id) AS change_id FROM plan_changes WHERE plan = $plan;

UPDATE plans SET change_id = 0 WHERE change_id = (FROM last_change);
UPDATE plan_sources SET change_id = 0 WHERE change_id = (FROM last_change);
UPDATE plan_carry_overs SET change_id = 0 WHERE change_id = (FROM last_change);
UPDATE plan_edits SET change_id = 0 WHERE change_id = (FROM last_change);
DELETE FROM plan_changes WHERE change_id = (FROM last_change);
