-- name: products
WITH first_photos AS (
    SELECT product_id, arg_min(photo_id, position) AS photo_id
    FROM data.photos SEMI JOIN scored USING (product_id)
    GROUP BY product_id
)

SELECT
    product_id, p.sku, p.name, p.source, p.price, p.currency, p.first_seen, p.presence,
    scored.probability, scored.answer, p.url, p.category, first_photos.photo_id
FROM scored
JOIN data.products AS p USING (product_id)
LEFT JOIN first_photos USING (product_id)
ORDER BY scored.rank;

-- name: published_members
SELECT product_id, m.probability, m.answer
FROM data.tracker_products AS m
JOIN data.products AS p USING (product_id)
LEFT JOIN data.prices AS prices USING (product_id)
WHERE m.tracker_id = $tracker_id
    AND data.is_in_scope(
        data.scope_of($sources, $verticals, $department, $prices),
        p.source, p.category, p.kind, p.department, prices.price_band
    )
ORDER BY p.presence = 'delisted', m.probability DESC, product_id;

-- name: product_words
SELECT coalesce(
    concat((
        SELECT string_agg(value || ' ', '' ORDER BY attribute)
        FROM data.product_attributes
        WHERE product_id = $product_id
            AND attribute IN ('colour', 'fabric', 'pattern', 'silhouette')
            AND value != 'plain'
    )) || coalesce(kind, category),
    name
)
FROM data.products
WHERE product_id = $product_id;
