-- A row names a product, else one of the workspace's styles, else a style in the user's own words.
CREATE TABLE shipments (
    client VARCHAR NOT NULL,
    shipped_on DATE NOT NULL,
    product_id VARCHAR,
    style_id INTEGER,
    label VARCHAR,
    category VARCHAR -- as far as the label tells
);

CREATE TABLE music_pieces (
    piece_id VARCHAR NOT NULL,
    kind VARCHAR NOT NULL,
    name VARCHAR NOT NULL,
    reference VARCHAR NOT NULL,
    chords INTEGER NOT NULL,
    chords_left_out INTEGER NOT NULL,
    seconds DOUBLE NOT NULL,
    first_on DATE,
    last_on DATE,
    is_simulated BOOLEAN NOT NULL,
    folder VARCHAR NOT NULL, -- relative where it is in the workspace, which may be moved
    composed_at TIMESTAMP NOT NULL
);

CREATE TABLE music_mappings (
    piece_id VARCHAR NOT NULL,
    mapping VARCHAR NOT NULL,
    size INTEGER NOT NULL,
    cost DOUBLE NOT NULL,
    cost_before DOUBLE NOT NULL,
    cost_by_frequency DOUBLE NOT NULL,
    is_optimal BOOLEAN NOT NULL
);

-- Each style as it was when the piece was composed, so that its legend outlives a regrouping.
CREATE TABLE music_keys (
    piece_id VARCHAR NOT NULL,
    mapping VARCHAR NOT NULL,
    style_id INTEGER,
    name VARCHAR NOT NULL,
    category VARCHAR,
    pitch INTEGER NOT NULL,
    note VARCHAR NOT NULL,
    holds_key BOOLEAN NOT NULL,
    plays INTEGER NOT NULL,
    is_in_legend BOOLEAN NOT NULL,
    product_id VARCHAR,
    url VARCHAR,
    photo_id VARCHAR,
    box VARCHAR -- JSON
);
