-- One row per piece. A piece is a product's id or one of outfit_items.
CREATE TABLE outfit_pieces (
    outfit_id VARCHAR NOT NULL, -- made from its name and its pieces
    name VARCHAR NOT NULL,
    is_basket BOOLEAN NOT NULL,
    piece_id VARCHAR NOT NULL
);

-- Pieces that came with a photo of their own.
CREATE TABLE outfit_items (
    piece_id VARCHAR NOT NULL,
    name VARCHAR,
    category VARCHAR,
    family VARCHAR,
    tags VARCHAR NOT NULL, -- one a line
    photo_id VARCHAR NOT NULL
);

-- One row per garment that was seen in an uploaded photo.
CREATE TABLE uploaded_looks (
    photo_id VARCHAR NOT NULL,
    wearer INTEGER NOT NULL,
    category VARCHAR NOT NULL,
    box FLOAT[4] NOT NULL
);
