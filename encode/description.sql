-- name: garments
CREATE OR REPLACE TEMP MACRO body_part(category) AS CASE
    WHEN category IN ('top', 'outerwear', 'dress') THEN 'torso'
    WHEN category IN ('trousers', 'shorts', 'skirt') THEN 'legs'
    ELSE category
END;

WITH candidates AS (
    SELECT
        u.use_id, u.photo_id, u.source, u.product_id, u.position, u.design_id,
        g.turn, g.category AS detected_category, g.is_clear,
        t.category AS title_category,
        t.predicted_category,
        k.garment_key,
        -- Distance from the title's category: NULL if it cannot be the garment on sale.
        CASE
            WHEN t.category = 'none' THEN NULL
            WHEN t.category IS NULL OR g.category = t.category THEN 1
            WHEN body_part(t.category) = body_part(g.category) THEN 2
            WHEN count(*) OVER (PARTITION BY u.use_id) = 1 THEN 3
        END AS title_distance,
        g.confidence < CASE WHEN title_distance = 2 THEN 0.95 ELSE 0.8 END AS is_low_confidence
    FROM staging.data.photos AS u
    JOIN seen.garments AS g USING (photo_id)
    JOIN staging.data.garment_keys AS k USING (photo_id, turn)
    LEFT JOIN titles AS t USING (product_id)
),

corrected AS (
    SELECT
        candidates.*,
        c.is_excluded IS TRUE AS is_excluded,
        c.colour AS corrected_colour,
        c.style_id AS corrected_style_id,
        title_distance IS NOT NULL
        AND row_number() OVER (
            -- A predicted category chooses among the detected garments, but never corrects one.
            PARTITION BY use_id ORDER BY title_distance, detected_category != predicted_category, turn
        ) = 1 AS is_primary,
        CASE
            WHEN is_primary AND title_distance > 1 AND is_low_confidence THEN title_category
            ELSE detected_category
        END AS inferred_category,
        coalesce(c.category, inferred_category) AS category
    FROM candidates LEFT JOIN staging.entered.corrections AS c USING (garment_key)
)

SELECT
    use_id || '-' || turn AS garment_id,
    * EXCLUDE (title_category, predicted_category, title_distance, is_low_confidence, is_clear, position),
    category || '/' || row_number() OVER (PARTITION BY use_id, category ORDER BY turn) AS slot,
    -- A product counts by one garment; a photo without a listing, by all that are clearly visible.
    CASE
        WHEN product_id IS NULL THEN is_primary OR is_clear
        ELSE is_primary AND row_number() OVER (
            PARTITION BY product_id ORDER BY is_primary DESC, position, use_id
        ) = 1
    END AS is_countable,
    is_countable AND NOT is_excluded AS is_counted
FROM corrected;

-- name: create_attribute_tables
CREATE TABLE staging.data.vocabulary AS FROM vocabulary;
CREATE TABLE staging.data.attributes (
    garment_id VARCHAR, attribute VARCHAR, value VARCHAR, origin VARCHAR, confidence FLOAT
);
CREATE TABLE staging.data.attribute_heads (
    category VARCHAR, attribute VARCHAR, examples INTEGER,
    accuracy DOUBLE, baseline DOUBLE, has_skill BOOLEAN
);

-- name: attribute_inputs
WITH grouped AS (
    SELECT
        *,
        -- The garments that show one product in several photos share their evidence.
        dense_rank() OVER (
            PARTITION BY category
            ORDER BY coalesce(if(is_primary AND NOT is_excluded, product_id, NULL), garment_id)
        ) - 1 AS group_index
    FROM garments
)

SELECT
    p.garment_id,
    p.category,
    p.group_index,
    p.corrected_colour IS NOT NULL AS is_colour_corrected,
    coalesce(c.family_id, p.design_id) AS family_id,
    g.embedding,
    g.meanings AS kind_probabilities,
    g.palette[1].hex AS colour,
    s.embedding AS semantic_embedding,
    t.product_id AS titled_product_id
FROM grouped AS p
JOIN seen.garments AS g USING (photo_id, turn)
LEFT JOIN seen.semantic_embeddings AS s USING (photo_id, turn)
LEFT JOIN staging.data.listings AS c USING (product_id)
LEFT JOIN titles AS t
    ON t.product_id = p.product_id AND p.is_primary AND coalesce(t.category, p.category) = p.category;

-- name: insert_attributes
INSERT INTO staging.data.attributes
SELECT garment_id, attribute, value, origin, confidence
FROM new_values
WHERE NOT is_colour_corrected OR attribute NOT IN ('shade', 'wash');

-- name: insert_head
INSERT INTO staging.data.attribute_heads VALUES ($category, $attribute, $example_count, $accuracy, $baseline, $has_skill);
