-- name: saved_outfits
SELECT outfit_id, min(saved_on) AS saved_on, list(piece_id ORDER BY position) AS piece_ids
FROM saved_outfits
GROUP BY outfit_id
ORDER BY saved_on DESC, outfit_id;

-- name: set_saved
DELETE FROM saved_outfits WHERE outfit_id = $outfit_id;
INSERT INTO saved_outfits
SELECT $outfit_id, position, piece_id, $today
FROM unnest($piece_ids::VARCHAR[]) WITH ORDINALITY AS pieces(piece_id, position)
WHERE $is_saved;
