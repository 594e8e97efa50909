-- Each script is the condition of the `ProductFilter` field of its name, on a row of
-- `data.products AS p` and `data.prices AS prices`. Only the conditions in use are compiled.

-- name: is_listed
p.presence != 'delisted'

-- name: subject
p.product_id IN (
    SELECT product_id FROM data.subject_products AS member
    WHERE member.topic = split_part($subject::VARCHAR, ':', 1)
        AND member.subject = substr($subject::VARCHAR, strpos($subject::VARCHAR, ':') + 1)
)

-- name: style
prices.style_id = $style

-- name: trait
p.product_id IN (SELECT product_id FROM data.trait_members WHERE trait_id = $trait)

-- name: like
-- Below this cosine similarity, packshots differ in cut or colour.
p.product_id IN (
    SELECT product_id FROM data.garments
    WHERE is_counted
        AND list_cosine_similarity(embedding::FLOAT[], string_split($like, '_')::FLOAT[]) >= 0.94
)

-- name: category
coalesce(prices.category, 'other') = $category

-- name: kind
prices.kind = $kind

-- name: attribute
p.product_id IN (
    SELECT product_id FROM data.product_attributes AS known
    WHERE known.attribute = split_part($attribute::VARCHAR, ':', 1)
        AND known.value = substr($attribute::VARCHAR, strpos($attribute::VARCHAR, ':') + 1)
)

-- name: shop
p.source = $shop

-- name: is_own
p.is_own = $is_own

-- name: has_price
(prices.price IS NOT NULL) = $has_price

-- name: currency
coalesce(prices.comparable_currency, 'unknown') = $currency

-- name: band
prices.price_band = $band

-- name: min_price
prices.comparable_price >= $min_price

-- name: max_price
prices.comparable_price <= $max_price

-- name: new_since
p.product_id IN (SELECT product_id FROM new_in WHERE first_seen > $new_since)

-- name: is_recent
p.product_id IN (SELECT product_id FROM data.shop_products AS dated WHERE dated.is_recent = $is_recent)

-- name: is_marked_down
(prices.markdown > 0) = $is_marked_down

-- name: original_currency
coalesce(prices.currency, 'unknown') = $original_currency

-- name: exchange_rate
prices.exchange_rate = $exchange_rate

-- name: is_comparable
(p.product_id IN (FROM data.comparable_products)) = $is_comparable

-- name: is_discounted
(prices.advertised_discount > 0) = $is_discounted

-- name: is_permanent_sale
prices.is_permanent_sale = $is_permanent_sale

-- name: has_timed_markdown
(p.product_id IN (SELECT product_id FROM data.price_reductions WHERE days_to_first_markdown >= 0))
= $has_timed_markdown

-- name: has_ended_promotion
(p.product_id IN (SELECT product_id FROM data.price_reductions WHERE outcome = 'ended'))
= $has_ended_promotion

-- name: reduced_on
p.product_id IN (
    SELECT product_id FROM data.price_reductions WHERE $reduced_on BETWEEN started_on AND last_day
    INTERSECT
    SELECT product_id FROM data.observations WHERE observed_on = $reduced_on AND price > 0
)

-- name: sale_start
p.product_id IN (SELECT product_id FROM data.sale_products WHERE started_on = $sale_start)

-- name: is_sold_out
p.in_stock != $is_sold_out

-- name: has_sell_outs
(p.product_id IN (SELECT product_id FROM data.paces WHERE sell_outs > 0)) = $has_sell_outs

-- name: has_restocks
(p.product_id IN (SELECT product_id FROM data.paces WHERE restocks > 0)) = $has_restocks

-- name: has_size_run
(p.product_id IN (SELECT product_id FROM data.size_runs)) = $has_size_run

-- name: is_broken
p.product_id IN (SELECT product_id FROM data.size_runs WHERE is_broken = $is_broken)

-- name: size_range
p.product_id IN (
    SELECT product_id FROM data.size_runs WHERE smallest || ' to ' || largest = $size_range
)

-- name: size
p.product_id IN (
    SELECT product_id FROM data.product_sizes AS s WHERE is_in_run AND s.size = $size AND s.in_stock IS NOT NULL
)

-- name: size_sold_out
p.product_id IN (
    SELECT product_id FROM data.product_sizes AS s WHERE is_in_run AND s.size = $size_sold_out AND NOT s.in_stock
)

-- name: size_sold_out_first
p.product_id IN (
    SELECT product_id FROM data.product_sizes AS s WHERE is_in_run AND s.size = $size_sold_out_first AND sold_out_first
)

-- name: size_restocked
p.product_id IN (
    SELECT product_id FROM data.product_sizes AS s WHERE is_in_run AND s.size = $size_restocked AND restocks > 0
)

-- name: is_delisted
(p.presence = 'delisted') = $is_delisted

-- name: includes_delisted
true
