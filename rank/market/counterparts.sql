-- name: sources_by_role
SELECT role, list(source ORDER BY source)
FROM (
    SELECT if(is_own, 'own', 'rival') AS role, source FROM data.products
    UNION
    SELECT 'magazine', source FROM data.shown
)
GROUP BY role;
