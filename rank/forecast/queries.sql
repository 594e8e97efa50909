-- name: subjects
SELECT subject FROM data.subjects WHERE topic = $topic AND ($category::VARCHAR IS NULL OR category = $category);

-- name: forecast_skill
FROM forecast_skill;
