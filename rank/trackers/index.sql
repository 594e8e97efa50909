-- name: products
SELECT
    p.product_id, p.source, p.category, p.kind, p.department, prices.price_band, p.family_id,
    coalesce(p.name, '') AS title, p.brand, p.sku, g.palette[1].hex AS hex
FROM data.products AS p
LEFT JOIN data.prices AS prices ON prices.product_id = p.product_id
LEFT JOIN data.garments AS g ON g.product_id = p.product_id AND g.is_counted
ORDER BY p.product_id;

-- name: style_embeddings
SELECT product_id, embedding FROM data.garments WHERE is_counted AND product_id IS NOT NULL;

-- name: attributes
SELECT product_id, attribute, value, origin FROM data.product_attributes;
