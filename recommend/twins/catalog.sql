-- name: items
-- Both scripts run on the staging or the published database.
SELECT
    product_id AS item_id, product_id, p.source, p.name, p.url, p.department, p.family_id,
    r.category, r.kind, g.photo_id, g.box, g.embedding, p.presence != 'delisted' AS is_current,
    price_band
FROM data.products AS p
JOIN data.ranking AS r USING (product_id)
LEFT JOIN (SELECT product_id, price_band FROM data.prices) USING (product_id)
LEFT JOIN (SELECT * EXCLUDE (product_id) FROM data.garments) AS g USING (garment_id)
UNION ALL BY NAME
SELECT item_id, name, item_id AS family_id, true AS is_current FROM entered.declared_items;

-- name: item_attributes
WITH product_attributes AS (
    SELECT
        p.product_id AS owner, r.category, r.kind, g.colour_family AS colour, g.pattern, g.sleeve,
        g.neckline, g.fit, g.fabric, p.department, p.brand
    FROM data.products AS p
    JOIN data.ranking AS r USING (product_id)
    LEFT JOIN data.garments AS g USING (garment_id)
),

imported_attributes AS (SELECT * EXCLUDE (side) FROM entered.rating_facts WHERE side = 'item')

SELECT owner, trait, trait || '=' || lower(tag) AS term, 1::DOUBLE AS amount
FROM (UNPIVOT product_attributes ON COLUMNS(* EXCLUDE (owner)) INTO NAME trait VALUE tag)
ANTI JOIN imported_attributes USING (owner, trait)
UNION ALL
FROM imported_attributes;
