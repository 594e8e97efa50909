CREATE VIEW pieces AS
SELECT
    * EXCLUDE (embedding, sku, tags),
    nullif(sku, '') AS sku,
    string_split(nullif(tags, ''), chr(10)) AS tags
FROM data.pieces
JOIN data.complement_vectors USING (piece_id);
COMMENT ON VIEW pieces IS
'One row per thing that an outfit can hold: a product, an imported item or a garment in a photo.';
COMMENT ON COLUMN pieces.piece_id IS 'A product_id, an imported item''s own id, or a garment_id.';
COMMENT ON COLUMN pieces.category IS 'An imported item keeps the one that it came with.';
COMMENT ON COLUMN pieces.slot IS 'One of the ten categories where its own names one, else its own.';
COMMENT ON COLUMN pieces.is_offered IS
'It may be suggested: it is current, and no magazine''s where there are products or items.';
COMMENT ON COLUMN pieces.vector IS 'From ViCs, of unit length. Close ones go together.';

CREATE VIEW complements AS
SELECT
    a.piece_id,
    b.slot,
    row_number() OVER (
        PARTITION BY a.piece_id, b.slot
        ORDER BY array_inner_product(a.vector, b.vector) DESC, b.piece_id
    ) AS place,
    b.piece_id AS complement_id,
    b.name,
    array_inner_product(a.vector, b.vector) AS affinity
FROM (
    SELECT p.piece_id, p.slot, p.department, p.vector
    FROM pieces AS p
    LEFT JOIN data.ranking AS r USING (product_id)
    WHERE p.is_current
    ORDER BY r.rank NULLS LAST, p.piece_id
    LIMIT 100
) AS a
JOIN pieces AS b ON a.slot != b.slot
WHERE b.is_offered
    AND coalesce(nullif(a.department, 'unisex') = nullif(b.department, 'unisex'), true)
QUALIFY place <= 5;
COMMENT ON VIEW complements IS
'For the 100 best-ranked pieces, one row for each of the five best matches in every other slot.';
COMMENT ON COLUMN complements.affinity IS 'The cosine of the two pieces'' vectors, from -1 to 1.';

CREATE VIEW outfits AS
SELECT o.outfit_id, o.name AS outfit, o.is_basket, piece_id, p.name, p.category, f.vics AS affinity
FROM entered.outfit_pieces AS o
LEFT JOIN data.pieces AS p USING (piece_id)
LEFT JOIN data.outfit_fits AS f USING (outfit_id, piece_id);
COMMENT ON VIEW outfits IS 'One row per piece in an imported outfit or basket.';
COMMENT ON COLUMN outfits.category IS 'NULL if the piece has no readable photo, and is left out.';
COMMENT ON COLUMN outfits.affinity IS 'Its mean affinity with the rest of the outfit, by ViCs.';

CREATE VIEW outfit_scores AS
SELECT
    outfit_id,
    o.name AS outfit,
    count(*) AS pieces,
    avg(f.vics) AS vics,
    max(f.ngnn) AS ngnn,
    max(f.hgnn) AS hgnn,
    first(piece_id ORDER BY f.vics, piece_id) AS weakest_piece_id
FROM data.outfit_fits AS f
JOIN entered.outfit_pieces AS o USING (outfit_id, piece_id)
GROUP BY outfit_id, o.name;
COMMENT ON VIEW outfit_scores IS
'One row per imported outfit, scored by networks that mostly learnt from it. Higher is better.';
COMMENT ON COLUMN outfit_scores.weakest_piece_id IS 'The one with the lowest affinity.';

CREATE VIEW outfit_models AS
SELECT t.*, t.model = m.default_model AS is_default
FROM data.outfit_trials AS t, data.outfit_model AS m;
COMMENT ON VIEW outfit_models IS
'One row per model and baseline, on the held-out outfits that the default was chosen on.';
COMMENT ON COLUMN outfit_models.accuracy IS 'Blanks filled rightly from four choices; chance is 0.25.';
COMMENT ON COLUMN outfit_models.cold_accuracy IS 'The same where the answer is in no training outfit.';
COMMENT ON COLUMN outfit_models.auc IS 'True outfits against those with one piece swapped.';
