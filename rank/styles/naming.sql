-- name: traits
WITH selected AS (
    SELECT
        row_index,
        garment_id,
        coalesce(p.corrected_colour, g.palette[1].name) AS colour,
        coalesce(c.department, sources.department) AS department
    FROM selection
    JOIN garments AS p USING (garment_id)
    JOIN seen.garments AS g USING (photo_id, turn)
    JOIN sources USING (source)
    LEFT JOIN query_table($products) AS c USING (product_id)
),

traits AS (
    SELECT row_index, attribute, value, label
    FROM selected
    JOIN staging.data.attributes USING (garment_id)
    JOIN staging.data.vocabulary USING (attribute, value)
    UNION ALL
    SELECT row_index, 'colour', colour, colour FROM selected
    UNION ALL
    SELECT row_index, 'colour_family', colour_family, colour_family
    FROM selected JOIN colour_families USING (colour)
    UNION ALL
    SELECT row_index, 'department', department, regexp_replace(department, 'men$', 'men''s')
    FROM selected
)

SELECT attribute, value, label, list(row_index) AS row_indexes
FROM traits
WHERE label != ''
GROUP BY attribute, value, label
ORDER BY attribute, value;

-- name: styled_garments
SELECT garment_id, category, style_id
FROM staging.data.garments
WHERE style_id IS NOT NULL
ORDER BY garment_id;

-- name: naming_version
SELECT $model_version || '/' || md5(string_agg(attribute || value, '' ORDER BY attribute, value))
FROM staging.data.vocabulary;

-- name: histories
SELECT style_id, list(traits ORDER BY position)
FROM generated_names
WHERE named_with = $version
GROUP BY style_id;

-- name: user_names
-- A merged style keeps the name that it had before the merge, unless the user has named it.
SELECT style_id, coalesce(user_names.name, merged.name)
FROM entered.style_names AS user_names
FULL JOIN (
    SELECT parent_id AS style_id, min(parent_name) AS name
    FROM entered.style_merges
    GROUP BY ALL
) AS merged USING (style_id)
SEMI JOIN data.garments USING (style_id)
WHERE coalesce(user_names.name, merged.name) IS NOT NULL;

-- name: store_names
CREATE TABLE staging.data.styles AS
SELECT style_id, category, name, born_on FROM new_names JOIN styles USING (style_id)
ORDER BY style_id;
-- What a preview needs to undo a name or a merge.
CREATE TABLE staging.data.style_defaults AS
SELECT style_id, category, coalesce(default_name, style_name) AS name, born_on
FROM new_names FULL JOIN staging.entered.style_merges USING (style_id) JOIN styles USING (style_id)
WHERE coalesce(default_name, style_name) IS NOT NULL
ORDER BY style_id;
INSERT INTO generated_names
SELECT style_id, traits, $version, (SELECT count(*) FROM generated_names)
FROM new_names
ANTI JOIN (FROM generated_names WHERE named_with = $version) USING (style_id, traits);
