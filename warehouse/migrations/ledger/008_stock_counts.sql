ALTER TABLE observations ADD COLUMN stock_count BIGINT;
ALTER TABLE observations ADD COLUMN size_stock_counts VARCHAR; -- a JSON object of units by size

ALTER TABLE descriptions ADD COLUMN launched_on DATE;
ALTER TABLE descriptions ADD COLUMN style_code VARCHAR;
ALTER TABLE descriptions ADD COLUMN barcodes VARCHAR[];

ALTER TABLE products ADD COLUMN launched_on DATE;
ALTER TABLE products ADD COLUMN style_code VARCHAR;
