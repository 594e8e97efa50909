-- name: stored_items
SELECT piece_id FROM outfit_items;

-- name: delete_imports
DELETE FROM outfit_files
WHERE outfit_id IN (SELECT outfit_id FROM outfit_pieces WHERE is_basket = $is_basket);

-- name: stored_outfits
SELECT path, name, list(piece_id) AS piece_ids
FROM outfit_pieces
JOIN outfit_files USING (outfit_id)
WHERE is_basket = $is_basket
GROUP BY path, outfit_id, name;

-- name: store_outfits
-- An outfit stays as long as any file contains it.
DELETE FROM outfit_files AS old USING superseded AS s
WHERE old.path = s.path AND old.outfit_id = s.outfit_id;
INSERT INTO outfit_files SELECT $path, outfit_id FROM new_pieces EXCEPT FROM outfit_files;
DELETE FROM outfit_pieces WHERE outfit_id NOT IN (SELECT outfit_id FROM outfit_files);
DELETE FROM outfit_items WHERE piece_id IN (SELECT piece_id FROM new_items);
INSERT INTO outfit_items BY NAME FROM new_items;
INSERT INTO outfit_pieces BY NAME
SELECT *, $is_basket AS is_basket FROM new_pieces ANTI JOIN outfit_pieces USING (outfit_id);
DELETE FROM outfit_items WHERE piece_id NOT IN (SELECT piece_id FROM outfit_pieces);

-- name: store_look
DELETE FROM uploaded_looks WHERE photo_id = $photo_id;
INSERT INTO uploaded_looks BY NAME SELECT *, $photo_id AS photo_id FROM new_garments;
