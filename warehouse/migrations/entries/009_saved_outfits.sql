-- One row per piece of an outfit that a user saved. Saved outfits do not train the models.
CREATE TABLE saved_outfits (
    outfit_id VARCHAR NOT NULL, -- a hash of its sorted piece ids
    position INTEGER NOT NULL,
    piece_id VARCHAR NOT NULL,
    saved_on DATE NOT NULL
);
