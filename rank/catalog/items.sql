-- name: garment
SELECT
    g.garment_id, g.garment_key, g.product_id, g.source, g.category, g.kind, g.colour, g.pattern,
    g.photo_id, g.box, g.style_id, g.is_excluded, u.story_title, u.story_url, u.published_on,
    (
        SELECT coalesce(map_from_entries(list((attribute, known_values) ORDER BY position)), MAP {})
        FROM (
            SELECT attribute, position, list(value ORDER BY value) AS known_values
            FROM data.attributes AS a JOIN data.vocabulary USING (attribute, value)
            WHERE a.garment_id = g.garment_id
            GROUP BY ALL
        )
    ) AS attributes
FROM data.garments AS g JOIN data.photos AS u USING (use_id)
WHERE g.garment_id = $item_id OR (g.product_id = $item_id AND g.is_primary)
ORDER BY g.is_counted DESC, u.position
LIMIT 1;

-- name: product
SELECT
    p.product_id, p.source, p.url, p.name, p.brand, p.pack_size, p.price, p.list_price, p.currency,
    p.in_stock, p.rating, p.rating_count, p.is_advert, p.first_seen, p.last_seen, p.presence,
    r.popularity, r.popularity_low, r.popularity_high, r.is_predicted, m.reason AS pace,
    (SELECT arg_min(photo_id, position) FROM data.photos WHERE product_id = $product_id) AS photo_id,
    p.category,
    (
        SELECT coalesce(map_from_entries(list((attribute, known_values) ORDER BY attribute)), MAP {})
        FROM (
            SELECT attribute, list(value ORDER BY value) AS known_values
            FROM data.product_attributes
            WHERE product_id = $product_id
            GROUP BY attribute
        )
    ) AS attributes
FROM products AS p
JOIN ranking AS r USING (product_id)
LEFT JOIN product_momentum AS m USING (product_id)
WHERE product_id = $product_id;

-- name: observations
SELECT observed_on, price, list_price, currency, in_stock, rating, rating_count
FROM data.observations
WHERE observed_on >= $since AND product_id = $product_id
ORDER BY observed_on;

-- name: garment_sample
SELECT photo_id, box, category, colour
FROM data.garments
WHERE is_counted
ORDER BY garment_id
LIMIT $limit;
