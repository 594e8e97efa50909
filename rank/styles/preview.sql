-- name: relabel_garments
CREATE TABLE IF NOT EXISTS data.preview AS SELECT true AS has_outdated_figures;

CREATE TEMP TABLE labels AS
SELECT
    garment_id,
    g.product_id,
    c.is_excluded IS TRUE AS new_is_excluded,
    inferred.is_countable AND NOT new_is_excluded AS new_is_counted,
    coalesce(c.category, inferred.category) AS new_category,
    coalesce(c.colour, g.palette[1].name) AS new_colour,
    coalesce(
        d.style_id,
        CASE WHEN inferred.style_category = new_category THEN inferred.style_id END
    ) AS own_style_id
FROM data.garments AS g
JOIN data.inferred_labels AS inferred USING (garment_id)
LEFT JOIN entered.corrections AS c USING (garment_key)
LEFT JOIN data.style_defaults AS d
    ON d.style_id = c.style_id AND d.category = coalesce(c.category, inferred.category);

-- A garment that was never clustered in its new category takes the style of its nearest neighbour.
UPDATE labels SET own_style_id = nearest.style_id
FROM (
    SELECT
        target.garment_id,
        arg_max(inferred.style_id, array_inner_product(target.embedding, other.embedding)) AS style_id
    FROM (
        SELECT garment_id, new_category, embedding
        FROM labels JOIN data.garments USING (garment_id)
        WHERE new_is_counted AND own_style_id IS NULL
    ) AS target
    JOIN data.inferred_labels AS inferred ON inferred.style_category = target.new_category
    JOIN data.garments AS other ON other.garment_id = inferred.garment_id
    GROUP BY target.garment_id
) AS nearest
WHERE labels.garment_id = nearest.garment_id;

CREATE TEMP TABLE changes AS
SELECT
    labels.*,
    CASE WHEN new_is_counted THEN coalesce(merged_into, own_style_id) END AS new_style_id,
    g.product_id IS NOT NULL AND (g.is_counted OR new_is_counted) AS describes_product,
    (new_is_excluded, new_is_counted, new_category, new_colour)
    IS DISTINCT FROM (is_excluded, is_counted, category, colour) AS is_relabelled
FROM labels
JOIN data.garments AS g USING (garment_id)
LEFT JOIN entered.style_merges AS merges ON merges.style_id = own_style_id
WHERE is_relabelled OR new_style_id IS DISTINCT FROM g.style_id;

UPDATE data.garments AS g
SET is_excluded = new_is_excluded, is_counted = new_is_counted, category = new_category, colour = new_colour
FROM changes WHERE g.garment_id = changes.garment_id AND is_relabelled;
UPDATE data.garments AS g SET style_id = new_style_id FROM changes WHERE g.garment_id = changes.garment_id;

DELETE FROM changes WHERE NOT describes_product;
UPDATE data.product_cells AS p SET style_id = new_style_id FROM changes WHERE p.product_id = changes.product_id;
UPDATE data.prices AS p SET style_id = new_style_id FROM changes WHERE p.product_id = changes.product_id;
CREATE TEMP VIEW relabelled AS FROM changes WHERE is_relabelled AND new_is_counted;
UPDATE data.prices AS p SET category = new_category FROM relabelled WHERE p.product_id = relabelled.product_id;
UPDATE data.products AS p SET category = new_category FROM relabelled WHERE p.product_id = relabelled.product_id;
UPDATE data.product_attributes AS p SET value = new_colour
FROM relabelled WHERE p.product_id = relabelled.product_id AND attribute = 'colour';

-- name: default_names
SELECT style_id, name FROM data.style_defaults SEMI JOIN data.garments USING (style_id);

-- name: update_styles
CREATE OR REPLACE TABLE data.styles AS
SELECT style_id, category, new_names.name, born_on
FROM data.style_defaults JOIN new_names USING (style_id)
ORDER BY style_id;

-- A style that is no longer merged becomes a subject again.
INSERT INTO data.subjects BY NAME
SELECT
    'style' AS topic, 'style' AS test_family, style_id::VARCHAR AS subject, category, style_id,
    (SELECT max(subject_index) FROM data.subjects) + row_number() OVER (ORDER BY style_id) AS subject_index,
    total.*
FROM data.styles
ANTI JOIN data.subjects USING (style_id)
CROSS JOIN (
    SELECT subject_index AS total_index, name AS share_of
    FROM data.subjects
    WHERE topic = 'total' AND subject = 'styled'
) AS total;

UPDATE data.subjects SET name = new_names.name || CASE WHEN topic = 'pool' THEN ' and look-alikes' ELSE '' END
FROM new_names WHERE topic IN ('style', 'pool') AND subject = new_names.style_id::VARCHAR;
UPDATE data.magazine_gaps AS gaps SET name = new_names.name FROM new_names WHERE gaps.style_id = new_names.style_id;
UPDATE data.style_gaps AS gaps SET name = new_names.name FROM new_names WHERE gaps.style_id = new_names.style_id;

CREATE TEMP VIEW style_subjects AS SELECT style_id, subject_index FROM data.subjects WHERE topic = 'style';
DELETE FROM data.memberships
WHERE subject_index IN (SELECT subject_index FROM style_subjects)
    AND product_index IN (SELECT product_index FROM data.product_cells SEMI JOIN changes USING (product_id));
INSERT INTO data.memberships BY NAME
SELECT subject_index, product_index
FROM data.product_cells SEMI JOIN changes USING (product_id) JOIN style_subjects USING (style_id);

-- The statistics are sums, so a merged style's evidence counts for its parent as it is.
UPDATE data.evidence SET subject_index = parent.subject_index
FROM entered.style_merges AS merges
JOIN style_subjects AS merged ON merged.style_id = merges.style_id
JOIN style_subjects AS parent ON parent.style_id = merges.merged_into
WHERE evidence.subject_index = merged.subject_index;

DELETE FROM data.subject_verdicts WHERE topic IN ('style', 'pool');
INSERT INTO data.subject_verdicts
FROM data.subjects_of(['style'], data.scope_of(NULL, NULL, NULL, NULL))
ORDER BY topic, style_id, subject;
