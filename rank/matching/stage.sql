-- name: products
CREATE TEMP TABLE indexed_products AS
SELECT
    row_number() OVER (ORDER BY product_id) - 1 AS row_index,
    product_id, source, is_own, category, brand, style_code,
    nullif(department, 'unisex') AS department
FROM data.products
WHERE presence != 'delisted';
SELECT row_index, product_id FROM indexed_products ORDER BY row_index;

-- name: search_groups
-- An unknown or unisex department is compatible with every other.
WITH rival_groups AS (
    SELECT source, category, department, list(row_index ORDER BY row_index) AS rival_rows
    FROM indexed_products
    WHERE NOT is_own
    GROUP BY ALL
),

own_groups AS (
    SELECT
        searched.category,
        searched.department,
        list(row_index ORDER BY row_index) AS own_rows,
        coalesce(max(rejections), 0) AS max_rejections
    FROM (SELECT DISTINCT category, department FROM rival_groups) AS searched
    JOIN indexed_products AS own
        ON own.category = searched.category AND coalesce(own.department = searched.department, true)
    LEFT JOIN (
        SELECT product_id, count(*) AS rejections
        FROM entered.match_decisions
        WHERE NOT is_confirmed
        GROUP BY ALL
    ) USING (product_id)
    WHERE is_own
    GROUP BY ALL
)

SELECT rival_rows, own_rows, max_rejections
FROM rival_groups AS rival
JOIN own_groups AS own
    ON (own.category, own.department) IS NOT DISTINCT FROM (rival.category, rival.department);

-- name: store_candidates
CREATE TABLE data.match_candidates AS
WITH identifiers AS (
    FROM (
        SELECT product_id, barcode AS identifier FROM data.barcodes
        UNION
        SELECT
            product_id,
            regexp_replace(lower(strip_accents(brand || chr(31) || style_code)), '[\pP\pZ]', '', 'g')
        FROM indexed_products
        WHERE regexp_matches(style_code, '[1-9]')
    )
    JOIN indexed_products USING (product_id)
    -- A code on more products than a design has colourways is a placeholder.
    QUALIFY count(*) OVER (PARTITION BY source, identifier) <= 30
),

close_pairs AS (
    SELECT own.product_id, rival.product_id AS rival_product_id, round(least(scores, 1), 4) AS score
    FROM pairs
    JOIN indexed_products AS own ON own.row_index = query_rows
    JOIN indexed_products AS rival ON rival.row_index = candidate_rows
    LEFT JOIN entered.match_decisions AS d
        ON d.product_id = own.product_id AND d.rival_product_id = rival.product_id
    QUALIFY is_confirmed OR count(*) FILTER (is_confirmed IS NOT false) OVER (
        PARTITION BY own.product_id, rival.source ORDER BY scores DESC, rival.product_id
    ) <= $limit
)

SELECT product_id, rival_product_id, max(score) AS score, bool_or(is_exact) AS is_exact
FROM (
    SELECT *, false AS is_exact FROM close_pairs
    UNION ALL
    SELECT own.product_id, rival.product_id, 1, true
    FROM identifiers AS own JOIN identifiers AS rival USING (identifier)
    WHERE own.is_own AND NOT rival.is_own
)
GROUP BY ALL
ORDER BY ALL;
