-- name: style_names
SELECT style_id, name FROM data.styles;
