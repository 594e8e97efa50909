-- name: look_alikes
-- Keeps one garment per duplicate group, preferring a rated one, and then one per family.
WITH candidates AS (
    SELECT
        garment_id, similarity AS likeness, g.product_id, g.source,
        coalesce(p.name, photo.story_title) AS name,
        coalesce(p.url, photo.story_url) AS url,
        p.brand, p.price, p.currency, p.rating, p.rating_count,
        r.popularity, r.popularity_low, r.popularity_high,
        g.category, g.colour, g.style_id, g.photo_id, g.box, p.pack_size, p.list_price,
        p.family_id, photo.design_id
    FROM nearest
    JOIN data.garments AS g USING (garment_id)
    JOIN data.photos AS photo USING (use_id)
    LEFT JOIN data.products AS p ON p.product_id = g.product_id
    LEFT JOIN data.ranking AS r USING (garment_id)
    WHERE g.photo_id IS DISTINCT FROM $excluded_photo_id
        AND coalesce(p.family_id != $excluded_family_id, true)
    QUALIFY row_number() OVER (
        PARTITION BY photo.design_id ORDER BY r.popularity IS NULL, likeness DESC, garment_id
    ) = 1
)

SELECT * EXCLUDE (family_id, design_id)
FROM candidates
QUALIFY row_number() OVER (
    PARTITION BY coalesce(family_id, garment_id) ORDER BY likeness DESC, garment_id
) = 1
ORDER BY likeness DESC, garment_id
LIMIT $limit;

-- name: query_garment
SELECT g.category, embedding, photo_id, family_id
FROM (FROM data.garments WHERE garment_id = $item_id OR (product_id = $item_id AND is_counted)) AS g
LEFT JOIN data.products USING (product_id);

-- name: nearest_style
SELECT style_id, s.name, similarity AS likeness
FROM nearest JOIN data.garments USING (garment_id) JOIN data.styles AS s USING (style_id);
