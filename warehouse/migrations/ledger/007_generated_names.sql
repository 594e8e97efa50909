-- Every name that a style has been given. A run keeps the oldest that is still true.
CREATE TABLE generated_names (
    style_id INTEGER NOT NULL,
    traits VARCHAR[][] NOT NULL, -- pairs of attribute and value
    named_with VARCHAR NOT NULL, -- the versions of the models and the vocabulary
    position BIGINT NOT NULL
);
