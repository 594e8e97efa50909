-- name: products
CREATE TABLE staging.data.listings AS
FROM (
    SELECT
        p.product_id,
        p.source,
        p.url,
        p.name,
        p.brand,
        p.sku,
        coalesce(p.department, s.department) AS department,
        'f' || left(md5(n.namespace || '/' || coalesce(p.family, min(p.product_id) OVER rating_pool)), 11)
            AS family_id,
        p.pack_size,
        o.price,
        o.list_price,
        coalesce(o.currency, s.currency) AS currency,
        o.* EXCLUDE (
            product_key, observed_on, price, list_price, currency, stock_count, size_stock_counts
        ),
        p.first_seen,
        p.last_seen,
        v.presence,
        s.is_own,
        v.delisted_on,
        o.stock_count,
        o.size_stock_counts,
        p.launched_on,
        p.style_code,
        p.shop_category
    FROM products AS p
    JOIN sources AS s USING (source)
    JOIN (FROM id_namespaces WHERE is_primary) AS n USING (source)
    JOIN product_presence AS v USING (product_id)
    JOIN staging.data.product_keys USING (product_id)
    JOIN staging.data.latest_observations AS o USING (product_key)
    -- Where a shop names no families, colourways are recognised by their shared ratings. The
    -- larger an exact count, the less of the name has to agree.
    WINDOW rating_pool AS (
        PARTITION BY p.source, p.brand, o.rating, o.rating_count, coalesce(
            CASE
                WHEN o.rating_count > 200 AND o.rating_count % 50 > 0 AND NOT o.rating_count_is_rounded
                    THEN array_to_string(string_split(p.name, ' ')[:3], ' ')
                WHEN o.rating_count >= 5 THEN p.name
            END,
            p.product_id
        )
    )
)
ORDER BY source, position, product_id;

CREATE TABLE staging.data.photos AS
SELECT
    'u' || left(md5(concat_ws('/', namespace, holder, origin)), 15) AS use_id,
    photo_id,
    source,
    origin,
    product_id,
    position,
    story_url,
    story_title,
    published_on,
    coalesce(design_id, photo_id) AS design_id
FROM photo_uses
JOIN photo_origins USING (source, origin)
JOIN (FROM id_namespaces WHERE is_primary) USING (source)
LEFT JOIN seen.designs USING (photo_id)
-- A holder shows the photos that it had when last seen with any that could be fetched.
QUALIFY rank() OVER (PARTITION BY source, holder ORDER BY seen_on DESC, run_id DESC) = 1
ORDER BY source, origin, use_id;

CREATE TABLE staging.data.sources AS FROM sources;
CREATE TABLE staging.data.crawls AS
SELECT
    source, location, observed_on,
    is_complete AND crawl_id NOT IN (FROM partial_crawls) AS is_complete, products, run_id
FROM crawls;
CREATE TABLE staging.data.variant_skus AS
SELECT DISTINCT product_id, unnest(variant_skus) AS sku FROM descriptions;
CREATE TABLE staging.data.barcodes AS
SELECT DISTINCT product_id, unnest(barcodes) AS barcode FROM descriptions;
