CREATE VIEW forecasts AS FROM data.forecasts;
COMMENT ON VIEW forecasts IS
'One row per style and coming week: its share of the range, with an 80% interval.';

CREATE VIEW forecast_skill AS FROM data.forecast_skill;
COMMENT ON VIEW forecast_skill IS
'One row: the mean error in share when the last weeks were held out, beside two naive forecasts.';
COMMENT ON COLUMN forecast_skill.coverage IS 'The share of held-out weeks within the interval.';
