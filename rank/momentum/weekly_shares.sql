-- name: shops
SELECT
    source,
    list((day - DATE '1970-01-01')::INTEGER ORDER BY snapshot) AS days,
    list(series ORDER BY snapshot) AS series,
    any_value(panel_start) FILTER (is_recent) AS panel_start,
    any_value(panel_end) FILTER (is_recent) AS panel_end
FROM data.watched(data.scope_of($sources, $verticals, $department, $prices))
JOIN data.snapshots USING (source)
LEFT JOIN (FROM data.quarters WHERE weeks_ago = 0) USING (source)
WHERE sets_share AND source IN (SELECT source FROM data.quarters)
GROUP BY source
ORDER BY source;

-- name: subjects
SELECT subject_index, total_index, subject
FROM data.subjects
WHERE topic != 'total' AND coalesce(topic = $topic, true)
    AND ($subjects::VARCHAR[] IS NULL OR subject IN (SELECT unnest($subjects::VARCHAR[])))
ORDER BY subject_index;

-- name: count_changes
SELECT
    list_position($shops, source) - 1 AS shop, snapshot, subject_index, sum(change)::INTEGER AS change
FROM data.memberships
SEMI JOIN selection USING (subject_index)
JOIN data.products_in(data.scope_of($sources, $verticals, $department, $prices)) USING (product_index)
JOIN data.listing_changes USING (product_index)
WHERE data.is_original(data.scope_of($sources, $verticals, $department, $prices), list_contains($shops, source), copy_of)
GROUP BY source, snapshot, subject_index;
