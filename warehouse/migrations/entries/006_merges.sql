-- A merge is one row, and changes no other user data. `parent_id` is the style that the user chose;
-- `merged_into` is derived, and is the last style in the chain of parents.
ALTER TABLE style_merges ADD COLUMN parent_id INTEGER;
UPDATE style_merges SET parent_id = merged_into;

-- The names of the two styles before the merge. The merged style goes by `parent_name` unless the
-- user has named it, in which case that is NULL.
ALTER TABLE style_merges ADD COLUMN style_name VARCHAR;
ALTER TABLE style_merges ADD COLUMN parent_name VARCHAR;
