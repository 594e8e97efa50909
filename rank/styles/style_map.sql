-- name: style_embeddings
SELECT style_id, embedding FROM data.garments WHERE list_contains($garment_ids, garment_id);
