-- name: photo_model
SELECT * EXCLUDE (outcome) FROM data.photo_models WHERE outcome = $outcome;
