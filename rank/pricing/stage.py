"""The stage that gives each product its full price, its price in the home currency and its band."""

import pyarrow as pa

from warehouse.database import Database, load_script
from warehouse.settings import Settings

_PRICE_PERIODS = load_script(__file__, "price_periods")
_EXCHANGE_RATES = load_script(__file__, "exchange_rates")
_PRICES = load_script(__file__, "prices")


def build_prices(staging: Database, settings: Settings) -> None:
    """Write `data.exchange_rates`, `data.prices`, `data.price_periods` and `data.price_spans`."""
    fixed_rates = pa.table(
        {
            "currency": pa.array(settings.exchange_rates.keys(), pa.string()),
            "rate": pa.array(settings.exchange_rates.values(), pa.float64()),
        }
    )
    staging.execute(_PRICE_PERIODS)
    staging.execute(_EXCHANGE_RATES, fixed_rates=fixed_rates, home_currency=settings.currency)
    staging.execute(_PRICES, home_currency=settings.currency)
