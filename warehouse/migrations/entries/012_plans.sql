-- `verticals` and `prices` are JSON lists; with `department` and `plan_sources`, they are the scope.
-- `mix` is a JSON object of shares. The default plan has a row only once its inputs are changed.
CREATE TABLE plans (
    name VARCHAR NOT NULL,
    verticals VARCHAR NOT NULL,
    department VARCHAR,
    prices VARCHAR NOT NULL,
    option_count INTEGER NOT NULL,
    delivery_date DATE,
    mix VARCHAR NOT NULL,
    min_price DOUBLE,
    max_price DOUBLE,
    margin DOUBLE,
    tax_rate DOUBLE,
    hemisphere VARCHAR
);

CREATE TABLE plan_sources (plan VARCHAR NOT NULL, source VARCHAR NOT NULL);

CREATE TABLE plan_carry_overs (plan VARCHAR NOT NULL, product_id VARCHAR NOT NULL);

-- An edit belongs to one plan, and its line may be of any subject. Earlier ones were all of styles.
CREATE OR REPLACE TABLE plan_edits AS
SELECT 'default' AS plan, 'style' AS topic, style_id::VARCHAR AS subject, * EXCLUDE (style_id)
FROM plan_edits;
