-- name: all_subjects
FROM data.subject_verdicts ORDER BY size DESC, topic, style_id, subject;

-- name: scoped_subjects
FROM subjects_in(
    from_sources := $sources, in_verticals := $verticals, for_department := $department, at_prices := $prices
)
ORDER BY size DESC, topic, style_id, subject;

-- name: editorial_styles
FROM data.subject_verdicts WHERE false
UNION ALL BY NAME
SELECT
    *,
    CASE WHEN basis = 'snapshot' OR status = 'steady' THEN 'too early to say'
        WHEN status = 'trending' THEN 'rising' ELSE 'fading' END AS stage,
    'editorial' AS topic, style_id::VARCHAR AS subject, 0 AS products, 'the category' AS share_of
FROM data.editorial_of(data.scope_of($sources, $verticals, $department, $prices))
ORDER BY size DESC, style_id;

-- name: examples
WITH designs AS (
    SELECT
        topic || ':' || subject AS key,
        arg_max(product_id, (is_current, c.style_id IS NOT NULL, product_index)) AS product_id,
        max((is_current, c.style_id IS NOT NULL, hash(product_id))) AS priority
    FROM data.subjects
    JOIN data.memberships USING (subject_index)
    JOIN data.products_in(data.scope_of($sources, $verticals, $department, $prices)) AS c USING (product_index)
    WHERE list_contains($keys::VARCHAR[], topic || ':' || subject)
    GROUP BY topic, subject, family
    QUALIFY row_number() OVER (PARTITION BY topic, subject ORDER BY priority DESC) <= $limit
)

SELECT key, p.product_id, p.name, p.category, g.photo_id, g.box
FROM designs
JOIN data.products AS p USING (product_id)
LEFT JOIN data.garments AS g ON g.product_id = p.product_id AND g.is_counted
ORDER BY key, priority DESC;

-- name: has_shop
SELECT data.has_shop(data.scope_of($sources, $verticals, $department, $prices));
