-- name: items
-- One row per product, with or without a photo, and per counted garment of a magazine or a folder.
CREATE OR REPLACE TEMP TABLE prediction_items AS
SELECT
    product_id, garment_id, use_id,
    coalesce(p.source, g.source) AS source,
    coalesce(p.category, g.category) AS category,
    coalesce(p.presence != 'delisted', g.is_current) AS is_current,
    -- The logarithm of its price over the median for its category in its shop, clipped.
    least(greatest(coalesce(
        log_price - median(log_price) OVER (PARTITION BY p.source, p.currency, p.category), 0
    ), -1.5), 1.5) AS relative_price
FROM data.products AS p
FULL JOIN (FROM data.garments WHERE is_counted) AS g USING (product_id)
LEFT JOIN (SELECT product_id, ln(full_price) AS log_price FROM data.prices WHERE full_price > 0)
    USING (product_id);

-- name: item_features
-- The wide columns are joined last, and only for the rows of `items`.
SELECT
    items.*,
    g.embedding,
    semantic.embedding AS semantic_embedding,
    coalesce(attributes, []) AS attributes,
    regexp_extract_all(lower(coalesce(p.name, '')), '\pL{2,}') AS title_words,
    regexp_split_to_array(lower(concat_ws('>', p.shop_category, p.department)), '\s*[>/:,|]\s*')
        AS shop_labels
FROM items
LEFT JOIN data.products AS p USING (product_id)
LEFT JOIN (
    SELECT product_id, list(attribute || ':' || value) AS attributes
    FROM data.product_attributes SEMI JOIN items USING (product_id)
    GROUP BY product_id
) USING (product_id)
LEFT JOIN data.garments AS g USING (garment_id)
LEFT JOIN data.semantic_embeddings AS semantic USING (garment_id);

-- name: outcomes
-- Each outcome lies between 0 and 1. Colourways that share their ratings are one example.
CREATE OR REPLACE TEMP TABLE outcomes AS
SELECT 'rating' AS outcome, product_id, popularity, p.rating, coalesce(p.rating_count, 1) AS ratings
FROM data.rated_ranking JOIN data.products AS p USING (product_id)
WHERE popularity IS NOT NULL
QUALIFY row_number() OVER (
    PARTITION BY p.family_id, p.rating, p.rating_count
    ORDER BY garment_id IS NULL, first_seen, product_id
) = 1
UNION ALL
SELECT 'demand', product_id, measured_demand / (1 + measured_demand), NULL, 0
FROM data.demand
WHERE measured_demand IS NOT NULL;

SELECT outcome, count(*) FROM outcomes GROUP BY outcome ORDER BY outcome;

-- name: examples
-- One for each photo, so that none can be on both sides of a fold.
WITH sampled AS (
    SELECT product_id, popularity, rating, ratings, md5(product_id) AS sort_key
    FROM outcomes
    JOIN prediction_items USING (product_id)
    LEFT JOIN (SELECT use_id, design_id FROM data.photos) USING (use_id)
    WHERE outcome = $outcome
    QUALIFY row_number() OVER (
        PARTITION BY coalesce(design_id, product_id) ORDER BY ratings DESC, product_id
    ) = 1
    ORDER BY sort_key
    LIMIT $limit
)

SELECT
    item.*, sampled.* EXCLUDE (product_id, sort_key), p.family_id,
    coalesce(
        min(nullif(regexp_replace(
            lower(coalesce(nullif(trim(p.brand), ''), split_part(trim(p.name), ' ', 1))),
            '[^\pL\pN]', '', 'g'
        ), '')) OVER (PARTITION BY p.family_id),
        p.family_id
    ) AS brand
FROM sampled JOIN prediction_items AS item USING (product_id) JOIN data.products AS p USING (product_id)
ORDER BY sort_key;
