-- name: model_versions
SELECT detector, encoder, semantic_model, semantic_revision FROM workspace;

-- name: kinds
SELECT value FROM data.vocabulary WHERE attribute = 'kind' ORDER BY value;

-- name: is_simulated_by_source
SELECT source, is_simulated FROM sources SEMI JOIN runs USING (source) ORDER BY source;
