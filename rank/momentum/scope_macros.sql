-- Macros that select the shops, products and garments of a scope.

-- The user's own range is not market evidence, so it counts towards shares only if selected
-- explicitly, or if there is no rival. A shop is recent if it was crawled in the last 42 days.
CREATE MACRO data.watched(scope) AS TABLE
SELECT
    source,
    NOT is_own OR scope['sources'] IS NOT NULL OR bool_and(is_own) OVER () AS sets_share,
    last_day > coalesce(max(last_day) FILTER (NOT is_own) OVER (), max(last_day) OVER ()) - 42 AS is_recent
FROM data.watching
WHERE data.has_source(scope, source);

CREATE MACRO data.watched_lately(scope) AS TABLE
SELECT source, sets_share FROM data.watched(scope) WHERE is_recent;

CREATE MACRO data.is_original(scope, sets_share, copy_of) AS
sets_share AND (
    copy_of IS NULL
    OR copy_of NOT IN (SELECT w.source FROM data.watched_lately(scope) AS w WHERE w.sets_share)
);

CREATE MACRO data.has_shop(scope) AS
EXISTS (FROM data.watching AS w WHERE data.has_source(scope, w.source));

CREATE MACRO data.has_history(scope) AS EXISTS (
    FROM data.evidence AS e SEMI JOIN data.watched_lately(scope) USING (source)
    WHERE e.weeks_ago = 0 AND e.test_family = 'category'
        AND data.is_in_scope(scope, e.source, e.category, e.kind, e.department, e.price_band)
);

-- Includes delisted products.
CREATE MACRO data.products_in(scope) AS TABLE
FROM data.product_cells WHERE data.is_in_scope(scope, source, category, kind, department, price_band);

CREATE MACRO data.counted(scope) AS TABLE
SELECT g.*, p.price_band
FROM data.garments AS g
LEFT JOIN data.prices AS p USING (product_id)
WHERE is_counted
    AND data.is_in_scope(scope, g.source, g.category, g.kind, g.department, p.price_band);

-- Magazine and street photos stand in for products only in a scope that has no shop.
CREATE MACRO data.is_stocked(scope, product_id) AS product_id IS NOT NULL OR NOT data.has_shop(scope);

CREATE MACRO counted_in(
    from_sources := NULL, in_verticals := NULL, for_department := NULL, at_prices := NULL
) AS TABLE
FROM data.counted(data.scope_of(from_sources, in_verticals, for_department, at_prices));
COMMENT ON MACRO TABLE counted_in IS
'The garments that have a style, within any scope. Those from magazines have no product_id.';

-- The largest and the smallest fifth of each group, among those with any member.
CREATE MACRO data.snapshot_status(size, peers) AS CASE
    WHEN size > median(size) OVER (PARTITION BY peers, size > 0)
        AND rank() OVER (PARTITION BY peers, size > 0 ORDER BY size DESC)
        <= ceil(count(*) OVER (PARTITION BY peers, size > 0) / 5) THEN 'trending'
    WHEN size < median(size) OVER (PARTITION BY peers, size > 0)
        AND rank() OVER (PARTITION BY peers, size > 0 ORDER BY size)
        <= ceil(count(*) OVER (PARTITION BY peers, size > 0) / 5) THEN 'lagging'
    ELSE 'steady'
END;
