-- name: shipped_embeddings
SELECT row_index, embedding
FROM matched_products JOIN data.garments USING (product_id)
WHERE is_counted;

-- name: semantic_embeddings
SELECT row_index, s.embedding
FROM matched_products JOIN data.garments USING (product_id)
JOIN data.semantic_embeddings AS s USING (garment_id);

-- name: title_terms
-- Signed feature hashing. Colours are left out of the attributes, as they are out of the photos.
WITH titled AS (
    SELECT row_index, product_id, name, coalesce(p.kind, p.category) AS kind
    FROM matched_products JOIN data.products AS p USING (product_id)
    WHERE name IS NOT NULL
),

terms AS (
    SELECT row_index, unnest(regexp_extract_all(lower(name), '[\pL\pN]{2,}')) AS term, 1 AS weight
    FROM titled
    UNION
    SELECT row_index, 'kind:' || kind, 2 FROM titled WHERE kind IS NOT NULL
    UNION
    SELECT row_index, attribute || ':' || value, 1.5
    FROM titled JOIN data.product_attributes USING (product_id)
    WHERE origin = 'title' AND attribute NOT IN ('kind', 'colour', 'shade', 'wash')
)

SELECT
    row_index,
    (md5_number_lower(term) % $bucket_count)::INTEGER AS bucket,
    sum(if(md5_number_upper(term) % 2 = 0, weight, -weight))::FLOAT AS weight
FROM terms
GROUP BY row_index, bucket;
