-- name: index_products
-- A cell is the smallest set of products that a scope can select.
CREATE TABLE data.product_cells AS
WITH listed AS (
    SELECT
        p.product_id, p.source, p.first_seen, p.department, p.category, p.kind, prices.price_band,
        p.presence != 'delisted' AS is_current,
        dense_rank() OVER (ORDER BY p.family_id)::INTEGER AS family,
        g.style_id,
        coalesce(u.design_id, p.product_id) AS design_id,
        row_number() OVER (
            PARTITION BY p.source, coalesce(u.design_id, p.product_id), p.category
            ORDER BY p.first_seen, p.product_id
        ) AS duplicate_index
    FROM data.products AS p
    JOIN data.prices AS prices USING (product_id)
    LEFT JOIN data.garments AS g ON g.product_id = p.product_id AND g.is_counted
    LEFT JOIN data.photos AS u USING (use_id)
),

indexed AS (
    SELECT
        * EXCLUDE (design_id, duplicate_index),
        (row_number() OVER (ORDER BY source, first_seen, product_id) - 1)::INTEGER AS product_index,
        -- A photo that another shop listed first adds to no share beside that shop.
        nullif(
            first_value(source) OVER (PARTITION BY design_id, category, duplicate_index ORDER BY first_seen, source),
            source
        ) AS copy_of
    FROM listed
)

SELECT *, dense_rank() OVER (ORDER BY source, copy_of, department, category, kind, price_band)::INTEGER AS cell
FROM indexed
ORDER BY product_index;

CREATE TABLE data.pools (style_id INTEGER, neighbour_id INTEGER);

-- name: style_embeddings
SELECT style_id, embedding FROM data.garments
WHERE category = $category AND is_counted AND product_id IS NOT NULL
ORDER BY garment_id;

-- name: styled_categories
SELECT DISTINCT category FROM data.product_cells WHERE style_id IS NOT NULL ORDER BY ALL;

-- name: store_pools
INSERT INTO data.pools FROM new_pools;

-- name: store_subjects
CREATE TEMP MACRO capitalise(text) AS upper(text[1]) || text[2:];
CREATE TEMP MACRO pluralise(category) AS CASE
    WHEN regexp_matches(category, '(ss|ch)$') THEN category || 'es'
    WHEN regexp_matches(category, '(s|wear|ery)$') THEN category
    ELSE regexp_replace(regexp_replace(category, 'y$', 'ie'), 'f$', 've') || 's'
END;

-- The values that are also followed across categories, where more than one has them.
CREATE TEMP TABLE shared_values AS
SELECT attribute || ':' || value AS subject, value, list(trait_id) AS trait_ids
FROM data.traits
WHERE attribute IN ('colour', 'shade', 'pattern', 'print', 'fabric', 'details')
GROUP BY attribute, value
HAVING count(*) > 1;

-- Every share is a fraction of a subject of the topic `total`. It holds only products that could
-- be members, so that a product without a photo dilutes no style. The false discovery rate is
-- controlled within each `test_family`.
CREATE TABLE data.subjects AS
WITH kinds AS (
    SELECT kind, mode(category ORDER BY category) AS category
    FROM data.product_cells
    WHERE kind IS NOT NULL
    GROUP BY kind
),

labels AS (
    SELECT trait_id, attribute, coalesce(nullif(v.label, ''), t.name) AS label
    FROM data.traits AS t LEFT JOIN data.vocabulary AS v USING (attribute, value)
),

trait_names AS (
    SELECT
        t.subject,
        t.category,
        string_agg(l.label, ' ' ORDER BY l.trait_id)
        || if(bool_or(l.attribute = 'kind'), '', ' ' || pluralise(t.category)) AS name
    FROM (SELECT *, unnest(items) AS item FROM data.traits) AS t
    JOIN labels AS l ON l.trait_id = t.item
    GROUP BY t.subject, t.category
),

definitions (topic, subject, name, category, style_id, total, test_family) AS (
    SELECT 'style', style_id::VARCHAR, name, category, style_id, 'styled', 'style' FROM data.styles
    UNION ALL
    SELECT 'pool', style_id::VARCHAR, name || ' and look-alikes', category, NULL, 'styled', 'style'
    FROM data.styles SEMI JOIN data.pools USING (style_id)
    UNION ALL
    SELECT DISTINCT 'category', category, capitalise(pluralise(category)), category, NULL, 'range', 'category'
    FROM data.product_cells
    WHERE category IS NOT NULL
    UNION ALL
    SELECT 'kind', kind, capitalise(coalesce(label, kind)), category, NULL, 'range', 'category'
    FROM kinds LEFT JOIN data.vocabulary ON attribute = 'kind' AND value = kind
    UNION ALL
    SELECT 'attribute', subject, capitalise(value), NULL, NULL, 'range', 'trait' FROM shared_values
    UNION ALL
    SELECT 'trait', subject, capitalise(name), category, NULL, category, 'trait' FROM trait_names
    UNION ALL
    SELECT
        'tracker', tracker_id::VARCHAR, name, NULL, NULL,
        if(tracker_id IN (
            SELECT tracker_id FROM data.tracker_products JOIN data.product_cells USING (product_id)
            WHERE category IS NULL
        ), 'all', 'range'),
        'tracker'
    FROM entered.trackers
    UNION ALL
    FROM (VALUES
        ('total', 'all', 'all products', NULL, NULL, 'all', 'total'),
        ('total', 'range', 'the range', NULL, NULL, 'range', 'total'),
        ('total', 'styled', 'the range', NULL, NULL, 'styled', 'total')
    )
    UNION ALL
    SELECT DISTINCT 'total', category, 'the category', category, NULL, category, 'total'
    FROM data.product_cells
    WHERE category IS NOT NULL
),

indexed AS (
    SELECT *, (row_number() OVER (ORDER BY test_family, topic, subject) - 1)::INTEGER AS subject_index
    FROM definitions
)

SELECT s.* EXCLUDE (total), t.subject_index AS total_index, t.name AS share_of
FROM indexed AS s JOIN indexed AS t ON t.topic = 'total' AND t.subject = s.total
ORDER BY s.subject_index;

CREATE TABLE data.memberships AS
WITH members (topic, subject, product_index) AS (
    SELECT
        unnest(['style', 'pool', 'category', 'kind', 'total', 'total', 'total', 'total']),
        unnest([
            style_id::VARCHAR, style_id::VARCHAR, category, kind, category, 'all',
            CASE WHEN category IS NOT NULL THEN 'range' END,
            CASE WHEN style_id IS NOT NULL THEN 'styled' END
        ]),
        product_index
    FROM data.product_cells
    UNION ALL
    SELECT 'pool', p.style_id::VARCHAR, product_index
    FROM data.pools AS p JOIN data.product_cells AS c ON c.style_id = p.neighbour_id
    UNION ALL
    SELECT 'attribute', subject, product_index
    FROM (SELECT subject, unnest(trait_ids) AS trait_id FROM shared_values) JOIN trait_products USING (trait_id)
    UNION ALL
    SELECT 'trait', subject, product_index FROM data.traits JOIN trait_products USING (trait_id)
    UNION ALL
    SELECT 'tracker', tracker_id::VARCHAR, product_index
    FROM data.tracker_products JOIN data.product_cells USING (product_id)
)

SELECT subject_index, product_index FROM members JOIN data.subjects USING (topic, subject)
ORDER BY ALL;

CREATE VIEW data.subject_products AS
SELECT s.topic, s.subject, c.product_id
FROM data.subjects AS s
JOIN data.memberships AS m USING (subject_index)
JOIN data.product_cells AS c USING (product_index)
WHERE s.topic != 'total';

CREATE VIEW data.trait_members AS
SELECT t.trait_id, m.product_id
FROM data.traits AS t JOIN data.subject_products AS m ON m.topic = 'trait' AND m.subject = t.subject;
