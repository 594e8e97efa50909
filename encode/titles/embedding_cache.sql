-- name: uncached_texts
SELECT text FROM texts ANTI JOIN (FROM seen.text_embeddings WHERE model = $version) USING (text) ORDER BY text;

-- name: insert_embeddings
DELETE FROM seen.text_embeddings WHERE model != $version;
INSERT INTO seen.text_embeddings SELECT text, $version, embedding FROM new_embeddings;

-- name: embeddings
SELECT text, embedding FROM seen.text_embeddings SEMI JOIN texts USING (text) WHERE model = $version;
