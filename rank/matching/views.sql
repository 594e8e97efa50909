CREATE TABLE data.matches AS
SELECT product_id, rival_product_id, rank, score, price_ratio, full_price_ratio, status, rival_source
FROM scoped_matches
WHERE status != 'rejected'
ORDER BY product_id, rank;
CREATE VIEW matches AS FROM data.matches;
COMMENT ON VIEW matches IS
'One row per own product and close rival product: the five closest in each rival shop, and every exact or confirmed one.';
COMMENT ON COLUMN matches.rank IS 'From 1 for each own product. Exact and confirmed matches come first.';
COMMENT ON COLUMN matches.score IS
'From 0.5 (just close enough) to 1 (identical). NULL for a confirmed pair that is not among the closest.';
COMMENT ON COLUMN matches.price_ratio IS
'Your price over the rival''s, per garment, in the home currency. NULL without an exchange rate.';
COMMENT ON COLUMN matches.full_price_ratio IS 'The same for the prices before discounts.';
COMMENT ON COLUMN matches.status IS
'exact (the same barcode, or brand and style code), confirmed (by you) or similar.';

CREATE TABLE data.product_price_positions AS FROM scoped_product_positions ORDER BY product_id;
CREATE VIEW product_price_positions AS FROM data.product_price_positions;
COMMENT ON VIEW product_price_positions IS
'One row per own product with a priced match: the geometric mean of its price ratios.';
COMMENT ON COLUMN product_price_positions.price_ratio_low IS
'With price_ratio_high, a 95% interval; or if is_verified, the lowest and highest ratio.';
COMMENT ON COLUMN product_price_positions.verdict IS
'dearer or cheaper (the whole interval is over 2% from parity), no clear difference, or too few to say.';
COMMENT ON COLUMN product_price_positions.is_verified IS
'It has exact or confirmed matches, and only those are used.';

CREATE TABLE data.own_products AS FROM scoped_own_products ORDER BY product_id;
CREATE TABLE data.kind_positions AS FROM scoped_kind_positions ORDER BY kind;
CREATE VIEW kind_price_positions AS FROM data.kind_positions;
COMMENT ON VIEW kind_price_positions IS
'One row per kind of own product: the geometric mean of its designs'' price ratios, with a 95% interval.';
