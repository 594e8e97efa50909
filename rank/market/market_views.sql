CREATE VIEW prices AS
SELECT
    product_id, source, is_own, department, category, kind, style_id, currency, price, full_price,
    markdown, has_unseen_list_price, price_band, advertised_discount, is_permanent_sale,
    comparable_currency, comparable_price, comparable_full_price, exchange_rate, exchange_rate_date
FROM data.prices
WHERE presence != 'delisted';
COMMENT ON VIEW prices IS 'One row per product that is not delisted. Prices are per garment.';
COMMENT ON COLUMN prices.full_price IS
'The highest price that it was seen at, or a higher list price unless the sale is permanent.';
COMMENT ON COLUMN prices.markdown IS
'How far it is below the highest price that it was seen at, from a tenth on; NULL if seen once.';
COMMENT ON COLUMN prices.has_unseen_list_price IS
'It shows a crossed-out price that it was never seen at, which counts as no markdown.';
COMMENT ON COLUMN prices.price_band IS
'entry, mid or premium: its full price among the rivals'' in its category and comparable currency.';
COMMENT ON COLUMN prices.advertised_discount IS 'How far it is below its crossed-out price.';
COMMENT ON COLUMN prices.is_permanent_sale IS
'History shows that its crossed-out price is not a price that the shop charges.';
COMMENT ON COLUMN prices.comparable_currency IS
'The home currency if there is an exchange rate, and otherwise its own.';
COMMENT ON COLUMN prices.exchange_rate IS 'Home units for one unit of its currency; NULL if none.';
COMMENT ON COLUMN prices.exchange_rate_date IS 'The date of a dated rate; NULL for a fixed one.';

CREATE VIEW exchange_rates AS SELECT * EXCLUDE (applies_from) FROM data.exchange_rates;
COMMENT ON VIEW exchange_rates IS
'One row per currency and date, and one with no date for a fixed rate in the settings.';
COMMENT ON COLUMN exchange_rates.rate IS 'Units of home_currency for one unit of currency.';

CREATE MACRO data.in_scope(scope) AS TABLE
FROM data.prices WHERE data.is_in_scope(scope, source, category, kind, department, price_band);

CREATE MACRO data.offered(scope) AS TABLE FROM data.in_scope(scope) WHERE presence != 'delisted';

CREATE MACRO data.ladder(price, markdown, full_price, advertised_discount) AS {
    'products': count(*),
    'lowest': min(price),
    'lower_quartile': quantile_cont(price, 0.25),
    'median': median(price),
    'upper_quartile': quantile_cont(price, 0.75),
    'highest': max(price),
    'share_marked_down': avg((markdown > 0)::INTEGER),
    'markdown_depth': round(avg(nullif(markdown, 0)), 4),
    'median_full_price': median(full_price),
    'discounted': count(*) FILTER (advertised_discount > 0),
    'discount_depth': round(avg(nullif(advertised_discount, 0)), 4),
    'marked_down': sum((markdown > 0)::INTEGER)::BIGINT
};

CREATE VIEW price_ladders AS
SELECT
    style_id,
    category,
    source,
    comparable_currency AS currency,
    unnest(data.ladder(comparable_price, markdown, comparable_full_price, advertised_discount)),
    max(exchange_rate) FILTER (prices.currency != comparable_currency) AS exchange_rate
FROM prices
WHERE price IS NOT NULL AND style_id IS NOT NULL
GROUP BY style_id, category, source, comparable_currency;
COMMENT ON VIEW price_ladders IS
'One row per style, source and currency. Prices are per garment, in the home currency if possible.';
COMMENT ON COLUMN price_ladders.discounted IS 'How many products show a crossed-out price.';
COMMENT ON COLUMN price_ladders.exchange_rate IS
'The rate used, or the highest of several; NULL if nothing was converted.';

CREATE VIEW new_in AS
SELECT p.product_id, p.source, p.name, p.url, p.first_seen, priced.category, priced.style_id
FROM data.products AS p
JOIN data.watching AS w USING (source)
JOIN prices AS priced USING (product_id)
WHERE p.first_seen > w.comparable_since;
COMMENT ON VIEW new_in IS
'One row per listed product that arrived while its shop was watched, and not with a new page.';

CREATE VIEW sales AS
SELECT product_id, sold_on, sum(units)::BIGINT AS units, sum(revenue) AS revenue
FROM entered.sales
GROUP BY product_id, sold_on;
COMMENT ON VIEW sales IS 'One row per product and day of your imported sales.';
