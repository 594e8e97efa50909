-- name: create_table
CREATE TABLE data.tracker_products (
    tracker_id INTEGER, product_id VARCHAR, probability DOUBLE, answer BOOLEAN
);

CREATE VIEW tracker_products AS
SELECT
    m.tracker_id, t.name, m.product_id, p.name AS product_name, p.source, p.presence,
    m.probability, m.answer IS NOT NULL AS is_confirmed
FROM data.tracker_products AS m
JOIN entered.trackers AS t ON t.tracker_id = m.tracker_id
JOIN data.products AS p ON p.product_id = m.product_id;
COMMENT ON VIEW tracker_products IS 'One row per tracker and member product, delisted ones included.';
COMMENT ON COLUMN tracker_products.name IS 'The tracker''s name.';
COMMENT ON COLUMN tracker_products.probability IS 'That it is a member: from 0.4 to 1.';
COMMENT ON COLUMN tracker_products.is_confirmed IS 'The user accepted it, or gave it as an example.';

-- name: insert_members
INSERT INTO data.tracker_products SELECT $tracker_id, product_id, probability, answer FROM members;
