-- name: shop_shares
WITH counts AS (
    SELECT
        source,
        m.subject_index = s.total_index AS is_total,
        count(*) FILTER (is_current) AS products,
        min(first_seen) AS first_listed
    FROM (FROM data.subjects WHERE topic = $topic AND subject = $subject) AS s
    JOIN data.memberships AS m ON m.subject_index IN (s.subject_index, s.total_index)
    JOIN data.products_in(data.scope_of($sources, $verticals, $department, $prices)) USING (product_index)
    GROUP BY source, is_total
)

SELECT
    source,
    own.products,
    own.products / greatest(total.products, 1) AS share,
    own.first_listed,
    own.first_listed <= (SELECT min(observed_on) FROM data.crawls AS c WHERE c.source = own.source)
        AS is_from_first_crawl
FROM (FROM counts WHERE NOT is_total) AS own
JOIN (FROM counts WHERE is_total) AS total USING (source)
ORDER BY own.first_listed, own.products DESC, source;

-- name: past_verdicts
SELECT
    style_id, last_day AS judged_on, name, status, stage, round(share_after, 9) AS share,
    printf('From %.1f%% to %.1f%% of %s', 100 * share_before, 100 * share_after, share_of) AS reason,
    round(share_before, 9) AS share_before, weeks_ago, topic || ':' || subject AS key
FROM data.verdicts_on(
    (SELECT [any_value(test_family)] FROM data.subjects WHERE topic = $topic),
    $lags::INTEGER[],
    data.scope_of($sources, $verticals, $department, $prices)
)
JOIN data.subjects USING (topic, subject)
WHERE topic = $topic
ORDER BY weeks_ago;
