-- name: range_gaps
-- Direct standardisation: the user's options in each category and price band are distributed like
-- the rivals' in that band. Options whose band is unknown or has no rival use the stratum 'any'.
WITH products AS (
    SELECT
        is_own,
        price_band,
        if($topic = 'style', styles.category, p.category) AS category,
        if($topic = 'style', style_id::VARCHAR, kind) AS subject,
        if($topic = 'style', styles.name, kind) AS name
    FROM data.offered(data.scope_of($sources, $verticals, $department, $prices)) AS p
    SEMI JOIN data.comparable_products USING (product_id)
    LEFT JOIN data.styles AS styles USING (style_id)
    WHERE subject IS NOT NULL
),

rival_counts AS (
    SELECT category, stratum, subject, count(*) AS rival_options
    FROM (SELECT *, unnest(['any', price_band]) AS stratum FROM products WHERE NOT is_own)
    WHERE stratum IS NOT NULL
    GROUP BY ALL
),

own_counts AS (
    SELECT p.category, coalesce(stratum, 'any') AS stratum, subject, count(*) AS own_options
    FROM products AS p
    LEFT JOIN (SELECT DISTINCT category, stratum FROM rival_counts) AS stocked
        ON stocked.category = p.category AND stratum = price_band
    WHERE is_own
    GROUP BY ALL
),

strata AS (
    SELECT
        category,
        subject,
        stratum,
        coalesce(own_options, 0) AS own_options,
        coalesce(rival_options, 0) AS rival_options,
        coalesce(rival_counts.rival_options, 0) / sum(rival_counts.rival_options) OVER peers
        * sum(own_counts.own_options) OVER peers AS expected_options
    FROM own_counts FULL JOIN rival_counts USING (category, stratum, subject)
    WINDOW peers AS (PARTITION BY category, stratum)
),

counts AS (
    SELECT category, subject, stratum AS price_band, own_options, rival_options, expected_options
    FROM strata
    WHERE stratum != 'any' AND expected_options IS NOT NULL
    UNION ALL
    SELECT
        category,
        subject,
        'all',
        sum(own_options)::BIGINT,
        coalesce(max(rival_options) FILTER (stratum = 'any'), 0),
        sum(expected_options)
    FROM strata
    GROUP BY category, subject
    HAVING count(expected_options) > 0
),

-- A gap is cancelled by an opposite surplus in the similar styles of its pool.
pool_surpluses AS (
    SELECT
        style_id::VARCHAR AS subject, price_band, sum(own_options - expected_options) AS pool_surplus
    FROM counts JOIN data.pools ON $topic = 'style' AND neighbour_id::VARCHAR = counts.subject
    GROUP BY ALL
)

SELECT
    CASE WHEN $topic = 'style' THEN try_cast(subject AS INTEGER) END AS style_id,
    category,
    price_band,
    own_options,
    rival_options,
    round(expected_options, 6) AS expected_options,
    CASE
        WHEN pool_surplus / nullif(own_options - counts.expected_options, 0) < -0.5 THEN 'in line'
        WHEN trend = 'trending' AND own_options = 0 AND counts.expected_options >= 0.5 THEN 'gap'
        WHEN abs(own_options - counts.expected_options)
            < greatest(2, 1.5 * sqrt(greatest(own_options, counts.expected_options))) THEN 'in line'
        WHEN own_options < counts.expected_options THEN 'gap'
        ELSE 'overweight'
    END AS verdict,
    trend,
    CASE WHEN $topic = 'kind' THEN subject END AS kind,
    name
FROM counts
JOIN (SELECT DISTINCT subject, name FROM products) USING (subject)
LEFT JOIN pool_surpluses USING (subject, price_band)
LEFT JOIN trends USING (subject)
ORDER BY category, subject, price_band
LIMIT $limit;

-- name: price_position
SELECT price_band, count(*)
FROM data.offered(data.scope_of($sources, $verticals, $department, $prices))
WHERE is_own AND price_band IS NOT NULL
GROUP BY price_band;
