-- name: published_sequences
SELECT
    'magazine' AS kind,
    source AS name,
    count(*) AS chords,
    min(published_on) AS first_on,
    max(published_on) AS last_on
FROM data.photos
SEMI JOIN (
    SELECT use_id FROM data.garments WHERE product_id IS NULL AND style_id IS NOT NULL
) USING (use_id)
GROUP BY source
UNION ALL
SELECT 'market', 'Market', count(DISTINCT week), min(week), max(week)
FROM data.style_weeks
WHERE share > 0
HAVING count(*) > 0
ORDER BY kind, chords DESC, name;

-- name: client_sequences
SELECT
    'client' AS kind,
    client AS name,
    count(DISTINCT shipped_on) AS chords,
    min(shipped_on) AS first_on,
    max(shipped_on) AS last_on
FROM shipments
WHERE coalesce(client = $name, true)
GROUP BY client
ORDER BY chords DESC, name
LIMIT $limit;

-- name: shipment_history
-- Rows of the client $name come first, then those of the clients with the most shipments.
FROM (SELECT DISTINCT * EXCLUDE (import_id) FROM shipments)
JOIN (
    SELECT client, count(DISTINCT shipped_on) AS shipment_count FROM shipments GROUP BY ALL
) USING (client)
ORDER BY client != $name, shipment_count DESC, client, shipped_on DESC, product_id, style_id, label
LIMIT $limit;

-- name: create_client_events
-- Like the next two scripts, this leaves one row for each garment of each chord. An item with no
-- detected garment is labelled by its category, else by its name.
CREATE OR REPLACE TEMP TABLE events AS
SELECT
    s.client AS sequence_name,
    dense_rank() OVER (PARTITION BY s.client ORDER BY s.shipped_on) AS chord_index,
    s.shipped_on AS day,
    coalesce(g.style_id, m.merged_into, s.style_id) AS style_id,
    coalesce(s.label, r.category, p.name, s.product_id, 'Style ' || s.style_id) AS label,
    -- Jewellery and the like have no instrument of their own.
    coalesce(s.category, CASE WHEN list_contains($categories, r.category) THEN r.category END) AS category,
    r.popularity
FROM shipment_history AS s
LEFT JOIN entered.style_merges AS m USING (style_id)
LEFT JOIN data.products AS p USING (product_id)
LEFT JOIN data.ranking AS r USING (product_id)
LEFT JOIN data.garments AS g ON g.product_id = s.product_id AND g.is_counted;

-- name: create_magazine_events
CREATE OR REPLACE TEMP TABLE events AS
SELECT
    source AS sequence_name,
    dense_rank() OVER (
        ORDER BY published_on NULLS FIRST, story_url, position, origin, use_id
    ) AS chord_index,
    published_on AS day,
    style_id,
    NULL::VARCHAR AS label,
    category,
    NULL::DOUBLE AS popularity
FROM data.photos
JOIN (
    SELECT use_id, style_id, category FROM data.garments
    WHERE product_id IS NULL AND style_id IS NOT NULL
) USING (use_id)
WHERE source = $name
ORDER BY chord_index DESC, style_id
LIMIT $limit;

-- name: create_market_events
CREATE OR REPLACE TEMP TABLE events AS
SELECT
    $name AS sequence_name,
    dense_rank() OVER (ORDER BY week) AS chord_index,
    week AS day,
    style_id,
    NULL::VARCHAR AS label,
    category,
    NULL::DOUBLE AS popularity
FROM data.style_weeks
JOIN data.styles USING (style_id)
WHERE share > 0
QUALIFY row_number() OVER (PARTITION BY week ORDER BY round(share, 9) DESC, style_id)
    <= $styles_per_week;

-- name: event_styles
-- Indexes the styles from 0: the workspace's by id, then those that are only a label.
UPDATE events
SET label = CASE WHEN style_id IN (SELECT style_id FROM data.styles) THEN NULL ELSE label END;
CREATE OR REPLACE TEMP TABLE indexed_styles AS
SELECT
    row_number() OVER (ORDER BY style_id, lower(label)) - 1 AS style_index,
    style_id,
    lower(label) AS label_key,
    min(label) AS label,
    min(category) AS category,
    count(*) AS occurrences
FROM events
GROUP BY style_id, lower(label);
SELECT
    v.style_id,
    coalesce(s.name, v.label) AS name,
    coalesce(s.category, v.category) AS category,
    g.product_id,
    p.url,
    g.photo_id,
    g.box::DOUBLE[] AS box,
    g.embedding
FROM indexed_styles AS v
LEFT JOIN data.styles AS s USING (style_id)
LEFT JOIN (
    SELECT style_id, first(garment_id ORDER BY typicality DESC, garment_id) AS garment_id
    FROM data.garments
    SEMI JOIN indexed_styles USING (style_id)
    GROUP BY style_id
) AS typical USING (style_id)
LEFT JOIN data.garments AS g USING (garment_id)
LEFT JOIN data.products AS p USING (product_id)
ORDER BY style_index;

-- name: event_chords
-- Popularity is the item's, else its style's. If none is known, it is the style's frequency.
WITH style_popularity AS (
    SELECT style_id, round(avg(popularity), 6) AS popularity
    FROM data.garments JOIN data.ranking USING (garment_id)
    GROUP BY style_id
),

notes AS (
    SELECT
        sequence_name, chord_index, day, style_index, occurrences,
        max(coalesce(e.popularity, style_popularity.popularity)) AS popularity
    FROM events AS e
    JOIN indexed_styles AS v
        ON v.style_id IS NOT DISTINCT FROM e.style_id
        AND v.label_key IS NOT DISTINCT FROM lower(e.label)
    LEFT JOIN style_popularity ON style_popularity.style_id = e.style_id
    GROUP BY ALL
)

SELECT
    sequence_name,
    day,
    list(style_index ORDER BY style_index) AS style_indexes,
    list(
        CASE WHEN (SELECT count(popularity) FROM notes) > 0 THEN popularity ELSE occurrences END
        ORDER BY style_index
    ) AS popularities
FROM notes
GROUP BY sequence_name, chord_index, day
ORDER BY sequence_name, chord_index;
