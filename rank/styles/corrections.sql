-- name: style_names
FROM style_names ORDER BY ALL;

-- name: garment_corrections
FROM corrections ORDER BY ALL;

-- name: uploaded_looks
SELECT photo_id, string_agg(DISTINCT category, ', ' ORDER BY category) AS categories
FROM uploaded_looks
GROUP BY photo_id
ORDER BY max(rowid) DESC;

-- name: published_names
-- Runs on the published database.
SELECT style_id, name FROM styles;

-- name: is_preview
-- Runs on the published database.
SELECT count(*) > 0 FROM duckdb_tables() WHERE schema_name = 'data' AND table_name = 'preview';

-- name: rename_style
DELETE FROM style_names WHERE style_id = $style_id;
INSERT INTO style_names SELECT $style_id, $name WHERE $name != '';

-- name: correct_garment
DELETE FROM corrections WHERE garment_key = $garment_key;
INSERT INTO corrections
SELECT $garment_key, $is_excluded, $category, $colour, $style_id
WHERE $is_excluded OR coalesce($category::VARCHAR, $colour::VARCHAR, $style_id::VARCHAR) IS NOT NULL;

-- name: remove_look
DELETE FROM uploaded_looks WHERE photo_id = $photo_id;

-- name: corrected_garments
-- Runs on the published database.
SELECT DISTINCT ON (garment_key) garment_key, garment_id, photo_id, box, g.category, colour, p.name
FROM data.garments AS g
LEFT JOIN data.products AS p USING (product_id)
WHERE garment_key IN (SELECT unnest($garment_keys::VARCHAR[]))
ORDER BY garment_key, garment_id;
