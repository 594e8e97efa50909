-- name: store_values
CREATE TEMP TABLE attribute_values AS
SELECT DISTINCT product_index, category, attribute, value
FROM data.product_cells JOIN data.product_attributes USING (product_id)
WHERE category IS NOT NULL AND value IS NOT NULL;

CREATE TABLE data.traits AS
SELECT
    row_number() OVER (
        ORDER BY category, attribute = 'kind', attribute NOT IN ('colour', 'shade'), attribute, value
    )::INTEGER AS trait_id,
    category,
    attribute,
    value,
    CASE
        WHEN attribute = 'sleeve' AND value != 'sleeveless' THEN value || ' sleeve'
        WHEN attribute = 'fit' AND value != 'oversized' THEN value || ' fit'
        WHEN attribute = 'neckline' AND value IN ('round', 'high', 'square', 'boat', 'scoop')
            THEN value || ' neck'
        ELSE value
    END AS name,
    NULL::INTEGER AS designs,
    NULL::DOUBLE AS stars_above_parts,
    NULL::BOOLEAN AS is_better_rated,
    concat_ws(':', category, attribute, value) AS subject,
    [trait_id] AS items
FROM (SELECT DISTINCT category, attribute, value FROM attribute_values);

CREATE TEMP TABLE trait_products AS
SELECT trait_id, product_index FROM attribute_values JOIN data.traits USING (category, attribute, value);

CREATE TABLE data.baskets AS
SELECT product_index, list(trait_id ORDER BY trait_id) AS items FROM trait_products GROUP BY ALL ORDER BY ALL;

-- name: baskets
-- A family counts once, shared among its colourways. Stars are relative to its shop's mean.
SELECT
    b.items,
    family,
    1 / count(*) OVER (PARTITION BY family) AS weight,
    4 * (r.popularity - avg(r.popularity) OVER (PARTITION BY c.source)) AS stars
FROM data.product_cells AS c
JOIN data.baskets AS b USING (product_index)
JOIN data.rated_ranking AS r USING (product_id)
WHERE is_current AND c.category = $category AND data.is_in_scope(
    data.scope_of($sources, $verticals, $department, $prices), c.source, c.category, c.kind, department, price_band
)
ORDER BY product_index;

-- name: categories
SELECT DISTINCT category FROM data.traits ORDER BY ALL;

-- name: item_groups
-- Attributes that describe one aspect are not combined: "animal + leopard" says nothing new.
SELECT
    trait_id,
    CASE
        WHEN attribute IN ('shade', 'wash') THEN 'colour'
        WHEN attribute = 'print' THEN 'pattern'
        WHEN attribute = 'fit' THEN 'silhouette'
        WHEN attribute = 'details' THEN value
        ELSE attribute
    END
FROM data.traits;

-- name: store_combinations
INSERT INTO data.traits
SELECT
    c.trait_id, t.category, 'combination',
    string_agg(t.name, ' + ' ORDER BY t.trait_id), string_agg(t.name, ' + ' ORDER BY t.trait_id),
    c.designs, c.stars_above_parts, c.is_better_rated,
    t.category || ':' || string_agg(t.attribute || ':' || t.value, ':' ORDER BY t.trait_id),
    c.items
FROM (
    SELECT *, unnest(items) AS item
    FROM (SELECT *, (SELECT count(*) FROM data.traits) + row_number() OVER (ORDER BY items) AS trait_id FROM new_combinations)
) AS c
JOIN data.traits AS t ON t.trait_id = c.item
GROUP BY c.trait_id, t.category, c.designs, c.stars_above_parts, c.is_better_rated, c.items;

INSERT INTO trait_products
SELECT c.trait_id, product_index
FROM (SELECT trait_id, len(items) AS item_count, unnest(items) AS item FROM data.traits WHERE len(items) > 1) AS c
JOIN trait_products AS part ON part.trait_id = c.item
GROUP BY c.trait_id, product_index, item_count
HAVING count(*) = item_count;
