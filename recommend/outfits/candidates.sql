-- name: model
SELECT arrays FROM data.outfit_model;

-- name: pieces
FROM data.pieces
JOIN data.complement_vectors USING (piece_id)
LEFT JOIN (SELECT product_id, price_band FROM data.prices) USING (product_id)
LEFT JOIN (SELECT garment_id, kind FROM data.garments) USING (garment_id)
ORDER BY piece_id;

-- name: outfits
-- As rows of `pieces`. A piece that has no readable photo is left out.
SELECT outfit_id, list(row ORDER BY row) AS rows
FROM entered.outfit_pieces
JOIN (
    SELECT piece_id, row_number() OVER (ORDER BY piece_id) - 1 AS row FROM data.pieces
) USING (piece_id)
WHERE is_basket = $is_basket
GROUP BY outfit_id
HAVING count(*) > 1 OR $is_basket
ORDER BY outfit_id;
