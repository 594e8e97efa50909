-- The core public views. They must stay readable by DuckDB 1.x: version 1.4 cannot bind a WITH
-- clause in a view that 2.0 stored.

CREATE VIEW products AS
SELECT * REPLACE (
    sizes_in_stock::JSON::VARCHAR[] AS sizes_in_stock,
    sizes_sold_out::JSON::VARCHAR[] AS sizes_sold_out
)
FROM data.products;
COMMENT ON VIEW products IS 'One row per product in a source, as it was last seen.';
COMMENT ON COLUMN products.family_id IS 'Shared by the colourways of one design.';
COMMENT ON COLUMN products.price IS 'For the whole pack, in the product''s currency.';
COMMENT ON COLUMN products.list_price IS 'The crossed-out price, when it is above the price.';
COMMENT ON COLUMN products.rating IS 'Mean stars from 1 to 5; NULL if unrated.';
COMMENT ON COLUMN products.review_count IS 'Written reviews, where counted apart from ratings.';
COMMENT ON COLUMN products.presence IS
'listed; delisted; or not seen (missing from a partial crawl, or in a block not yet confirmed).';
COMMENT ON COLUMN products.delisted_on IS 'The first day it was known to be missing; NULL unless delisted.';
COMMENT ON COLUMN products.stock_count IS 'Units in stock, where the shop publishes them.';
COMMENT ON COLUMN products.size_stock_counts IS 'A JSON object of the units in stock by size.';
COMMENT ON COLUMN products.launched_on IS 'The earliest launch date that the shop has stated.';
COMMENT ON COLUMN products.style_code IS 'The manufacturer''s code (MPN).';

CREATE VIEW barcodes AS FROM data.barcodes;
COMMENT ON VIEW barcodes IS 'One row per product and barcode (a GTIN padded to 14 digits).';
COMMENT ON COLUMN products.category IS
'From its photo, title and shop category together; NULL if unknown, or if it is not worn, like perfume.';
COMMENT ON COLUMN products.kind IS 'Finer than category: cardigan, jeans, loafers.';

CREATE VIEW product_attributes AS FROM data.product_attributes;
COMMENT ON VIEW product_attributes IS
'One row per product and known attribute value, kind and colour included. It needs no photo. A shade that is named after a colour is left out.';
COMMENT ON COLUMN product_attributes.origin IS 'As in attributes; title includes the shop category.';

CREATE VIEW observations AS
SELECT * EXCLUDE (
    previous_day, was_in_stock, previous_stock_count, has_availability, has_new_sizes, starts_span
) REPLACE (
    sizes_in_stock::JSON::VARCHAR[] AS sizes_in_stock,
    sizes_sold_out::JSON::VARCHAR[] AS sizes_sold_out
)
FROM data.observations;
COMMENT ON VIEW observations IS 'One row per product and day on which it was seen.';

CREATE VIEW photos AS FROM data.photos;
COMMENT ON VIEW photos IS 'One row per use of a photo by a product, story or folder.';
COMMENT ON COLUMN photos.photo_id IS 'Its file is photos/<first two letters>/<photo_id>.jpg.';
COMMENT ON COLUMN photos.origin IS 'The URL or file that it came from.';
COMMENT ON COLUMN photos.design_id IS 'Shared by resized, recompressed or cropped copies.';

CREATE VIEW garments AS SELECT * EXCLUDE (unit) FROM data.garments;
COMMENT ON VIEW garments IS 'One row per garment in each use of a photo (join on use_id).';
COMMENT ON COLUMN garments.category IS 'The detector''s, unless a title settled a doubtful one.';
COMMENT ON COLUMN garments.detected_category IS 'From the photo alone.';
COMMENT ON COLUMN garments.is_primary IS 'The one on sale or, with no listing, the most prominent.';
COMMENT ON COLUMN garments.is_counted IS 'It stands for its product or look, and so has a style.';
COMMENT ON COLUMN garments.is_current IS 'False once its product is delisted.';
COMMENT ON COLUMN garments.garment_key IS 'What a correction is tied to: it outlasts a model.';
COMMENT ON COLUMN garments.box IS 'x1, y1, x2, y2 as fractions of the photo''s width and height.';
COMMENT ON COLUMN garments.wearer IS 'Shared by the garments of one person in the photo.';
COMMENT ON COLUMN garments.print IS 'Finer than pattern: leopard, gingham, paisley.';
COMMENT ON COLUMN garments.details IS 'A list, such as [lace, pleats]; NULL if none is known.';
COMMENT ON COLUMN garments.shade IS 'Finer than colour: butter, chocolate, ecru.';
COMMENT ON COLUMN garments.wash IS 'Only for denim.';
COMMENT ON COLUMN garments.embedding IS 'The style embedding, of unit length. The cosine of two is their similarity.';
COMMENT ON COLUMN garments.typicality IS 'The cosine between its embedding and its style''s mean.';

CREATE VIEW attributes AS
FROM data.attributes
UNION ALL
SELECT garment_id, 'colour', colour, 'photo', palette[1].share FROM data.garments;
COMMENT ON VIEW attributes IS 'One row per garment and known attribute value, with how it is known.';
COMMENT ON COLUMN attributes.origin IS
'title; photo (a model); learnt (from this workspace''s titles); or kind (implied by it).';

CREATE VIEW attribute_heads AS FROM data.attribute_heads;
COMMENT ON VIEW attribute_heads IS
'One row per category and attribute learnt from titles, with its cross-validated accuracy.';

CREATE VIEW sources AS
SELECT source, is_own, is_simulated, first_read, last_read
FROM data.sources
LEFT JOIN (
    SELECT source, min(observed_on) AS first_read, max(observed_on) AS last_read
    FROM data.crawls
    GROUP BY source
) USING (source)
-- A mistyped path is no source for longer than the run that reports it.
WHERE first_read IS NOT NULL
    OR source IN (SELECT source FROM data.photos)
    OR source IN (SELECT source FROM data.runs JOIN data.workspace USING (run_id));
COMMENT ON VIEW sources IS 'One row per source, with the first and last day of its listings.';

CREATE VIEW runs AS
SELECT r.*, coalesce(counted.problems, 0) AS problems
FROM data.runs AS r
LEFT JOIN (
    SELECT run_id, source, count(*) AS problems FROM data.problems GROUP BY ALL
) AS counted USING (run_id, source);
COMMENT ON VIEW runs IS 'One row per source in a run.';
COMMENT ON COLUMN runs.outcome IS 'complete, cut short, blocked, forbidden or failed.';
COMMENT ON COLUMN runs.started_at IS 'In UTC.';

CREATE VIEW problems AS FROM data.problems;
COMMENT ON VIEW problems IS
'One row per photo, page or row that could not be read, under the last run that met it.';

CREATE VIEW workspace AS FROM data.workspace;
COMMENT ON VIEW workspace IS 'The format, the run and the models that made this database.';
