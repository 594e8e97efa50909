-- name: top_products
WITH page AS (
    SELECT
        r.*,
        CASE $order
            WHEN 'momentum' THEN r.momentum_percentile
            WHEN 'demand' THEN r.demand_percentile
            WHEN 'predicted' THEN -r.edge
            WHEN 'newest' THEN $today::DATE - p.first_seen
            WHEN 'markdown' THEN -prices.markdown
            WHEN 'sell-outs' THEN -rates.sell_outs
        END AS sort_key,
        count(*) OVER (PARTITION BY r.family_id) AS colourways
    FROM data.ranking AS r
    JOIN data.products AS p USING (product_id)
    JOIN data.prices AS prices USING (product_id)
    LEFT JOIN data.paces AS rates USING (product_id)
    WHERE $product_filter
        AND data.is_in_scope(
            data.scope_of($sources, $verticals, $department, $prices),
            p.source, prices.category, prices.kind, p.department, prices.price_band
        )
        AND ($product_ids::VARCHAR[] IS NULL OR product_id IN (SELECT unnest($product_ids::VARCHAR[])))
        AND ($is_complete OR CASE
            WHEN $order IN ('momentum', 'demand') THEN sort_key IS NOT NULL
            WHEN $order IN ('markdown', 'sell-outs') THEN sort_key < 0
            ELSE r.is_predicted OR $order != 'predicted'
        END)
    QUALIFY $is_complete OR row_number() OVER (PARTITION BY r.family_id ORDER BY sort_key, r.rank) = 1
    ORDER BY sort_key, r.rank
    LIMIT $limit OFFSET $offset
)

SELECT
    CASE WHEN $order != 'rating' OR coalesce(page.popularity, page.edge, demand_percentile) IS NOT NULL
        THEN $offset + row_number() OVER (ORDER BY sort_key, page.rank)
    END AS place,
    p.product_id, p.source, p.name, p.brand, p.url, p.price, p.list_price, p.currency, p.pack_size,
    p.in_stock, p.is_advert, p.rating, p.rating_count, p.last_seen,
    page.category,
    coalesce(page.popularity, predicted) AS popularity,
    coalesce(page.popularity_low, predicted_low) AS popularity_low,
    coalesce(page.popularity_high, predicted_high) AS popularity_high,
    page.colourways,
    (SELECT arg_min(photo_id, position) FROM data.photos WHERE product_id = p.product_id) AS photo_id,
    page.is_predicted, p.first_seen, prices.markdown,
    if(has_momentum_from_demand, recent.demand, rates.momentum) AS momentum,
    rates.sell_outs,
    prices.style_id,
    CASE
        WHEN has_momentum_from_demand THEN
            CASE recent.basis
                WHEN 'listing' THEN 'Judged only by its listing'
                WHEN 'sell-outs' THEN printf(
                    'Sell-outs in four weeks: %d, restocks: %d', recent.sell_outs, recent.restocks
                )
                ELSE printf('%.0f units a week lately', 7 * recent.units_per_day)
            END || printf('. Demand is about %.1f times a typical product''s in its shop.', recent.demand)
        WHEN rates.momentum IS NOT NULL THEN rates.reason
    END AS pace,
    p.presence,
    -- A validated prediction outranks a guess from the listing.
    CASE WHEN prediction.demand IS NULL THEN d.basis ELSE 'predicted' END AS demand_basis,
    coalesce(prediction.demand, d.demand) AS demand,
    coalesce(prediction.demand_low, d.demand_low) AS demand_low,
    coalesce(prediction.demand_high, d.demand_high) AS demand_high
FROM page
JOIN data.products AS p USING (product_id)
JOIN data.prices AS prices USING (product_id)
LEFT JOIN product_momentum AS rates USING (product_id)
LEFT JOIN data.demand AS d USING (product_id)
LEFT JOIN data.recent_demand AS recent USING (product_id)
LEFT JOIN data.predictions AS prediction USING (product_id)
ORDER BY sort_key, page.rank;

-- name: predicted_garments
WITH page AS (
    SELECT prediction.*, g.source, g.use_id, g.category, g.style_id, g.photo_id, g.box
    FROM data.predictions AS prediction
    JOIN data.counted(data.scope_of($sources, $verticals, $department, $prices)) AS g USING (garment_id)
    ANTI JOIN (FROM data.ranking WHERE popularity IS NOT NULL) USING (garment_id)
    ORDER BY edge DESC, garment_id
    LIMIT $limit OFFSET $offset
)

SELECT
    $offset + row_number() OVER (ORDER BY edge DESC, garment_id) AS place,
    page.* EXCLUDE (use_id),
    coalesce(p.name, photo.story_title) AS name,
    coalesce(p.url, photo.story_url) AS url,
    p.brand, p.price, p.currency, p.pack_size
FROM page
JOIN data.photos AS photo USING (use_id)
LEFT JOIN data.products AS p ON p.product_id = page.product_id
ORDER BY place;

-- name: prediction_skill
FROM prediction_skill ORDER BY evidence;

-- name: model_skill
FROM data.model_skill ORDER BY outcome DESC, evidence;
