-- No table has an index: writes come in bulk, and each removes the rows that it replaces.

CREATE TABLE runs (
    run_id INTEGER NOT NULL,
    source VARCHAR NOT NULL,
    started_at TIMESTAMP NOT NULL,
    outcome VARCHAR NOT NULL,
    products INTEGER NOT NULL,
    photos INTEGER NOT NULL,
    message VARCHAR
);

CREATE TABLE problems (
    run_id INTEGER NOT NULL,
    source VARCHAR NOT NULL,
    subject VARCHAR NOT NULL,
    cause VARCHAR NOT NULL
);

CREATE TABLE sources (
    source VARCHAR NOT NULL,
    is_own BOOLEAN NOT NULL,
    is_simulated BOOLEAN NOT NULL,
    department VARCHAR,
    currency VARCHAR
);

-- Each content that a file has had, and the day it counts for.
CREATE TABLE file_contents (
    source VARCHAR NOT NULL,
    location VARCHAR NOT NULL,
    fingerprint VARCHAR NOT NULL,
    observed_on DATE NOT NULL,
    run_id INTEGER NOT NULL,
    products INTEGER NOT NULL,
    read_with VARCHAR -- the options it was read under; NULL if it had problems to report again
);

CREATE TABLE crawls (
    source VARCHAR NOT NULL,
    location VARCHAR NOT NULL,
    observed_on DATE NOT NULL,
    is_complete BOOLEAN NOT NULL,
    products INTEGER NOT NULL,
    run_id INTEGER NOT NULL
);

CREATE TABLE products (
    product_id VARCHAR NOT NULL,
    source VARCHAR NOT NULL,
    location VARCHAR NOT NULL, -- where it was last seen
    sku VARCHAR,
    url VARCHAR,
    name VARCHAR,
    brand VARCHAR,
    family VARCHAR,
    shop_category VARCHAR,
    department VARCHAR,
    pack_size BIGINT,
    first_seen DATE NOT NULL,
    last_seen DATE NOT NULL,
    is_withdrawn BOOLEAN NOT NULL -- a later table of its last day lacks it
);

CREATE TABLE observations (
    product_id VARCHAR NOT NULL,
    observed_on DATE NOT NULL,
    price DOUBLE,
    list_price DOUBLE,
    currency VARCHAR,
    in_stock BOOLEAN,
    sizes_in_stock VARCHAR, -- JSON: DuckDB 1.0 cannot read an all-NULL list column written by 2.0
    sizes_sold_out VARCHAR,
    rating DOUBLE,
    rating_count BIGINT,
    rating_count_is_rounded BOOLEAN,
    review_count BIGINT,
    position BIGINT,
    is_advert BOOLEAN
);

-- The holder is a product's id, a story's URL or a folder.
CREATE TABLE photo_uses (
    source VARCHAR NOT NULL,
    holder VARCHAR NOT NULL,
    origin VARCHAR NOT NULL,
    position INTEGER NOT NULL,
    product_id VARCHAR,
    story_url VARCHAR,
    story_title VARCHAR,
    published_on DATE,
    medium VARCHAR NOT NULL, -- crawl, table, page or folder
    seen_on DATE NOT NULL,
    run_id INTEGER NOT NULL
);

CREATE TABLE photo_origins (
    source VARCHAR NOT NULL,
    origin VARCHAR NOT NULL,
    photo_id VARCHAR NOT NULL,
    file_stamp VARCHAR -- a file's size and time of change when it was read
);

-- A member is named by photo, category and turn, which a change of model mostly leaves alone.
CREATE TABLE style_members (
    member VARCHAR NOT NULL,
    style_id INTEGER NOT NULL,
    fitted_with VARCHAR -- the models whose code k-means last saw; NULL if it joined since
);

CREATE TABLE styles (
    style_id INTEGER NOT NULL,
    category VARCHAR NOT NULL,
    born_on DATE NOT NULL
);

-- Tells a published file that is as it was written from one that someone has added to.
CREATE TABLE publications (
    run_id INTEGER NOT NULL,
    header VARCHAR NOT NULL
);
