-- name: pieces
SELECT piece_id, category, slot, family_id, sku, tags, embedding
FROM data.pieces;

-- name: store_model
-- Magazine garments cannot be bought, so they are offered only where there is nothing else.
INSERT INTO data.complement_vectors
SELECT piece_id, vector, is_current AND (is_stock OR NOT bool_or(is_stock AND is_current) OVER ())
FROM (SELECT *, product_id IS NOT NULL OR garment_id IS NULL AS is_stock FROM data.pieces)
JOIN new_vectors USING (piece_id);
INSERT INTO data.outfit_model VALUES (uuid(), $is_starter, $default_model, $arrays);

-- name: store_metrics
INSERT INTO data.outfit_trials BY NAME FROM new_metrics;

-- name: store_scores
INSERT INTO data.outfit_fits BY NAME FROM new_scores;

-- name: create_tables
-- Returns the items to embed: those imported, and the products
-- of outfits in which no garment was found, such as earrings.
CREATE TABLE data.outfit_items AS
SELECT piece_id, NULL::VARCHAR AS product_id, name, category, family, tags, photo_id
FROM entered.outfit_items
ANTI JOIN data.products ON product_id = piece_id
UNION ALL
SELECT product_id, product_id, name, r.category, p.family_id, '', photo_id
FROM data.products AS p
JOIN data.ranking AS r USING (product_id)
JOIN (
    SELECT product_id, arg_min(photo_id, position) AS photo_id FROM data.photos GROUP BY ALL
) USING (product_id)
WHERE r.garment_id IS NULL AND product_id IN (SELECT piece_id FROM entered.outfit_pieces);

CREATE TABLE data.outfit_sights (
    piece_id VARCHAR, slot VARCHAR, box FLOAT[4], embedding FLOAT[128]
);
CREATE TABLE data.complement_vectors (piece_id VARCHAR, vector FLOAT[64], is_offered BOOLEAN);
CREATE TABLE data.outfit_fits (
    outfit_id VARCHAR, piece_id VARCHAR, vics FLOAT, ngnn FLOAT, hgnn FLOAT
);
CREATE TABLE data.outfit_trials (
    model VARCHAR, is_baseline BOOLEAN, questions INTEGER, accuracy DOUBLE,
    cold_questions INTEGER, cold_accuracy DOUBLE, auc DOUBLE
);
-- The stamp is unique to each publication.
CREATE TABLE data.outfit_model (
    stamp VARCHAR, is_starter BOOLEAN, default_model VARCHAR, arrays BLOB
);

CREATE VIEW data.pieces AS
SELECT
    coalesce(product_id, g.garment_id) AS piece_id,
    product_id,
    g.garment_id,
    g.source,
    coalesce(p.name, g.colour || ' ' || coalesce(g.kind, g.category)) AS name,
    g.category,
    g.category AS slot,
    coalesce(p.family_id, g.garment_id) AS family_id,
    coalesce(p.sku, '') AS sku,
    g.department,
    concat_ws(chr(10), g.kind, g.colour, g.pattern, g.sleeve, g.fabric, g.department) AS tags,
    g.is_current,
    p.url, p.price, p.currency, g.photo_id, g.box, g.embedding
FROM data.garments AS g
LEFT JOIN data.products AS p USING (product_id)
WHERE g.is_counted
UNION ALL
SELECT
    piece_id, product_id, NULL, p.source, coalesce(i.name, piece_id),
    coalesce(i.category, slot), slot, coalesce(i.family, piece_id), coalesce(p.sku, piece_id),
    p.department, i.tags, p.presence IS DISTINCT FROM 'delisted',
    p.url, p.price, p.currency, i.photo_id, box, embedding
FROM data.outfit_items AS i
JOIN data.outfit_sights USING (piece_id)
LEFT JOIN data.products AS p USING (product_id);
COMMENT ON VIEW data.pieces IS 'The pieces with their embeddings, before the model is applied.';

SELECT piece_id, photo_id, category FROM data.outfit_items ORDER BY piece_id;

-- name: store_item_embeddings
INSERT INTO data.outfit_sights BY NAME FROM new_embeddings;

-- name: embedding_pairs
SELECT g.embedding, crop_embedding
FROM seen.garments AS g JOIN seen.semantic_embeddings USING (photo_id, turn)
ORDER BY photo_id, turn
LIMIT 20000;

-- name: has_imports
SELECT count(*) > 0 FROM entered.outfit_pieces;

-- name: looks
-- The garments of one person, once however many sites show the photo; the uploaded ones first.
WITH look_garments AS (
    SELECT DISTINCT g.photo_id, g.wearer, g.category, g.box, s.embedding, 1 AS priority
    FROM data.garments AS g
    LEFT JOIN data.semantic_embeddings AS s USING (garment_id)
    WHERE g.product_id IS NULL AND g.is_counted AND g.wearer IS NOT NULL
        AND g.photo_id IN (SELECT min(photo_id) FROM data.photos GROUP BY design_id)
        AND g.photo_id NOT IN (SELECT photo_id FROM entered.uploaded_looks)
    UNION ALL
    SELECT photo_id, wearer, category, box, NULL, 0 FROM entered.uploaded_looks
)

SELECT
    photo_id,
    list(category ORDER BY category, box) AS categories,
    list(box ORDER BY category, box) AS boxes,
    list(embedding ORDER BY category, box) AS semantic_embeddings
FROM look_garments
GROUP BY photo_id, wearer, priority
HAVING count(DISTINCT category) > 1
ORDER BY priority, photo_id, wearer
LIMIT $limit;
