-- name: pieces
FROM music_pieces
WHERE coalesce(kind = $kind, true)
    AND coalesce(name = $name, true)
    AND coalesce(piece_id = $piece_id, true)
ORDER BY composed_at DESC, kind, name
LIMIT $limit;

-- name: mapping_costs
FROM music_mappings WHERE piece_id = $piece_id ORDER BY list_position($methods, mapping);

-- name: legend
SELECT * EXCLUDE (piece_id, mapping, is_in_legend) REPLACE (box::JSON::DOUBLE[] AS box)
FROM music_keys
WHERE piece_id = $piece_id AND mapping = $mapping AND is_in_legend
ORDER BY pitch, holds_key DESC, name, style_id;

-- name: store_piece
DELETE FROM music_pieces WHERE piece_id = $piece_id;
DELETE FROM music_mappings WHERE piece_id = $piece_id;
DELETE FROM music_keys WHERE piece_id = $piece_id;
INSERT INTO music_pieces BY NAME FROM new_piece;
INSERT INTO music_mappings BY NAME FROM new_mappings;
INSERT INTO music_keys BY NAME
SELECT $piece_id AS piece_id, * REPLACE (box::JSON AS box) FROM new_keys;
