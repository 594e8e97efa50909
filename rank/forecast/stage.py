"""The stage that forecasts each style's share, and backtests the forecasts."""

from dataclasses import asdict
from pathlib import Path

import numpy as np

from rank.forecast.shares import forecast_shares
from rank.momentum.weekly_shares import load_weekly_shares
from warehouse.arrays import to_arrow_table
from warehouse.database import Database, load_script
from warehouse.scope import WHOLE_MARKET

_STORE_FORECASTS = load_script(__file__, "store_forecasts")
_STORE_SKILL = load_script(__file__, "store_skill")
_FORECAST_VIEWS = load_script(Path(__file__).with_name("forecast_views.sql"))


def forecast_styles(staging: Database) -> None:
    """Write `data.forecasts` and `data.forecast_skill`, and their views."""
    forecasts = forecast_shares(load_weekly_shares(staging, "style", **WHOLE_MARKET))
    share, share_low, share_high = forecasts.bounds.reshape(3, -1)
    rows = {
        "style_id": np.tile(np.array(forecasts.subjects, np.int32), len(forecasts.weeks)),
        "week": forecasts.weeks.repeat(len(forecasts.subjects)),
        "share": share,
        "share_low": share_low,
        "share_high": share_high,
    }
    staging.execute(_STORE_FORECASTS, new_forecasts=to_arrow_table(rows))
    if forecasts.skill:
        staging.execute(_STORE_SKILL, **asdict(forecasts.skill))
    staging.execute(_FORECAST_VIEWS)
