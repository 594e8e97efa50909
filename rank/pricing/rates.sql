-- name: rates_in_use
SELECT
    currency,
    (FROM data.home_currency) AS home_currency,
    exchange_rate AS rate,
    max(exchange_rate_date) AS valid_from,
    count(*) AS products
FROM data.prices
WHERE presence != 'delisted' AND price IS NOT NULL
    AND data.is_in_scope(
        data.scope_of($sources, $verticals, $department, $prices),
        source, category, kind, department, price_band
    )
GROUP BY currency, exchange_rate
ORDER BY currency, valid_from NULLS FIRST;
