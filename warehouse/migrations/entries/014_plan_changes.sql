-- One row per change of a plan that can be undone. The rows that the plan had before it are copied
-- within their tables under its `change_id`, so that they follow renames. Current rows have 0.
CREATE TABLE plan_changes (
    change_id INTEGER NOT NULL,
    plan VARCHAR NOT NULL,
    description VARCHAR NOT NULL
);

ALTER TABLE plans ADD COLUMN change_id INTEGER DEFAULT 0;
ALTER TABLE plan_sources ADD COLUMN change_id INTEGER DEFAULT 0;
ALTER TABLE plan_carry_overs ADD COLUMN change_id INTEGER DEFAULT 0;
ALTER TABLE plan_edits ADD COLUMN change_id INTEGER DEFAULT 0;
