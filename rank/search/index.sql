-- name: products
WITH descriptions AS (
    SELECT
        product_id,
        list(value || CASE
            WHEN attribute = 'neckline' THEN ' neck'
            WHEN attribute = 'sleeve' AND value != 'sleeveless' THEN ' sleeve'
            WHEN attribute = 'print' OR value IN ('floral', 'animal', 'dotted') THEN ' print'
            ELSE ''
        END) AS attribute_values
    FROM data.product_attributes
    GROUP BY product_id
)

SELECT
    p.product_id, p.source, r.category, r.kind, p.department, prices.price_band, r.garment_id,
    coalesce(p.name, '') AS title,
    list_concat([p.sku, p.brand, r.category, g.shade, user_names.name], attribute_values) AS keywords
FROM data.products AS p
JOIN data.ranking AS r ON r.product_id = p.product_id
LEFT JOIN data.prices AS prices ON prices.product_id = p.product_id
LEFT JOIN data.garments AS g ON g.garment_id = r.garment_id
LEFT JOIN descriptions ON descriptions.product_id = p.product_id
LEFT JOIN entered.style_names AS user_names ON user_names.style_id = g.style_id
WHERE p.presence != 'delisted'
ORDER BY r.rank, p.product_id;

-- name: semantic_embeddings
SELECT row_index, embedding FROM data.semantic_embeddings JOIN garment_rows USING (garment_id);

-- name: shipped_embeddings
SELECT row_index, embedding FROM data.garments JOIN garment_rows USING (garment_id);
