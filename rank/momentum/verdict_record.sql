-- name: lags
SELECT DISTINCT weeks_ago FROM data.quarters WHERE weeks_ago >= $outcome_weeks ORDER BY ALL;

-- name: outcome_counts
-- Pools and traits are left out, since they count the products of other subjects again.
SELECT
    count(*) FILTER (movement > margin) AS continued_count,
    count(*) FILTER (abs(movement) <= margin) AS held_count,
    count(*) FILTER (movement < -margin) AS reversed_count
FROM (
    SELECT direction * (later.share - at_verdict.share) AS movement, $tolerance * at_verdict.share AS margin
    FROM data.verdicts_on(
        ['style', 'category', 'trait', 'tracker'], $lags::INTEGER[], data.scope_of(NULL, NULL, NULL, NULL)
    ) AS v
    JOIN data.weeks AS at_verdict
        ON at_verdict.subject_index = v.subject_index AND at_verdict.week = date_trunc('week', last_day)
    JOIN data.weeks AS later
        ON later.subject_index = v.subject_index AND later.week = at_verdict.week + 7 * $outcome_weeks
    WHERE status != 'steady' AND topic NOT IN ('pool', 'trait')
);
