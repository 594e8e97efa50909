-- name: members
-- One row per subject of the plan and item of it. An item is a product or a magazine's garment.
WITH priced AS (
    SELECT
        product_id, style_id, category, kind,
        coalesce(price_band, 'open') AS price_point,
        CASE WHEN comparable_currency IS NOT DISTINCT FROM $currency AND comparable_full_price > 0
            THEN round(comparable_full_price, 2) END AS price,
        exchange_rate != 1 AS is_converted,
        -- A capped or partial list delists nothing, however long a product has been absent.
        presence != 'delisted' AND days_absent <= 42 AS is_current,
        days_absent,
        data.is_in_scope(
            data.scope_of($sources, $verticals, $department, $prices),
            source, category, kind, department, price_band
        ) AS is_in_scope,
        is_in_scope AND coalesce(price >= $min_price::DOUBLE, true)
            AND coalesce(price <= $max_price::DOUBLE, true)
            AND list_contains($categories, category) AS is_within_limits
    FROM (SELECT * RENAME (price AS shop_price) FROM data.prices)
    JOIN (
        SELECT product_id, max(last_seen) OVER (PARTITION BY source) - last_seen AS days_absent
        FROM data.products
    ) USING (product_id)
),

-- A kind that has left the shops for the season is represented by its last year's products.
selected AS (
    SELECT *, false AS is_user_selected FROM priced WHERE is_within_limits AND is_current
    UNION ALL
    SELECT *, false FROM priced AS p
    ANTI JOIN (SELECT DISTINCT category, kind FROM priced WHERE is_in_scope AND is_current) AS stocked
        ON stocked.category = p.category AND stocked.kind IS NOT DISTINCT FROM p.kind
    WHERE is_within_limits AND days_absent < 365
    UNION ALL
    SELECT *, true FROM priced
    WHERE product_id IN $carry_over_ids::VARCHAR[]
        OR (is_in_scope AND product_id IN $shortlisted_ids::VARCHAR[])
),

products AS (
    SELECT selected.*, garment_id, coalesce(colour, 'open') AS colour
    FROM selected
    LEFT JOIN (SELECT product_id, garment_id FROM data.garments WHERE is_counted) USING (product_id)
    LEFT JOIN (
        SELECT product_id, min(value) AS colour
        FROM data.product_attributes SEMI JOIN selected USING (product_id)
        WHERE attribute = 'colour'
        GROUP BY product_id
    ) USING (product_id)
),

-- A product without a style is planned under a rising tracker rather than under its kind.
assigned AS (
    SELECT
        CASE
            WHEN style_id IS NOT NULL AND is_current THEN 'style'
            WHEN tracker IS NOT NULL AND is_current THEN 'tracker'
            WHEN kind IS NULL THEN 'category'
            ELSE 'kind'
        END AS topic,
        CASE topic WHEN 'style' THEN style_id::VARCHAR WHEN 'tracker' THEN tracker
            ELSE coalesce(kind, category) END AS subject,
        products.*
    FROM products
    LEFT JOIN (
        SELECT product_id, min(subject) AS tracker FROM data.subject_products
        WHERE topic = 'tracker' AND subject IN $rising_trackers::VARCHAR[]
        GROUP BY product_id
    ) USING (product_id)
    WHERE NOT is_user_selected
)

SELECT *, true AS is_exclusive FROM assigned
UNION ALL BY NAME
FROM products JOIN data.subject_products USING (product_id)
ANTI JOIN assigned USING (product_id, topic, subject)
WHERE is_current AND NOT is_user_selected AND topic IN ('tracker', 'attribute') AND (
    topic = 'tracker'
    OR (style_id IS NULL AND subject IN $rising_attributes::VARCHAR[])
)
UNION ALL BY NAME
SELECT 'product' AS topic, product_id AS subject, * REPLACE (coalesce(category, 'other') AS category)
FROM products
WHERE is_user_selected
UNION ALL BY NAME
-- Magazines add to no style that shops stock.
SELECT
    'style' AS topic, style_id::VARCHAR AS subject, garment_id, style_id, category, kind, colour,
    'open' AS price_point, true AS is_current, true AS is_exclusive
FROM data.garments
WHERE product_id IS NULL AND is_counted AND style_id IS NOT NULL
    AND style_id NOT IN (SELECT style_id FROM priced WHERE is_current AND style_id IS NOT NULL)
    AND data.is_in_scope(
        data.scope_of($sources, $verticals, $department, $prices),
        source, category, kind, department, NULL
    );

-- name: variants
WITH kinds AS (
    SELECT topic, subject, category, arg_max_null(kind, (items, kind)) AS kind
    FROM (SELECT topic, subject, category, kind, count(*) AS items FROM members GROUP BY ALL)
    GROUP BY ALL
),

subjects AS (
    SELECT topic, subject, count(*) AS subject_size, count(is_exclusive) AS exclusive_size
    FROM members
    GROUP BY ALL
),

markets AS (
    SELECT topic, subject, count(*) AS market_size
    FROM data.subject_products
    SEMI JOIN subjects USING (topic, subject)
    SEMI JOIN data.offered(data.scope_of($sources, $verticals, $department, $prices)) USING (product_id)
    GROUP BY ALL
),

fabrics AS (
    SELECT topic, subject, min(value) AS fabric
    FROM (
        SELECT topic, subject, value
        FROM members JOIN data.product_attributes USING (product_id) JOIN subjects USING (topic, subject)
        WHERE attribute = 'fabric'
        GROUP BY topic, subject, value
        HAVING 2 * count(*) > max(subject_size)
    )
    GROUP BY ALL
),

variants AS (
    SELECT
        topic, subject, category, colour, price_point,
        count(*) AS size,
        count(product_id) > 0 AS is_product,
        bool_or(is_current) AS is_current,
        min(style_id) AS style_id,
        -- A converted price, such as 96.05, is no retail price, so it is rounded to a whole unit.
        quantile_disc(if(is_converted AND topic != 'product' AND price >= 10, round(price), price), 0.5)
            AS price
    FROM members
    GROUP BY topic, subject, category, colour, price_point
    -- An unknown colour or price point makes a line only if the subject has no known one. A subject
    -- of several categories has one line for each colour and price point.
    QUALIFY rank() OVER (PARTITION BY topic, subject ORDER BY price_point = 'open', colour = 'open') = 1
        AND row_number() OVER (
            PARTITION BY topic, subject, colour, price_point ORDER BY size DESC, category
        ) = 1
),

-- A NULL key is a coarser level of aggregation.
usual_prices AS (
    SELECT category, kind, price_band, round(quantile_disc(comparable_full_price, 0.5), 2) AS price
    FROM (
        SELECT
            coalesce(category, '') AS category, coalesce(kind, '') AS kind,
            coalesce(price_band, '') AS price_band, comparable_full_price
        FROM data.prices
        WHERE comparable_currency IS NOT DISTINCT FROM $currency AND comparable_full_price > 0
    )
    GROUP BY GROUPING SETS (
        (category, kind, price_band), (category, price_band), (category, kind), (category), ()
    )
)

SELECT
    v.*, kinds.kind, fabric, subject_size, exclusive_size, coalesce(market_size, 0) AS market_size,
    coalesce(styles.name, named.name, products.name, kinds.kind, v.category) AS name,
    t.status AS colour_status,
    (
        SELECT first(u.price ORDER BY u.category IS NULL, u.price_band IS NULL, u.kind IS NULL)
        FROM usual_prices AS u
        WHERE coalesce(u.category = v.category, true)
            AND coalesce(u.kind = coalesce(kinds.kind, ''), true)
            AND coalesce(u.price_band = v.price_point, true)
    ) AS usual_price
FROM variants AS v
JOIN kinds USING (topic, subject, category)
JOIN subjects USING (topic, subject)
LEFT JOIN markets USING (topic, subject)
LEFT JOIN fabrics USING (topic, subject)
LEFT JOIN data.subjects AS named USING (topic, subject)
LEFT JOIN data.styles ON topic = 'style' AND styles.style_id = v.style_id
LEFT JOIN data.products ON topic = 'product' AND products.product_id = subject
LEFT JOIN trait_momentum AS t
    ON t.category = v.category AND t.attribute = 'colour' AND t.value = v.colour
ORDER BY subject_size DESC, topic, subject, v.size DESC, colour, price_point;

-- name: details
WITH lines AS (
    SELECT unnest($lines::STRUCT(
        topic VARCHAR, subject VARCHAR, category VARCHAR, kind VARCHAR, colour VARCHAR,
        price_point VARCHAR, line_index INTEGER
    )[], recursive := true)
),

items AS (
    SELECT line_index, product_id, garment_id, members.kind IS NOT DISTINCT FROM lines.kind AS is_typical_kind
    FROM lines JOIN members USING (topic, subject, category, colour, price_point)
),

value_counts AS (
    SELECT line_index, attribute, value, count(*) AS items
    FROM (
        SELECT line_index, attribute, value
        FROM items JOIN data.product_attributes USING (product_id)
        WHERE is_typical_kind AND origin != 'kind'
        UNION ALL
        SELECT line_index, attribute, value
        FROM items JOIN data.attributes USING (garment_id)
        WHERE product_id IS NULL AND is_typical_kind AND origin != 'kind'
    )
    GROUP BY ALL
),

-- A value describes a line if a third of its items have it, and at least two unless it has one.
shared_values AS (
    SELECT line_index, list([attribute, value] ORDER BY items DESC, attribute, value) AS attributes
    FROM value_counts
    JOIN (SELECT line_index, count(*) AS size FROM items WHERE is_typical_kind GROUP BY ALL) USING (line_index)
    WHERE 3 * items >= size AND items >= least(size, 2)
    GROUP BY line_index
),

examples AS (
    SELECT
        line_index,
        min_by(
            {
                'product_id': items.product_id, 'garment_id': items.garment_id, 'name': p.name,
                'source': coalesce(p.source, g.source), 'url': p.url, 'price': p.price,
                'currency': p.currency, 'photo_id': photo_id, 'box': box::FLOAT[]
            },
            (photo_id IS NULL, NOT is_typical_kind, -typicality, rank, items.garment_id),
            3
        ) AS examples
    FROM items
    LEFT JOIN data.garments AS g USING (garment_id)
    LEFT JOIN data.products AS p ON p.product_id = items.product_id
    LEFT JOIN data.ranking AS r ON r.product_id = items.product_id
    GROUP BY line_index
)

SELECT examples, attributes FROM examples LEFT JOIN shared_values USING (line_index) ORDER BY line_index;

-- name: shortlisted_products
SELECT p.product_id, g.garment_id, p.name, p.source, p.url, p.price, p.currency, g.photo_id, g.box
FROM shortlist
JOIN data.products AS p USING (product_id)
LEFT JOIN data.garments AS g ON g.product_id = p.product_id AND g.is_counted
ORDER BY added_on, p.product_id;
