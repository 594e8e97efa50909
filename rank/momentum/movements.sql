-- name: overlaps
-- Over the whole history, since a fading subject may have few products left.
WITH selected AS (
    SELECT subject_index, topic || ':' || subject AS key FROM data.subjects WHERE list_contains($keys, key)
),

members AS MATERIALIZED (
    FROM data.memberships
    SEMI JOIN selected USING (subject_index)
    SEMI JOIN data.products_in(data.scope_of($sources, $verticals, $department, $prices)) USING (product_index)
),

pairs AS (
    SELECT a.subject_index, b.subject_index AS other_index, count(*) AS products
    FROM members AS a JOIN members AS b USING (product_index)
    GROUP BY ALL
)

SELECT own.key, map(list(other.key), list(products))
FROM pairs
JOIN selected AS own USING (subject_index)
JOIN selected AS other ON other.subject_index = other_index
GROUP BY own.key;
