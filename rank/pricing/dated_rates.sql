-- name: store_import
INSERT INTO exchange_rates BY NAME
SELECT
    *,
    $home_currency AS home_currency,
    (SELECT coalesce(max(import_id), 0) + 1 FROM exchange_rates) AS import_id
FROM new_rates;

-- name: delete_last_import
DELETE FROM exchange_rates WHERE import_id = (SELECT max(import_id) FROM exchange_rates);

-- name: imports
SELECT
    count(*) AS rate_count,
    string_agg(DISTINCT currency, ', ' ORDER BY currency) AS currencies,
    home_currency,
    min(valid_from) AS first_day,
    max(valid_from) AS last_day
FROM exchange_rates
GROUP BY import_id, home_currency
ORDER BY import_id DESC;
