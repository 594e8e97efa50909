CREATE VIEW style_history AS
SELECT
    v.*,
    later.week AS checked_on,
    later.share / nullif(at_the_time.share, 0) - 1 AS share_change_since,
    CASE
        WHEN later.week IS NULL OR at_the_time.share IS NULL THEN 'too early to say'
        WHEN later.share > 1.1 * at_the_time.share THEN 'rose'
        WHEN later.share < 0.9 * at_the_time.share THEN 'fell'
        ELSE 'held'
    END AS outcome
FROM data.past_verdicts AS v
ASOF LEFT JOIN data.style_weeks AS at_the_time
    ON at_the_time.style_id = v.style_id AND at_the_time.week <= v.judged_on
ASOF LEFT JOIN data.style_weeks AS later
    ON later.style_id = v.style_id AND later.week >= v.judged_on + 50;
COMMENT ON VIEW style_history IS 'One row per style and day of a verdict, with how it turned out.';
COMMENT ON COLUMN style_history.outcome IS
'Whether its like-for-like share rose, fell or held (within a tenth) over the next eight weeks.';

CREATE TABLE data.clustering_scores AS FROM ledger.clustering_scores;
CREATE VIEW clustering_scores AS FROM data.clustering_scores;
COMMENT ON VIEW clustering_scores IS
'One row per category and clustering method, with its silhouette when styles were last refitted.';
