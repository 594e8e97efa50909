-- name: store_forecasts
CREATE TABLE data.forecasts AS FROM new_forecasts WHERE share IS NOT NULL ORDER BY ALL;
CREATE TABLE data.forecast_skill (
    weeks INTEGER, styles INTEGER, error DOUBLE, no_change_error DOUBLE, last_year_error DOUBLE,
    coverage DOUBLE, has_skill BOOLEAN
);

-- name: store_skill
INSERT INTO data.forecast_skill
VALUES ($weeks, $styles, $error, $no_change_error, $last_year_error, $coverage, $has_skill);
