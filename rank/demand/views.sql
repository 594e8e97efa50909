CREATE VIEW demand AS SELECT * EXCLUDE (measured_demand) FROM data.demand;
COMMENT ON VIEW demand IS
'One row per product with any sign of demand, over the last 13 weeks in which it was listed.';
COMMENT ON COLUMN demand.demand IS 'The posterior median, as a multiple of a typical product in its shop.';
COMMENT ON COLUMN demand.demand_low IS 'The lower end of the 95% interval.';
COMMENT ON COLUMN demand.basis IS
'The strongest evidence: sales, stock counts, sell-outs, or listing (position, ratings, sizes as seen).';
COMMENT ON COLUMN demand.sell_outs IS 'Sizes that sold out at full price; without sizes, the product.';
COMMENT ON COLUMN demand.units_per_day IS 'From your sales, or from falling stock at full price.';

CREATE VIEW recent_demand AS FROM data.recent_demand;
COMMENT ON VIEW recent_demand IS 'As the view demand, over the last four weeks of each shop.';
