-- name: own_product_count
SELECT count(*) FROM query_table($table);

-- name: matched_products
SELECT product_id, kind FROM query_table($table) WHERE is_matched ORDER BY price_ratio DESC, product_id;

-- name: kind_positions
FROM query_table($table)
ORDER BY list_position(['dearer', 'cheaper'], verdict), abs(ln(price_ratio)) DESC, kind;

-- name: product_positions
SELECT
    product_id, positions.* EXCLUDE (product_id, category, kind),
    p.sku, p.name, p.source, p.category, p.kind,
    prices.price, prices.list_price, prices.currency, g.photo_id, g.box
FROM (SELECT DISTINCT product_id FROM scoped_matches)
LEFT JOIN scoped_product_positions AS positions USING (product_id)
JOIN data.products AS p USING (product_id)
JOIN data.prices AS prices USING (product_id)
LEFT JOIN (FROM data.garments WHERE is_counted) AS g USING (product_id)
ORDER BY price_ratio DESC, product_id;

-- name: matches
SELECT
    m.* EXCLUDE (is_same_kind, rival_family_id, rival_price),
    own.sku, own.name, own_prices.price, own_prices.currency,
    rival.sku AS rival_sku,
    rival.name AS rival_name,
    rival.url AS rival_url,
    rival_prices.price AS rival_price,
    rival_prices.list_price AS rival_list_price,
    rival_prices.currency AS rival_currency,
    g.photo_id,
    g.box
FROM scoped_matches AS m
JOIN data.products AS own ON own.product_id = m.product_id
JOIN data.prices AS own_prices ON own_prices.product_id = m.product_id
JOIN data.products AS rival ON rival.product_id = m.rival_product_id
JOIN data.prices AS rival_prices ON rival_prices.product_id = m.rival_product_id
LEFT JOIN data.garments AS g ON g.product_id = m.rival_product_id AND g.is_counted
ORDER BY own.sku, m.product_id, rank, rival_product_id;
