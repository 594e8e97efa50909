"""The stage that classifies every subject and product from the history of observations."""

from pathlib import Path

import numpy as np

from rank.momentum.memberships import build_subjects
from rank.momentum.shop_statistics import ShopStatistics, measure_shops
from rank.momentum.snapshots import to_date
from rank.momentum.weekly_shares import load_weekly_shares
from warehouse.arrays import to_arrow_table
from warehouse.database import Database, load_script
from warehouse.scope import WHOLE_MARKET

_CREATE_TABLES = load_script(__file__, "create_tables")
_STORE_SHOP = load_script(__file__, "store_shop")
_STORE_QUARTER = load_script(__file__, "store_quarter")
_STORE_EVIDENCE = load_script(__file__, "store_evidence")
_STORE_WEEKS = load_script(__file__, "store_weeks")
_STORE_VERDICTS = load_script(__file__, "store_verdicts")
_SCOPE_MACROS = load_script(Path(__file__).with_name("scope_macros.sql"))
_PACES = load_script(Path(__file__).with_name("paces.sql"))
_VERDICT_MACROS = load_script(Path(__file__).with_name("verdict_macros.sql"))
_SUBJECT_VIEWS = load_script(Path(__file__).with_name("subject_views.sql"))
_EDITORIAL_VIEWS = load_script(Path(__file__).with_name("editorial_views.sql"))
_HISTORY_VIEWS = load_script(Path(__file__).with_name("history_views.sql"))


def classify_trends(staging: Database) -> None:
    """Compute momentum, add the verdicts on styles to the ledger, and classify magazine styles."""
    compute_momentum(staging)
    for script in (_STORE_VERDICTS, _HISTORY_VIEWS, _EDITORIAL_VIEWS):
        staging.execute(script)


def compute_momentum(staging: Database) -> None:
    """Write `data.evidence`, `data.weeks`, and the views of subject and product momentum."""
    build_subjects(staging)
    staging.execute(_CREATE_TABLES)
    for shop in measure_shops(staging):
        _store_shop(staging, shop)
    for script in (_STORE_EVIDENCE, _SCOPE_MACROS, _PACES, _VERDICT_MACROS):
        staging.execute(script)
    _store_weekly_shares(staging)
    staging.execute(_SUBJECT_VIEWS)


def _store_shop(staging: Database, shop: ShopStatistics) -> None:
    """Store one shop's statistics by product, and their sums by quarter, cell and subject."""
    first_day = shop.snapshots.comparable_since
    staging.execute(
        _STORE_SHOP,
        source=shop.source,
        first_index=shop.first_index,
        new_statistics=to_arrow_table(shop.products),
        new_changes=to_arrow_table(shop.listing_changes),
        comparable_since=None if first_day is None else to_date(first_day),
        last_day=to_date(shop.snapshots.days[-1]),
    )
    for quarter in shop.quarters:
        panel_start, panel_end = quarter.panel or (None, None)
        staging.execute(
            _STORE_QUARTER,
            source=shop.source,
            new_sums=to_arrow_table(quarter.statistics),
            weeks_ago=quarter.weeks_ago,
            first_day=to_date(quarter.first_day),
            last_day=to_date(quarter.last_day),
            panel_start=panel_start,
            panel_end=panel_end,
        )


def _store_weekly_shares(staging: Database) -> None:
    weekly = load_weekly_shares(staging, None, **WHOLE_MARKET)
    cells = week_indices, columns = np.nonzero(~np.isnan(weekly.shares))
    rows = {
        "week": weekly.weeks[week_indices],
        "subject_index": weekly.subject_indices[columns],
        "share": weekly.shares[cells],
        "products": weekly.products[cells],
    }
    staging.execute(_STORE_WEEKS, new_weeks=to_arrow_table(rows))
