-- Magazine and street photos: evidence of their own, which never adds to a shop's share.

-- The user's own photos count only if selected explicitly, or if there are no others.
CREATE MACRO data.looks(scope) AS TABLE
SELECT g.style_id, g.category, g.unit, coalesce(u.story_url, u.design_id) AS story, u.design_id, u.published_on
FROM data.counted(scope) AS g
JOIN data.photos AS u USING (use_id)
JOIN data.sources AS s ON s.source = g.source
WHERE g.product_id IS NULL
QUALIFY NOT s.is_own OR scope['sources'] IS NOT NULL OR bool_and(s.is_own) OVER ();

-- Compares the stories of the last quarter with those of the one before, or the halves of a shorter
-- period. A shoot counts once for each style, and a photo only in the story that first had it.
CREATE MACRO data.editorial_changes(scope) AS TABLE
SELECT
    *,
    stories_before / sum(stories_before) OVER categories AS share_before,
    stories_after / sum(stories_after) OVER categories AS share_after,
    -- The variance of the difference of two arcsine-transformed proportions.
    1 / sum(stories_before) OVER categories + 1 / sum(stories_after) OVER categories AS variance
FROM (
    SELECT
        style_id, category,
        count(DISTINCT story) FILTER (published_on <= last_day - period) AS stories_before,
        count(DISTINCT story) FILTER (published_on > last_day - period) AS stories_after,
        min(last_day - 2 * period) AS first_day,
        max(last_day) AS last_day
    FROM (
        SELECT
            *,
            max(published_on) OVER () AS last_day,
            least((max(published_on) OVER () - min(published_on) OVER ()) // 2, 91)::INTEGER AS period
        FROM data.looks(scope)
        QUALIFY rank() OVER (PARTITION BY design_id ORDER BY published_on, story) = 1
    )
    WHERE period >= 14 AND published_on >= last_day - 2 * period
    GROUP BY style_id, category
)
WINDOW categories AS (PARTITION BY category)
QUALIFY least(sum(stories_before) OVER categories, sum(stories_after) OVER categories) >= 10;

CREATE MACRO data.editorial_of(scope) AS TABLE
SELECT
    style_id, s.category, s.name, size,
    size / sum(size) OVER (PARTITION BY s.category) AS share,
    CASE
        WHEN count(z) OVER () = 0 THEN data.snapshot_status(size, s.category)
        WHEN data.q_value(p_value, scaled) <= 0.05 THEN CASE WHEN z > 0 THEN 'trending' ELSE 'lagging' END
        ELSE 'steady'
    END AS status,
    CASE WHEN count(z) OVER () = 0 THEN 'snapshot' ELSE 'history' END AS basis,
    round(share_before, 9) AS share_before,
    round(share_after, 9) AS share_after,
    round(z * abs(z), 6) AS strength,
    first_day,
    last_day,
    coalesce(
        printf(
            'In magazines, its share of the category went from %.1f%% (%d of the stories) to %.1f%% (%d), between %s and %s.',
            100 * share_before, stories_before, 100 * share_after, stories_after,
            strftime(first_day, '%-d %b'), strftime(last_day, '%-d %b %Y')
        ),
        'Too few dated stories show its category to measure a change.'
    ) AS reason
FROM (SELECT style_id, count(DISTINCT unit) AS size FROM data.looks(scope) GROUP BY style_id)
JOIN data.styles AS s USING (style_id)
LEFT JOIN (
    SELECT *, data.scaled(p_value) AS scaled
    FROM (
        SELECT
            *,
            -- Subtracting the variance is a continuity correction.
            sign(share_after - share_before) * greatest(
                2 * abs(asin(sqrt(share_after)) - asin(sqrt(share_before))) - variance, 0
            ) / sqrt(variance) AS z,
            data.tail(z * z) AS p_value
        FROM data.editorial_changes(scope)
    )
) USING (style_id);

CREATE VIEW editorial_styles AS FROM data.editorial_of(data.scope_of(NULL, NULL, NULL, NULL));
COMMENT ON VIEW editorial_styles IS
'One row per style in magazine and street photos. These add to no shop''s share.';
COMMENT ON COLUMN editorial_styles.size IS 'Garments in photos that have no listing.';
COMMENT ON COLUMN editorial_styles.share IS 'Of its category in those photos.';
COMMENT ON COLUMN editorial_styles.status IS
'With basis history, the change in its share of dated stories; with snapshot, most or least shown.';
