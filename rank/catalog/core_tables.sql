CREATE TABLE staging.data.workspace AS
SELECT
    version AS format_version,
    NULL::INTEGER AS run_id,
    $detector::VARCHAR AS detector,
    $encoder::VARCHAR AS encoder,
    $precision::VARCHAR AS precision,
    $semantic_model::VARCHAR AS semantic_model,
    $semantic_revision::VARCHAR AS semantic_revision
FROM format;

CREATE TEMP VIEW listings AS
SELECT l.* REPLACE (coalesce(l.department, t.department) AS department)
FROM staging.data.listings AS l JOIN titles AS t USING (product_id);

CREATE TEMP TABLE attributes AS (
    SELECT
        garment_id,
        max(value) FILTER (attribute = 'kind') AS kind,
        max(value) FILTER (attribute = 'pattern') AS pattern,
        max(value) FILTER (attribute = 'sleeve') AS sleeve,
        max(value) FILTER (attribute = 'neckline') AS neckline,
        max(value) FILTER (attribute = 'fit') AS fit,
        max(value) FILTER (attribute = 'fabric') AS fabric,
        max(value) FILTER (attribute = 'length') AS length,
        max(value) FILTER (attribute = 'silhouette') AS silhouette,
        max(value) FILTER (attribute = 'print') AS print,
        list_sort(list(value) FILTER (attribute = 'details')) AS details,
        max(value) FILTER (attribute = 'shade') AS shade,
        max(value) FILTER (attribute = 'wash') AS wash
    FROM staging.data.attributes
    GROUP BY garment_id
);

CREATE TEMP TABLE units AS
SELECT
    garment_id,
    c.department,
    c.presence IS DISTINCT FROM 'delisted' AS is_current,
    -- A shop's products may share a photo and still each count; another site's copies add none.
    hash(
        p.design_id,
        p.slot,
        CASE WHEN p.product_id IS NULL THEN 1 ELSE row_number() OVER (
            PARTITION BY p.source, p.design_id, p.slot, p.is_counted, is_current
            ORDER BY p.product_id, p.garment_id
        ) END
    ) AS unit
FROM garments AS p
LEFT JOIN listings AS c USING (product_id);

CREATE TABLE staging.data.garments AS
SELECT
    p.* EXCLUDE (slot, turn, design_id, corrected_colour, corrected_style_id, inferred_category, is_countable),
    a.kind, a.pattern, a.sleeve, a.neckline, a.fit, a.fabric,
    g.* EXCLUDE (photo_id, turn, category, is_clear, meanings),
    coalesce(p.corrected_colour, g.palette[1].name) AS colour,
    coalesce(merges.merged_into, corrected.style_id, s.style_id) AS style_id,
    s.typicality,
    coalesce(c.department, sources.department) AS department,
    c.is_current,
    a.length, a.silhouette, a.print, a.details, a.shade, a.wash,
    c.unit
FROM garments AS p
JOIN seen.garments AS g USING (photo_id, turn)
JOIN sources USING (source)
LEFT JOIN attributes AS a USING (garment_id)
JOIN units AS c USING (garment_id)
LEFT JOIN assignments AS s ON p.is_counted AND s.member = p.photo_id || '/' || p.slot
LEFT JOIN styles AS corrected
    ON p.is_counted AND corrected.style_id = p.corrected_style_id AND corrected.category = p.category
LEFT JOIN staging.entered.style_merges AS merges
    ON merges.style_id = coalesce(corrected.style_id, s.style_id)
ORDER BY p.garment_id;

-- What a preview needs to undo a correction or a merge.
CREATE TABLE staging.data.inferred_labels AS
SELECT
    garment_id, inferred_category AS category, is_countable, s.style_id,
    CASE WHEN s.style_id IS NOT NULL THEN p.category END AS style_category
FROM garments AS p
LEFT JOIN assignments AS s ON s.member = CASE WHEN p.is_counted THEN p.photo_id || '/' || p.slot END;

CREATE TABLE staging.data.semantic_embeddings AS
SELECT garment_id, embedding
FROM garments JOIN seen.semantic_embeddings USING (photo_id, turn)
WHERE is_counted
ORDER BY garment_id;

-- A product with a counted garment is described by it, and any other by its text alone.
CREATE TEMP TABLE product_garments AS
SELECT product_id, garment_id, category, kind, colour, palette[1].share AS colour_share
FROM staging.data.garments
WHERE is_counted AND product_id IS NOT NULL;

CREATE TABLE staging.data.products AS
SELECT
    p.*,
    nullif(coalesce(g.category, t.category, t.predicted_category), 'none') AS category,
    CASE WHEN g.garment_id IS NULL THEN coalesce(t.kind, t.predicted_kind) ELSE g.kind END AS kind
FROM listings AS p
JOIN titles AS t USING (product_id)
LEFT JOIN product_garments AS g USING (product_id)
ORDER BY p.source, p.position, product_id;

CREATE TABLE staging.data.product_attributes AS
FROM (
    SELECT product_id, attribute, value, origin, confidence
    FROM staging.data.attributes JOIN product_garments USING (garment_id)
    UNION ALL
    SELECT product_id, 'colour', colour, 'photo', colour_share FROM product_garments
    UNION ALL
    SELECT product_id, attribute, value, origin, 1 FROM title_attributes
)
-- A shade that is named after a colour would list and count that colour twice.
WHERE attribute != 'shade' OR value NOT IN $colours
ORDER BY ALL;

CREATE TABLE staging.data.title_embeddings AS FROM title_embeddings;

CREATE TABLE staging.data.rated_ranking AS
WITH products_with_popularity AS (
    SELECT
        c.product_id, c.source, c.family_id, c.presence, c.position, c.rating, c.rating_count,
        c.category, c.kind, g.garment_id,
        p.popularity, p.popularity_low, p.popularity_high, p.prior_mean, p.prior_weight,
        p.source_percentile
    FROM staging.data.products AS c
    LEFT JOIN product_garments AS g USING (product_id)
    LEFT JOIN (
        SELECT
            *,
            (rank() OVER (PARTITION BY source ORDER BY popularity_low DESC) - 0.5)
            / count(*) OVER (PARTITION BY source) AS source_percentile
        FROM posteriors
    ) AS p
        ON p.family_id = c.family_id
        AND p.rating = c.rating
        AND p.ratings = coalesce(c.rating_count, 1)
)

SELECT
    * EXCLUDE (position, source_percentile),
    -- Ranking by percentile within the source keeps any one source from dominating.
    row_number() OVER (ORDER BY source_percentile, popularity_low DESC, position, product_id) AS rank,
    row_number() OVER (PARTITION BY source ORDER BY source_percentile, position, product_id) AS source_rank
FROM products_with_popularity
ORDER BY rank;
