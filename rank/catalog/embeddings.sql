-- name: product_ids
SELECT product_id FROM data.products ORDER BY product_id;

-- name: semantic_embeddings
SELECT product_id, s.embedding
FROM data.semantic_embeddings AS s JOIN data.garments USING (garment_id)
WHERE product_id IS NOT NULL;

-- name: title_embeddings
SELECT product_ids, embedding FROM data.title_embeddings;
