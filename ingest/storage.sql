-- name: store_source
DELETE FROM sources WHERE source = $source;
INSERT INTO sources VALUES ($source, $is_own, $is_simulated, $department, $currency);
-- A renamed source keeps its namespace, so a new source with its former name needs another.
INSERT INTO id_namespaces
SELECT
    $source,
    if($source IN (SELECT namespace FROM id_namespaces), $source || '#' || $run_id, $source),
    true
WHERE $source NOT IN (SELECT source FROM id_namespaces);

-- name: store_removals
-- A product whose URL changed is in the listings as well, and then has the new URL by now.
INSERT INTO removals
SELECT product_id, $day FROM products ANTI JOIN removals USING (product_id)
WHERE source = $source AND url IN (SELECT url FROM gone_urls);

-- name: store_story_photos
CREATE TEMP TABLE merged_uses AS
SELECT $source AS source, *, $medium AS medium, $run_id AS run_id FROM new_uses
UNION ALL BY NAME
SELECT old.* FROM photo_uses AS old SEMI JOIN new_uses USING (holder) WHERE old.source = $source;
DELETE FROM photo_uses WHERE source = $source AND holder IN (SELECT holder FROM new_uses);
INSERT INTO photo_uses BY NAME
FROM merged_uses
QUALIFY row_number() OVER (PARTITION BY holder, origin ORDER BY seen_on DESC, run_id DESC) = 1;
DROP TABLE merged_uses;

-- name: load_listings
CREATE TEMP TABLE changed_products (product_id VARCHAR);
-- Observations are joined with crawls on `observed_on` too, which skips the row groups of other days.
CREATE TEMP TABLE retracted_crawls (crawl_id UBIGINT, observed_on DATE);

CREATE TEMP TABLE incoming_descriptions AS
SELECT *, if(images IS NULL, NULL, $medium) AS medium FROM new_descriptions;

-- DuckDB keeps a dropped table until the commit, so batches must not merge a description again.
CREATE TEMP TABLE merged_ids (description_index BIGINT, earlier_id UBIGINT, merged_id UBIGINT);

CREATE TEMP TABLE location_crawls AS FROM crawls WHERE source = $source AND location = $location;

CREATE TEMP TABLE incoming_crawls AS
SELECT
    observed_on,
    coalesce(crawl_id, hash($source, $location, observed_on, $run_id, $fingerprint)) AS crawl_id,
    -- A rolling export may start in the middle of its first day.
    $is_replacement AND NOT coalesce(
        observed_on = min(observed_on) OVER ()
        AND table_starts_on < observed_on
        AND max(observed_on) OVER () > (SELECT max(observed_on) FROM location_crawls),
        false
    ) AS is_replacement,
    is_complete IS TRUE AS was_complete
FROM (SELECT DISTINCT observed_on FROM new_listings) LEFT JOIN location_crawls USING (observed_on);

-- name: retract_content
-- The same bytes now give other days, because of another --date or other options.
INSERT INTO retracted_crawls
SELECT crawl_id, observed_on FROM location_crawls ANTI JOIN incoming_crawls USING (observed_on)
WHERE fingerprint = $fingerprint;

-- name: retract_dropped_days
-- Days that an earlier version of the table had, and that lie after this version's first day.
INSERT INTO retracted_crawls
SELECT crawl_id, observed_on FROM location_crawls ANTI JOIN incoming_crawls USING (observed_on)
WHERE observed_on > (SELECT min(observed_on) FROM incoming_crawls)
    AND table_starts_on <= (SELECT max(observed_on) FROM incoming_crawls)
    AND EXISTS (FROM location_crawls SEMI JOIN incoming_crawls USING (observed_on));

-- Earlier days are history that a rolling export dropped, unless all their rows moved to days that
-- the last version already covered: then their date was mistyped.
INSERT INTO retracted_crawls
WITH moved_listings AS (
    SELECT DISTINCT product_id, price
    FROM new_listings
    ANTI JOIN (FROM observations SEMI JOIN incoming_crawls USING (crawl_id, observed_on))
        USING (product_id, observed_on)
    WHERE observed_on <= (SELECT max(observed_on) FROM location_crawls)
)

SELECT crawl_id, observed_on
FROM observations AS o
JOIN location_crawls AS c USING (crawl_id, observed_on)
LEFT JOIN moved_listings ON moved_listings.product_id = o.product_id AND moved_listings.price IS NOT DISTINCT FROM o.price
WHERE c.observed_on < (SELECT min(observed_on) FROM incoming_crawls)
    AND c.table_starts_on IS NOT NULL
    AND c.run_id = (SELECT max(run_id) FROM location_crawls)
    AND EXISTS (FROM location_crawls SEMI JOIN incoming_crawls USING (observed_on))
GROUP BY crawl_id, observed_on
HAVING count(moved_listings.product_id) = count(*);

-- name: delete_retracted
INSERT INTO retracted_crawls SELECT crawl_id, observed_on FROM incoming_crawls WHERE is_replacement;
INSERT INTO changed_products
SELECT product_id FROM observations SEMI JOIN retracted_crawls USING (crawl_id, observed_on)
UNION
SELECT product_id FROM incoming_descriptions;
DELETE FROM observations AS o USING (SELECT DISTINCT * FROM retracted_crawls) AS c
WHERE o.crawl_id = c.crawl_id AND o.observed_on = c.observed_on;

-- name: store_observations
-- What a repeated crawl leaves unknown, the earlier one of that day may have given. A complete
-- crawl inherits only descriptive fields. `new_listings` has one row per product and day.
CREATE TEMP TABLE earlier_observations AS
FROM observations
SEMI JOIN (FROM incoming_crawls WHERE NOT is_replacement) USING (crawl_id, observed_on)
SEMI JOIN new_listings USING (product_id, observed_on);
DELETE FROM observations AS o USING earlier_observations AS e
WHERE o.product_id = e.product_id AND o.crawl_id = e.crawl_id AND o.observed_on = e.observed_on;

CREATE TEMP TABLE merged_descriptions AS
SELECT
    i.product_id,
    description_index,
    earlier_id,
    {
        'sku': coalesce(i.sku, d.sku),
        'url': coalesce(i.url, d.url),
        'name': coalesce(i.name, d.name),
        'brand': coalesce(i.brand, d.brand),
        'family': coalesce(i.family, d.family),
        'shop_category': coalesce(i.shop_category, d.shop_category),
        'department': coalesce(i.department, d.department),
        'pack_size': coalesce(i.pack_size, d.pack_size),
        'variant_skus': coalesce(i.variant_skus, d.variant_skus),
        'images': coalesce(i.images, d.images),
        'medium': coalesce(i.medium, d.medium),
        'launched_on': coalesce(i.launched_on, d.launched_on),
        'style_code': coalesce(i.style_code, d.style_code),
        'barcodes': coalesce(i.barcodes, d.barcodes)
    } AS description,
    md5_number_lower(to_json(description)::VARCHAR) AS merged_id
FROM (
    SELECT description_index, description_id AS earlier_id
    FROM new_listings LEFT JOIN earlier_observations USING (product_id, observed_on)
    EXCEPT
    SELECT description_index, earlier_id FROM merged_ids
)
JOIN incoming_descriptions AS i USING (description_index)
LEFT JOIN descriptions AS d ON d.product_id = i.product_id AND d.description_id = earlier_id;
INSERT INTO merged_ids SELECT description_index, earlier_id, merged_id FROM merged_descriptions;

INSERT INTO observations BY NAME
SELECT
    i.product_id,
    i.observed_on,
    c.crawl_id,
    merged_id AS description_id,
    coalesce(i.price, o.price) AS price,
    if(i.price IS NULL, o.list_price, i.list_price) AS list_price,
    coalesce(i.currency, o.currency) AS currency,
    coalesce(i.in_stock, o.in_stock) AS in_stock,
    coalesce(i.sizes_in_stock, o.sizes_in_stock) AS sizes_in_stock,
    coalesce(i.sizes_sold_out, o.sizes_sold_out) AS sizes_sold_out,
    coalesce(i.rating, o.rating) AS rating,
    coalesce(i.rating_count, o.rating_count) AS rating_count,
    if(i.rating_count IS NULL, o.rating_count_is_rounded, i.rating_count_is_rounded)
        AS rating_count_is_rounded,
    coalesce(i.review_count, o.review_count) AS review_count,
    coalesce(i.position, o.position) AS position,
    coalesce(i.is_advert, o.is_advert) AS is_advert,
    coalesce(i.stock_count, o.stock_count) AS stock_count,
    coalesce(i.size_stock_counts, o.size_stock_counts) AS size_stock_counts
FROM new_listings AS i
JOIN incoming_crawls AS c USING (observed_on)
LEFT JOIN earlier_observations AS e USING (product_id, observed_on)
LEFT JOIN (FROM earlier_observations WHERE NOT $is_complete) AS o USING (product_id, observed_on)
JOIN merged_ids AS m
    ON m.description_index = i.description_index AND earlier_id IS NOT DISTINCT FROM e.description_id
ORDER BY i.observed_on, i.product_id;

INSERT INTO descriptions BY NAME
SELECT product_id, description_id, description.*
FROM (
    SELECT DISTINCT ON (product_id, description_id) product_id, description_id, description
    FROM (SELECT product_id, merged_id AS description_id, description FROM merged_descriptions)
    ANTI JOIN descriptions USING (product_id, description_id)
);
DELETE FROM removals AS r USING new_listings AS i
WHERE r.product_id = i.product_id AND r.removed_on <= i.observed_on;
DROP TABLE earlier_observations;
DROP TABLE merged_descriptions;

-- name: store_crawls
DELETE FROM crawls
WHERE crawl_id IN (SELECT crawl_id FROM retracted_crawls UNION SELECT crawl_id FROM incoming_crawls);
INSERT INTO crawls
SELECT
    $source, $location, observed_on, $is_complete OR (was_complete AND NOT is_replacement),
    0, $run_id, crawl_id, $priority, $fingerprint,
    if(count(*) OVER () > 1, min(observed_on) OVER (), NULL), NULL
FROM incoming_crawls;

ALTER TABLE incoming_crawls RENAME TO changed_crawls;
DROP TABLE incoming_descriptions;
DROP TABLE merged_ids;
DROP TABLE location_crawls;
DROP TABLE retracted_crawls;

-- name: refresh_crawls
-- A hash of several columns is linear in the last one. The second hash keeps changes from cancelling.
UPDATE crawls SET products = totals.products, digest = totals.digest
FROM (
    SELECT crawl_id, count(*) AS products, bit_xor(hash(hash(o))) AS digest
    FROM observations AS o SEMI JOIN changed_crawls USING (crawl_id, observed_on)
    GROUP BY crawl_id
) AS totals
WHERE crawls.crawl_id = totals.crawl_id;
DROP TABLE changed_crawls;

-- name: refresh_products
-- Derives `products` and `photo_uses`: each field comes from the latest crawl that gave it.
CREATE TEMP TABLE dated_descriptions AS
FROM descriptions
JOIN (
    SELECT
        product_id, description_id, min(first_seen) AS first_seen, max(observed_on) AS last_seen,
        max(observed_on + to_microseconds(crawl_rank)) AS recency
    FROM condensed_observations
    JOIN (
        SELECT
            crawl_id, observed_on,
            row_number() OVER (PARTITION BY observed_on ORDER BY priority, location) AS crawl_rank
        FROM crawls WHERE source = $source
    ) USING (crawl_id)
    SEMI JOIN changed_products USING (product_id)
    GROUP BY ALL
) USING (product_id, description_id);

DELETE FROM descriptions
WHERE product_id IN (FROM changed_products)
    AND (product_id, description_id) NOT IN (
        SELECT (product_id, description_id) FROM dated_descriptions
    );

DELETE FROM products WHERE product_id IN (FROM changed_products);
INSERT INTO products BY NAME
SELECT
    product_id,
    $source AS source,
    arg_max(
        COLUMNS([
            'sku', 'url', 'name', 'brand', 'family', 'shop_category', 'department', 'pack_size',
            'style_code'
        ]),
        recency
    ),
    min(launched_on) AS launched_on, -- A shop resets the date when it publishes a product again.
    min(first_seen) AS first_seen,
    max(last_seen) AS last_seen
FROM dated_descriptions
GROUP BY product_id;
DELETE FROM removals
WHERE product_id IN (FROM changed_products EXCEPT SELECT product_id FROM dated_descriptions);

-- Photos of earlier days stay, as the fallback for new ones that cannot be fetched.
CREATE TEMP TABLE current_images AS
SELECT product_id, images, medium, last_seen
FROM changed_products
LEFT JOIN (
    FROM dated_descriptions
    WHERE images IS NOT NULL
    QUALIFY recency = max(recency) OVER (PARTITION BY product_id)
) USING (product_id);
DELETE FROM photo_uses AS u USING current_images AS c
WHERE u.product_id = c.product_id
    AND (c.images IS NULL OR u.seen_on >= c.last_seen OR list_contains(c.images, u.origin));
INSERT INTO photo_uses BY NAME
SELECT
    $source AS source, product_id AS holder, product_id, unnest(images) AS origin,
    generate_subscripts(images, 1) AS position, medium, last_seen AS seen_on, $run_id AS run_id
FROM current_images;

DROP TABLE current_images;
DROP TABLE dated_descriptions;
DROP TABLE changed_products;
