CREATE TABLE match_decisions (
    product_id VARCHAR NOT NULL,
    rival_product_id VARCHAR NOT NULL,
    is_confirmed BOOLEAN NOT NULL, -- false if the user rejected the match
    decided_on DATE NOT NULL
);
