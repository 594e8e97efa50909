-- One row for each user and item. An item is a product, or one of declared_items.
CREATE TABLE ratings (
    user_id VARCHAR NOT NULL,
    item_id VARCHAR NOT NULL,
    stars TINYINT NOT NULL CHECK (stars BETWEEN 1 AND 5),
    origin VARCHAR NOT NULL -- dashboard, file or review
);

CREATE TABLE declared_items (item_id VARCHAR NOT NULL, name VARCHAR);

-- What a table of users or items said of them, as in recommend/twins/features.py.
CREATE TABLE rating_facts (
    side VARCHAR NOT NULL, -- user or item
    owner VARCHAR NOT NULL,
    trait VARCHAR NOT NULL,
    term VARCHAR NOT NULL,
    amount DOUBLE NOT NULL
);
