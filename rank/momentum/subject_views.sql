-- The figures of every subject within any scope, and the public views that select from them.

CREATE MACRO data.snapshot_of(scope) AS TABLE
SELECT
    style_id,
    size,
    size / greatest(sum(size) OVER (PARTITION BY category), 1) AS share,
    CASE WHEN size = 0 AND was_stocked THEN 'lagging' ELSE data.snapshot_status(size, category) END AS status,
    rated,
    round(rating, 6) AS rating,
    round(popularity, 6) AS popularity,
    born_on
FROM data.styles
JOIN (
    SELECT
        style_id,
        count(DISTINCT unit) FILTER (is_current AND is_stocked) AS size,
        bool_or(is_stocked) AS was_stocked,
        count(popularity) FILTER (is_representative) AS rated,
        avg(rating) FILTER (is_representative AND popularity IS NOT NULL) AS rating,
        avg(popularity) FILTER (is_representative) AS popularity
    FROM (
        SELECT
            g.style_id, g.unit, g.is_current, r.rating, r.popularity,
            data.is_stocked(scope, g.product_id) AS is_stocked,
            g.is_current AND row_number() OVER (
                PARTITION BY g.style_id, g.is_current, r.family_id, r.popularity
            ) = 1 AS is_representative
        FROM data.counted(scope) AS g
        LEFT JOIN data.rated_ranking AS r USING (product_id)
    )
    GROUP BY style_id
) USING (style_id);

-- Stock events are those of the last quarter, including those of products since delisted.
CREATE MACRO data.counts_of(families, scope) AS TABLE
SELECT
    * EXCLUDE (test_family),
    size / greatest(max(size) FILTER (test_family = 'total') OVER (PARTITION BY total_index), 1) AS share
FROM (
    SELECT
        subject_index,
        test_family,
        total_index,
        count(*) FILTER (is_current) AS products,
        count(*) FILTER (is_current AND (copy_of IS NULL OR NOT data.has_source(scope, copy_of)))
            AS size,
        sum(COLUMNS(['sell_outs', 'restocks', 'markdowns']))::INTEGER
    FROM data.subjects
    JOIN data.memberships USING (subject_index)
    JOIN data.products_in(scope) USING (product_index)
    LEFT JOIN data.paces USING (product_id)
    WHERE test_family = 'total' OR list_contains(families, test_family)
    GROUP BY subject_index, test_family, total_index
);

CREATE MACRO data.subjects_of(families, scope) AS TABLE
SELECT
    s.style_id,
    coalesce(s.category, '') AS category,
    s.name,
    coalesce(snapshot.size, c.size, 0) AS size,
    coalesce(snapshot.share, c.share, 0) AS share,
    CASE
        WHEN data.has_history(scope) THEN coalesce(v.status, 'steady')
        WHEN s.test_family = 'category' THEN data.snapshot_status(c.size, s.topic)
        ELSE coalesce(snapshot.status, 'steady')
    END AS status,
    CASE WHEN data.has_history(scope) THEN 'history' ELSE 'snapshot' END AS basis,
    snapshot.rated, snapshot.rating, snapshot.popularity, snapshot.born_on,
    coalesce(v.stage, 'too early to say') AS stage,
    CASE WHEN v.stage IS NULL THEN 'No shop that is still read has shown it twice, 2 to 13 weeks apart.' ELSE concat(
        CASE
            WHEN v.stage = 'seasonal' THEN 'It rose and fell at the same times last year: '
            WHEN v.stage = 'peaking' THEN 'Its rise has stalled: '
            WHEN v.stage = 'staple' THEN 'No clear change: '
            WHEN v.stage = 'too early to say' THEN
                CASE WHEN abs(v.strength) >= 4 THEN 'A hint, but no verdict: ' ELSE 'Too little to go on: ' END
            WHEN v.is_pooled THEN
                printf('%s%s with its pool, "%s and look-alikes". Alone, ', upper(v.stage[1]), v.stage[2:], s.name)
            ELSE upper(v.stage[1]) || v.stage[2:] || ': '
        END,
        coalesce(nullif(concat_ws(
            ', and ',
            printf('its share of %s went from %.1f%% to %.1f%%', s.share_of, 100 * v.share_before, 100 * v.share_after),
            CASE WHEN share_z IS NULL AND abs(demand_z) < 1.5 THEN
                CASE WHEN size_weight > 0 THEN 'its demand kept its pace' ELSE 'its ratings kept their pace' END
            WHEN abs(demand_z) >= 1.5 THEN printf(
                '%s %s against its shops',
                CASE WHEN size_weight = 0 THEN 'new ratings per option'
                    WHEN rating_weight = 0 THEN 'the rate at which its sizes sell out'
                    ELSE 'demand per option' END,
                CASE WHEN v.demand_change >= ln(3) THEN printf('rose %.0f-fold', exp(v.demand_change))
                    WHEN v.demand_change > 0 THEN printf('rose %.0f%%', 100 * (exp(v.demand_change) - 1))
                    ELSE printf('fell %.0f%%', 100 * (1 - exp(v.demand_change))) END
            ) END,
            CASE WHEN abs(shelf_z) >= 2 THEN printf(
                'it did %s on the shelf (full-price sell-outs %d, restocks %d, markdowns %d)',
                CASE WHEN shelf_z > 0 THEN 'better' ELSE 'worse' END, c.sell_outs, c.restocks, c.markdowns
            ) END
        ), ''), 'no two complete crawls can be compared'),
        printf(', over %.0f product%s', v.products, CASE WHEN v.products > 1 THEN 's' ELSE '' END),
        printf(' in %d shop%s', v.shops, CASE WHEN v.shops > 1 THEN 's' ELSE '' END),
        strftime(v.first_day, ' from %-d %b'),
        strftime(v.last_day, ' to %-d %b %Y'),
        CASE
            WHEN v.status != 'steady' AND NOT v.can_tell_season
                THEN '; under two years of history cannot tell a trend from a season'
        END,
        '.'
    ) END AS reason,
    round(exp(change) - 1, 6) AS momentum,
    round(exp(change - 1.96 * error) - 1, 6) AS momentum_low,
    round(exp(change + 1.96 * error) - 1, 6) AS momentum_high,
    round(v.share_before, 9) AS share_before,
    round(v.share_after, 9) AS share_after,
    round(exp(v.demand_change) - 1, 6) AS demand_change,
    round(gained / nullif(rated_days, 0), 6) AS ratings_per_day,
    c.sell_outs, c.restocks, c.markdowns,
    round(v.strength, 6) AS strength,
    round(v.q_value, 9) AS q_value,
    v.products::INTEGER AS products_tested,
    v.is_pooled, v.shops, v.shop_names, v.first_day, v.last_day, v.can_tell_season,
    s.topic, s.subject, coalesce(c.products, 0) AS products, s.share_of
FROM data.subjects AS s
LEFT JOIN data.snapshot_of(scope) AS snapshot ON snapshot.style_id = s.style_id
LEFT JOIN data.counts_of(families, scope) AS c ON c.subject_index = s.subject_index
LEFT JOIN data.verdicts_on(families, [0], scope) AS v ON v.subject_index = s.subject_index
WHERE list_contains(families, s.test_family)
    AND (s.topic = 'tracker' OR coalesce(snapshot.size, c.size) IS NOT NULL);

CREATE MACRO subjects_in(
    from_sources := NULL, in_verticals := NULL, for_department := NULL, at_prices := NULL
) AS TABLE
FROM data.subjects_of(
    ['style', 'category', 'trait', 'tracker'], data.scope_of(from_sources, in_verticals, for_department, at_prices)
);
COMMENT ON MACRO TABLE subjects_in IS 'The view subjects, within any scope.';

CREATE TABLE data.subject_verdicts AS FROM subjects_in() ORDER BY topic, style_id, subject;
CREATE VIEW subjects AS FROM data.subject_verdicts;
COMMENT ON VIEW subjects IS
'One row per set of products that is followed over time, with the columns of styles.';
COMMENT ON COLUMN subjects.topic IS
'style; pool (a small style with its look-alikes); category; kind; attribute (a value across categories); trait (a value or combination within one); or tracker.';
COMMENT ON COLUMN subjects.subject IS 'Its id within the topic, the same in every run.';
COMMENT ON COLUMN subjects.products IS 'Its products that are not delisted.';
COMMENT ON COLUMN subjects.share_of IS 'What share_before and share_after are fractions of.';

CREATE MACRO styles_in(
    from_sources := NULL, in_verticals := NULL, for_department := NULL, at_prices := NULL
) AS TABLE
SELECT * EXCLUDE (topic, subject, products, share_of)
FROM data.subjects_of(['style'], data.scope_of(from_sources, in_verticals, for_department, at_prices))
WHERE topic = 'style';
COMMENT ON MACRO TABLE styles_in IS 'The view styles, within any scope.';

CREATE VIEW styles AS
SELECT * EXCLUDE (topic, subject, products, share_of) FROM data.subject_verdicts WHERE topic = 'style';
COMMENT ON VIEW styles IS 'One row per style, over all sources. styles_in gives other scopes.';
COMMENT ON COLUMN styles.size IS
'Current products; a photo on several sites counts once. Magazine photos count only where there is no shop.';
COMMENT ON COLUMN styles.share IS 'Of its category.';
COMMENT ON COLUMN styles.status IS
'With basis snapshot, trending means most stocked and lagging least: no sign of demand or change.';
COMMENT ON COLUMN styles.rated IS 'How many rated designs are behind rating and popularity.';
COMMENT ON COLUMN styles.stage IS
'emerging, rising, peaking, fading, staple, seasonal or too early to say.';
COMMENT ON COLUMN styles.momentum IS
'The change over up to 13 weeks in share times demand per option: 1 is a doubling, -0.5 a halving.';
COMMENT ON COLUMN styles.momentum_low IS 'The lower end of its 95% interval.';
COMMENT ON COLUMN styles.sell_outs IS 'At full price in the last 13 weeks, including products since delisted.';
COMMENT ON COLUMN styles.q_value IS 'The share of false alarms among verdicts at least this strong.';
COMMENT ON COLUMN styles.is_pooled IS
'Its verdict rests on its pool of look-alikes, a row of subjects. Its figures are still its own.';

CREATE VIEW trackers AS
SELECT
    subject::INTEGER AS tracker_id,
    * EXCLUDE (style_id, category, rated, rating, popularity, born_on, is_pooled, topic, subject)
FROM data.subject_verdicts
WHERE topic = 'tracker';
COMMENT ON VIEW trackers IS 'One row per tracker, with the momentum columns of styles.';
COMMENT ON COLUMN trackers.share IS 'Of the range.';

CREATE MACRO traits_in(
    from_sources := NULL, in_verticals := NULL, for_department := NULL, at_prices := NULL
) AS TABLE
SELECT
    t.category, t.attribute, t.value, t.name, status, stage, momentum, momentum_low, momentum_high,
    share_before, share_after, demand_change, ratings_per_day, sell_outs, restocks, markdowns, strength,
    q_value, products_tested, is_pooled, shops, shop_names, first_day, last_day, can_tell_season, reason,
    t.trait_id
FROM data.traits AS t
JOIN data.subjects_of(['trait'], data.scope_of(from_sources, in_verticals, for_department, at_prices)) USING (subject)
WHERE shops IS NOT NULL;
COMMENT ON MACRO TABLE traits_in IS 'The view trait_momentum, within any scope.';

CREATE VIEW trait_momentum AS
SELECT
    t.category, t.attribute, t.value, t.name, status, stage, momentum, momentum_low, momentum_high,
    share_before, share_after, demand_change, ratings_per_day, sell_outs, restocks, markdowns, strength,
    q_value, products_tested, is_pooled, shops, shop_names, first_day, last_day, can_tell_season, reason,
    t.trait_id
FROM data.traits AS t JOIN data.subject_verdicts USING (subject)
WHERE topic = 'trait' AND shops IS NOT NULL;
COMMENT ON VIEW trait_momentum IS
'One row per colour, attribute value or combination in a category that has a history.';

CREATE VIEW combinations AS
SELECT
    t.category, t.name, t.designs, t.stars_above_parts, t.is_better_rated,
    coalesce(m.status, 'steady') AS status,
    m.momentum, m.momentum_low, m.momentum_high, m.reason,
    t.trait_id
FROM data.traits AS t LEFT JOIN trait_momentum AS m USING (trait_id)
WHERE t.attribute = 'combination';
COMMENT ON VIEW combinations IS 'One row per frequent combination of attributes, by FP-growth.';
COMMENT ON COLUMN combinations.stars_above_parts IS
'Against the best of the sets that lack one of its attributes.';

CREATE VIEW subject_weeks AS
SELECT topic, subject, name, week, share, products FROM data.subjects JOIN data.weeks USING (subject_index);
COMMENT ON VIEW subject_weeks IS 'One row per subject and week: its like-for-like share.';

CREATE TABLE data.style_weeks AS
SELECT style_id, week, share, products FROM data.subjects JOIN data.weeks USING (subject_index)
WHERE topic = 'style'
ORDER BY style_id, week;
CREATE VIEW style_weeks AS FROM data.style_weeks;
COMMENT ON VIEW style_weeks IS 'One row per style and week: its like-for-like share of the range.';

CREATE VIEW trait_weeks AS
SELECT t.category, t.attribute, t.value, t.name, w.week, w.share, w.products, t.trait_id
FROM subject_weeks AS w JOIN data.traits AS t ON w.topic = 'trait' AND w.subject = t.subject;
COMMENT ON VIEW trait_weeks IS 'The same for colours, attributes and combinations, of their category.';

CREATE VIEW tracker_weeks AS
SELECT subject::INTEGER AS tracker_id, name, week, share, products FROM subject_weeks WHERE topic = 'tracker';
COMMENT ON VIEW tracker_weeks IS 'One row per tracker and week: its like-for-like share of the range.';
