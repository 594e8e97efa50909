-- Macros for scope filters and q-values, shared by the views of every feature.

-- With a cast on each field, DuckDB would bind the whole body of every macro that calls this one
-- when that macro is created.
CREATE MACRO data.scope_of(from_sources, in_verticals, for_department, at_prices) AS {
    'sources': from_sources, 'verticals': in_verticals, 'department': for_department, 'prices': at_prices
}::STRUCT(sources VARCHAR[], verticals VARCHAR[], department VARCHAR, prices VARCHAR[]);
CREATE MACRO data.has_source(scope, source) AS
coalesce(list_contains(scope['sources'], source), true);
CREATE MACRO data.is_in_scope(scope, source, category, kind, department, price_band) AS
data.has_source(scope, source)
AND coalesce(list_has_any(scope['verticals'], [coalesce(category, ''), coalesce(kind, '')]), true)
AND (scope['department'] IS NULL OR department = scope['department'])
AND coalesce(list_contains(scope['prices'], coalesce(price_band, '')), true);

-- Benjamini-Hochberg q-values, in two steps because window functions cannot be nested.
CREATE MACRO data.scaled(p_value) AS
p_value * count(p_value) OVER () / count(p_value) OVER (ORDER BY p_value);
CREATE MACRO data.q_value(p_value, scaled) AS
CASE WHEN p_value IS NOT NULL THEN least(min(scaled) OVER (ORDER BY p_value DESC), 1) END;
