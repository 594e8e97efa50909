-- No column is a list: DuckDB 1.0 cannot read an all-NULL one in the published copy.

CREATE TABLE sales (
    product_id VARCHAR NOT NULL,
    sold_on DATE NOT NULL,
    units BIGINT NOT NULL, -- returns are negative
    revenue DOUBLE
);

CREATE TABLE style_names (style_id INTEGER NOT NULL, name VARCHAR NOT NULL);

CREATE TABLE style_merges (style_id INTEGER NOT NULL, merged_into INTEGER NOT NULL);

CREATE TABLE corrections (
    garment_key VARCHAR NOT NULL,
    is_excluded BOOLEAN NOT NULL,
    category VARCHAR,
    colour VARCHAR,
    style_id INTEGER
);

-- Either a style or a product.
CREATE TABLE shortlist (style_id INTEGER, product_id VARCHAR, added_on DATE NOT NULL);

CREATE TABLE plan_edits (
    style_id INTEGER NOT NULL,
    colour VARCHAR NOT NULL,
    price_point VARCHAR NOT NULL,
    options INTEGER,
    price DOUBLE,
    note VARCHAR
);
