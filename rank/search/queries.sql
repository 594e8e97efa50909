-- name: matches
WITH first_photos AS (
    SELECT product_id, arg_min(photo_id, position) AS photo_id
    FROM data.photos SEMI JOIN hits USING (product_id)
    GROUP BY product_id
)

SELECT
    p.product_id, p.sku, p.name, p.source, p.price, round(hits.score, 3) AS score,
    p.url, p.list_price, p.currency, p.pack_size, p.in_stock, p.rating, p.rating_count,
    r.category, r.popularity, r.popularity_low, r.popularity_high, r.is_predicted,
    prices.style_id, first_photos.photo_id
FROM hits
JOIN data.products AS p USING (product_id)
JOIN ranking AS r USING (product_id)
LEFT JOIN data.prices AS prices USING (product_id)
LEFT JOIN first_photos USING (product_id)
ORDER BY hits.position;
