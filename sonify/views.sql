CREATE VIEW shipments AS
SELECT
    s.client,
    s.shipped_on,
    s.product_id,
    coalesce(g.style_id, m.merged_into, s.style_id) AS style_id,
    s.label
FROM (SELECT DISTINCT * EXCLUDE (import_id) FROM entered.shipments) AS s
LEFT JOIN entered.style_merges AS m USING (style_id)
LEFT JOIN data.garments AS g ON g.product_id = s.product_id AND g.is_counted;
COMMENT ON VIEW shipments IS 'One row per client, day and item or style that was imported as sent.';
COMMENT ON COLUMN shipments.label IS 'The file''s word for a style that this workspace lacks.';

CREATE VIEW music_pieces AS FROM entered.music_pieces;
COMMENT ON VIEW music_pieces IS 'One row per sequence and reference music, as last composed.';
COMMENT ON COLUMN music_pieces.kind IS 'client, magazine or market.';
COMMENT ON COLUMN music_pieces.chords_left_out IS 'Earlier ones, for which a piece has no room.';
COMMENT ON COLUMN music_pieces.folder IS 'Of its files: within the workspace, unless absolute.';
COMMENT ON COLUMN music_pieces.composed_at IS 'In UTC.';

CREATE VIEW music_mappings AS FROM entered.music_mappings;
COMMENT ON VIEW music_mappings IS 'One row per piece and mapping from styles to pitches.';
COMMENT ON COLUMN music_mappings.mapping IS 'histogram, association or transition.';
COMMENT ON COLUMN music_mappings.size IS 'How many styles were matched with as many pitches.';
COMMENT ON COLUMN music_mappings.cost IS
'The Frobenius distance between the music''s matrix and the styles'', once permuted.';
COMMENT ON COLUMN music_mappings.cost_before IS 'The same, with the styles in order of their ids.';
COMMENT ON COLUMN music_mappings.cost_by_frequency IS 'The same, under the histogram mapping.';
COMMENT ON COLUMN music_mappings.is_optimal IS 'True only where that is proved.';

CREATE VIEW music_keys AS
SELECT * EXCLUDE (is_in_legend) REPLACE (box::JSON::FLOAT[] AS box) FROM entered.music_keys;
COMMENT ON VIEW music_keys IS 'One row per piece, mapping and style, with the note that it plays.';
COMMENT ON COLUMN music_keys.pitch IS 'The MIDI number; 60 is middle C.';
COMMENT ON COLUMN music_keys.holds_key IS 'False if it shares the key of a more frequent style.';
COMMENT ON COLUMN music_keys.plays IS 'In how many of the piece''s chords it is heard.';
COMMENT ON COLUMN music_keys.photo_id IS 'With box, the style''s most typical garment.';
