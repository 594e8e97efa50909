-- name: comparison_tables
-- A shoot counts once for each style, and a photo only in the story that first had it.
CREATE TABLE data.shown AS
SELECT DISTINCT
    g.style_id, g.category, coalesce(u.story_url, u.design_id) AS story, u.published_on,
    u.source, g.kind, g.department
FROM data.garments AS g
JOIN (
    FROM data.photos
    WHERE product_id IS NULL AND source NOT IN (SELECT source FROM data.sources WHERE is_own)
    QUALIFY row_number() OVER (PARTITION BY design_id ORDER BY published_on, use_id) = 1
) AS u USING (use_id)
WHERE g.is_counted;

CREATE TABLE data.magazine_lead (weeks INTEGER, correlation DOUBLE, p_value DOUBLE);

-- The user's products, and the rivals' in the same departments, categories and price bands. If an
-- own product has no band, or one that no rival has, every band of its category is comparable.
CREATE TABLE data.comparable_products AS
WITH candidates AS (
    FROM prices
    WHERE department IS NULL
        OR EXISTS (FROM prices AS own WHERE own.is_own AND own.department IS NULL)
        OR department IN (SELECT department FROM prices WHERE is_own)
),

bands AS (
    SELECT
        category,
        price_band,
        bool_or(is_own) OR bool_or(bool_or(is_own) AND (price_band IS NULL OR bool_and(is_own)))
            OVER (PARTITION BY category) AS is_comparable
    FROM candidates
    GROUP BY category, price_band
)

SELECT product_id
FROM candidates AS p
JOIN bands AS b ON p.category = b.category AND p.price_band IS NOT DISTINCT FROM b.price_band
WHERE is_comparable
ORDER BY product_id;

-- name: has_own_range
SELECT EXISTS (FROM prices WHERE is_own);

-- name: subject_trends
SELECT subject, status AS trend FROM subjects WHERE topic = $topic AND basis = 'history';

-- name: comparison_views
CREATE VIEW magazine_gaps AS FROM data.magazine_gaps;
COMMENT ON VIEW magazine_gaps IS
'One row per style in the last half year''s stories: its share there and in the rivals'' shops.';
COMMENT ON COLUMN magazine_gaps.is_gap IS 'Magazines show it more than chance would explain.';

CREATE VIEW magazine_lead AS FROM data.magazine_lead;
COMMENT ON VIEW magazine_lead IS
'At most one row: the weeks by which stories run ahead of shares; NULL if chance explains it.';

CREATE VIEW range_gaps AS SELECT * EXCLUDE (kind, name) FROM data.style_gaps;
COMMENT ON VIEW range_gaps IS
'One row per style and price band that you stock (or all): your options against the rivals'' mix.';
COMMENT ON COLUMN range_gaps.rival_options IS 'In the departments and price bands that you stock.';
COMMENT ON COLUMN range_gaps.expected_options IS
'Your options in each price band of the category, distributed like the rivals'' in that band.';
COMMENT ON COLUMN range_gaps.verdict IS 'gap, overweight or in line.';
COMMENT ON COLUMN range_gaps.trend IS 'trending, lagging or steady; NULL without a history.';

CREATE VIEW kind_gaps AS SELECT kind, * EXCLUDE (style_id, kind, name) FROM data.kind_gaps;
COMMENT ON VIEW kind_gaps IS 'As range_gaps, for each kind of product. It needs no photos.';

CREATE VIEW shop_discounts AS SELECT * EXCLUDE (category) FROM data.shop_discounts;
COMMENT ON VIEW shop_discounts IS
'One row per shop: its advertised discounts, observed markdowns and ended promotions.';
COMMENT ON COLUMN shop_discounts.discounted IS 'Listed products that show a crossed-out price.';
COMMENT ON COLUMN shop_discounts.marked_down IS
'Listed products a tenth or more below a price that they were seen at; NULL after one crawl.';
COMMENT ON COLUMN shop_discounts.days_to_first_markdown IS
'The median over timed_markdowns: products launched and then marked down while watched.';
COMMENT ON COLUMN shop_discounts.promotion_days IS
'The median length of the reductions that were seen to start and to end.';

-- name: stories_by_week
SELECT style_id, date_trunc('week', published_on)::DATE AS week, count(DISTINCT story) AS story_count
FROM data.shown
WHERE published_on IS NOT NULL
GROUP BY ALL;

-- name: store_lead
INSERT INTO data.magazine_lead
VALUES (CASE WHEN $p_value <= 0.05 THEN $weeks END, round($correlation, 6), $p_value);
