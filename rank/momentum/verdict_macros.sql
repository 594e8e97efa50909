-- Sums `data.evidence` over any scope, tests it, and classifies each subject.
-- `families` selects values of `data.subjects.test_family`, and `lags` values of `weeks_ago`.

-- Conservative two-sided p-values. `strength` is the signed sum of 1 to 3 squared z-scores.
CREATE MACRO data.tail(strength) AS
exp(-strength / 2) * sqrt(2 / pi()) * 2 / (sqrt(strength) + sqrt(strength + 8 / pi()));
CREATE MACRO data.chance(strength, scores) AS (CASE scores
    WHEN 1 THEN data.tail(strength)
    WHEN 2 THEN data.tail(strength) + exp(-strength / 2) / 2
    WHEN 3 THEN data.tail(strength) + exp(-strength / 2) * (0.75 + sqrt(strength / pi() / 8))
END);

CREATE MACRO data.evidence_by_source(families, lags, scope) AS TABLE
SELECT
    subject_index, weeks_ago, source,
    min(first_day) AS first_day,
    max(last_day) AS last_day,
    sum(COLUMNS('before|after') * is_original::INTEGER),
    sum(COLUMNS('^(products|rat|shelf|size|gained)'))
FROM (
    SELECT *, data.is_original(scope, sets_share, copy_of) AS is_original
    FROM data.evidence JOIN data.watched_lately(scope) USING (source)
    WHERE (weeks_ago % 13 = 0 OR list_contains(lags, weeks_ago))
        AND list_contains(families, test_family)
        AND data.is_in_scope(scope, source, category, kind, department, price_band)
)
GROUP BY subject_index, weeks_ago, source;

-- A share is the mean of the shops' shares, with weights that are equal at both ends.
CREATE MACRO data.evidence_by_quarter(families, lags, scope) AS TABLE
SELECT
    subject_index, topic, subject, test_family, total_index, weeks_ago,
    count(*) AS shops,
    string_agg(source, ', ' ORDER BY source) AS shop_names,
    min(first_day) AS first_day,
    max(last_day) AS last_day,
    sum(weight * before / all_before) / max(market) AS share_before,
    sum(weight * after / all_after) / max(market) AS share_after,
    0.5 / max(market) AS pseudocount,
    -- Less the members that only a change in the fraction of products with a photo revealed or hid.
    ln(
        (sum(after - photos_after * greatest(1 - 1 / photo_growth, 0)) + 0.5)
        / (sum(before - photos_before * greatest(1 - photo_growth, 0)) + 0.5)
    ) AS own_growth,
    ln((sum(after) + 0.5) / (sum(before) + 0.5)) AS observed_growth,
    sum(weight * weight * ((1 - 2 * share) * turnover + share * share * all_turnover))
    / max(market) ^ 2 AS share_variance,
    sum(COLUMNS('^(products|rat|shelf|size|gained)'))
FROM (
    SELECT
        own.*, s.topic, s.subject, s.test_family, whole.* EXCLUDE (weeks_ago, source),
        (before + after) / (all_before + all_after) AS share,
        after_squared / all_after ^ 2 - 2 * before_after / all_before / all_after
        + before_squared / all_before ^ 2 AS turnover
    FROM data.evidence_by_source(families, lags, scope) AS own
    JOIN data.subjects AS s USING (subject_index)
    JOIN (
        SELECT
            subject_index AS total_index, weeks_ago, source,
            nullif(before, 0) AS all_before,
            nullif(after, 0) AS all_after,
            (all_before + all_after) / 2 AS weight,
            sum((nullif(before, 0) + nullif(after, 0)) / 2) OVER (PARTITION BY weeks_ago, subject_index)
                AS market,
            (photos_after + 0.5) / (after + 0.5) / (photos_before + 0.5) * (before + 0.5) AS photo_growth,
            after_squared / all_after ^ 2 - 2 * before_after / all_before / all_after
            + before_squared / all_before ^ 2 AS all_turnover
        FROM data.evidence_by_source(['total'], lags, scope)
    ) AS whole USING (total_index, weeks_ago, source)
)
GROUP BY subject_index, topic, subject, test_family, total_index, weeks_ago;

-- The log change in demand from new ratings and from sizes selling out, each with the inverse of
-- its variance as weight. An `own_` slope is not adjusted for changes in the whole shop.
CREATE MACRO data.demand_slopes(families, lags, scope) AS TABLE
SELECT
    *,
    coalesce(rating_score / nullif(rating_information, 0), 0) AS rating_slope,
    coalesce(rating_own_score / nullif(rating_information, 0), 0) AS own_rating_slope,
    CASE WHEN rated >= 4 THEN rating_information ^ 2 / greatest(
        rating_variance,
        rated / (rated - 1) * (
            rating_score_squared - 2 * rating_slope * rating_score_information
            + rating_slope ^ 2 * rating_information_squared
        )
    ) ELSE 0 END AS rating_weight,
    coalesce((size_excess_time - mean_time * size_excess) / size_information, 0) AS size_slope,
    coalesce(
        (size_excess_time + size_expected_time - size_events * size_exposure_time / size_exposure) / size_information,
        0
    ) AS own_size_slope,
    coalesce(size_information ^ 2 / greatest(
        size_information,
        size_excess_time_squared - 2 * mean_time * size_excess_cross + mean_time ^ 2 * size_excess_squared
    ), 0) AS size_weight
FROM (
    SELECT
        *,
        size_excess + size_expected AS size_events,
        size_expected_time / nullif(size_expected, 0) AS mean_time,
        size_expected_time_squared / nullif(size_expected, 0) - mean_time ^ 2 AS time_variance,
        CASE WHEN size_events >= 8 AND time_variance > 0.01 THEN size_events * time_variance END AS size_information
    FROM data.evidence_by_quarter(families, lags, scope)
);

-- Changes are logarithms. A score counts only if the subject itself moved, not just its rivals.
CREATE MACRO data.scores_by_quarter(families, lags, scope) AS TABLE
SELECT
    *,
    coalesce(share_z * abs(share_z), 0) + coalesce(demand_z * abs(demand_z), 0)
    + coalesce(shelf_z * abs(shelf_z), 0) AS strength,
    coalesce(share_change + demand_change, share_change, demand_change) AS change,
    sqrt(coalesce(share_error ^ 2 + demand_error ^ 2, share_error ^ 2, demand_error ^ 2)) AS error
FROM (
    SELECT
        *,
        (share_after - share_before) / share_deviation
        * least(greatest(own_growth / nullif(observed_growth, 0), 0), 1)
        * (sign(share_change) * own_growth >= 0.1)::INTEGER AS share_z,
        share_deviation / ((share_before + share_after) / 2 + pseudocount) AS share_error,
        demand_change / demand_error
        * (sign(demand_change) * own_demand_change >= 0.1)::INTEGER AS demand_z,
        shelf_score / sqrt(nullif(greatest(shelf_score_squared, shelf_variance), 0)) AS shelf_z
    FROM (
        SELECT
            *,
            ln((share_after + pseudocount) / (share_before + pseudocount)) AS share_change,
            sqrt(greatest(share_variance, 0) + pseudocount ^ 2) AS share_deviation,
            (rating_weight * rating_slope + size_weight * size_slope) / nullif(rating_weight + size_weight, 0)
                AS demand_change,
            (rating_weight * own_rating_slope + size_weight * own_size_slope) / nullif(rating_weight + size_weight, 0)
                AS own_demand_change,
            1 / sqrt(nullif(rating_weight + size_weight, 0)) AS demand_error
        FROM data.demand_slopes(families, lags, scope)
    )
);

-- Adds the seasonality and the earlier strength. They come from consecutive quarters, whose
-- `weeks_ago` is a multiple of 13, so each window of 13 weeks below contains one of them.
CREATE MACRO data.scores_in_context(families, lags, scope) AS TABLE
SELECT
    *,
    data.chance(abs(strength), list_count([share_z, demand_z, shelf_z])) AS p_value
FROM (
    SELECT
        *,
        bool_or(weeks_ago = 91 AND last_day - first_day >= 63) OVER (PARTITION BY total_index) AS can_tell_season,
        coalesce(max(seasonal_strength) OVER subjects >= 9 AND min(seasonal_strength) OVER subjects <= -9, false)
            AS is_seasonal,
        ln((share_after + pseudocount) / (share_last_year + pseudocount)) AS year_on_year
    FROM (
        SELECT
            *,
            max(strength) FILTER (weeks_ago % 13 = 0) OVER previous_quarter AS earlier_strength,
            max(share_after) OVER previous_year AS share_last_year,
            -- As strong as the weaker of the two years, if both have the same sign.
            list_median([strength, coalesce(max(strength) OVER previous_year, 0), 0])
            * (abs(change) >= 0.5 AND weeks_ago % 13 = 0)::INTEGER AS seasonal_strength
        FROM data.scores_by_quarter(families, lags, scope)
        WINDOW
            previous_quarter AS (
                PARTITION BY subject_index ORDER BY weeks_ago RANGE BETWEEN 7 FOLLOWING AND 19 FOLLOWING
            ),
            previous_year AS (
                PARTITION BY subject_index ORDER BY weeks_ago RANGE BETWEEN 46 FOLLOWING AND 58 FOLLOWING
            )
    )
    WINDOW subjects AS (PARTITION BY subject_index)
)
WHERE list_contains(lags, weeks_ago);

-- `own_direction` is 1 or -1 for a significant and large change, and otherwise 0. The false
-- discovery rate is controlled within each test family (Benjamini-Hochberg). The few attributes
-- across categories are corrected apart from the traits, which are ten times as many.
CREATE MACRO data.tests_of(families, lags, scope) AS TABLE
SELECT
    *,
    sign(strength) * coalesce(
        q_value <= CASE test_family WHEN 'style' THEN 0.04 WHEN 'tracker' THEN 0.04 ELSE 0.01 END
        -- In a large subject a trivial difference is significant, so the effect per product counts.
        AND (sign(strength) * shelf_z >= greatest(3, 0.5 * sqrt(products)) OR (
            (
                (sign(strength) * share_change >= 0.18 AND sign(strength) * share_z >= 1.5)
                OR (sign(strength) * demand_change >= 0.18 AND sign(strength) * demand_z >= 1.5)
            )
            -- With many true changes the FDR threshold is lenient, so the interval must exclude 0.
            AND sign(strength) * change >= CASE WHEN abs(strength) >= 20 THEN 0.18 ELSE 1.96 * error END
        )),
        false
    )::INTEGER AS own_direction
FROM (
    SELECT
        *,
        CASE WHEN p_value IS NOT NULL THEN least(
            min(scaled) OVER (PARTITION BY test_family, topic = 'attribute', weeks_ago ORDER BY p_value DESC), 1
        ) END AS q_value
    FROM (
        SELECT *, p_value * count(p_value) OVER tests / count(p_value) OVER (tests ORDER BY p_value) AS scaled
        FROM data.scores_in_context(families, lags, scope)
        WINDOW tests AS (PARTITION BY test_family, topic = 'attribute', weeks_ago)
    )
);

-- A style with no verdict of its own takes its pool's, if its own change agrees with it.
CREATE MACRO data.verdicts_on(families, lags, scope) AS TABLE
SELECT
    *,
    CASE
        WHEN direction = 0 OR is_only_seasonal THEN 'steady'
        WHEN direction > 0 THEN 'trending'
        ELSE 'lagging'
    END AS status,
    CASE
        WHEN is_only_seasonal THEN 'seasonal'
        WHEN direction < 0 THEN 'fading'
        WHEN direction > 0 AND share_before < least(share_after / 2, 0.02) THEN 'emerging'
        WHEN direction > 0 THEN 'rising'
        WHEN (earlier_strength >= 18 AND strength < 4) OR (share_z >= 3 AND demand_z <= -2)
            THEN 'peaking'
        WHEN last_day - first_day >= 56 AND abs(strength) < 4 AND products >= 8
            AND coalesce(share_error, demand_error) < 0.35 THEN 'staple'
        ELSE 'too early to say'
    END AS stage
FROM (
    SELECT
        *,
        coalesce(own_direction = 0 AND pool_direction * change >= 0.18, false) AS is_pooled,
        CASE WHEN is_pooled THEN pool_direction ELSE own_direction END AS direction,
        can_tell_season AND (is_seasonal OR (is_pooled AND is_pool_seasonal))
        AND NOT coalesce(direction * year_on_year >= 0.4, false) AS is_only_seasonal
    FROM (
        SELECT
            *,
            max(own_direction) FILTER (topic = 'pool') OVER pools AS pool_direction,
            bool_or(is_seasonal) OVER pools AS is_pool_seasonal
        FROM data.tests_of(families, lags, scope)
        WINDOW pools AS (PARTITION BY test_family, subject, weeks_ago)
    )
);
