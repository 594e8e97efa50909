"""The stage that compares magazines, rival shops and the user's own range."""

from dataclasses import dataclass
from datetime import date
from pathlib import Path

import numpy as np

from rank.market.discounts import DISCOUNT_SUMMARIES
from rank.market.magazine_lead import estimate_lead
from rank.market.queries import MAGAZINE_GAPS
from rank.market.range_gaps import RANGE_GAPS
from rank.momentum.weekly_shares import load_weekly_shares
from warehouse.database import Database, Script, load_query, load_script
from warehouse.scope import WHOLE_MARKET


@dataclass(frozen=True, slots=True)
class _WeeklyStories:
    style_id: int
    week: date
    story_count: int


_VIEW_SCRIPTS = [
    load_script(Path(__file__).with_name(f"{name}_views.sql"))
    for name in ("market", "discount", "sale")
]
_COMPARISON_TABLES = load_script(__file__, "comparison_tables")
_HAS_OWN_RANGE = load_script(__file__, "has_own_range")
_SUBJECT_TRENDS = load_script(__file__, "subject_trends")
_COMPARISON_VIEWS = load_script(__file__, "comparison_views")
_STORIES_BY_WEEK = load_query(__file__, "stories_by_week", _WeeklyStories)
_STORE_LEAD = load_script(__file__, "store_lead")


def compute_market_stats(staging: Database) -> None:
    """Create the views of prices, discounts, new-in and gaps, and estimate magazines' lead."""
    for script in (*_VIEW_SCRIPTS, _COMPARISON_TABLES):
        staging.execute(script)
    _store_unscoped(staging, "shop_discounts", DISCOUNT_SUMMARIES, by="shop")
    _store_unscoped(staging, "magazine_gaps", MAGAZINE_GAPS)
    limit = None if staging.fetch_value(_HAS_OWN_RANGE) else 0  # 0 skips planning the query.
    for topic in ("style", "kind"):
        trends = staging.fetch_arrow(_SUBJECT_TRENDS, topic=topic)
        _store_unscoped(
            staging, f"{topic}_gaps", RANGE_GAPS, topic=topic, trends=trends, limit=limit
        )
    staging.execute(_COMPARISON_VIEWS)
    _store_magazine_lead(staging)


def _store_unscoped(staging: Database, table: str, query: Script, **parameters: object) -> None:
    """Store the result of `query` for the whole market, so that a view agrees with the pages."""
    staging.execute(
        Script(f"CREATE TABLE data.{table} AS\n{query.sql}"), **WHOLE_MARKET, **parameters
    )


def _store_magazine_lead(staging: Database) -> None:
    weekly = load_weekly_shares(staging, "style", **WHOLE_MARKET)
    weeks, style_ids, shares = weekly.weeks, np.array(weekly.subjects, int), weekly.shares
    story_counts = np.zeros(shares.shape)
    for row in staging.fetch_all(_STORIES_BY_WEEK):
        cell = np.ix_(weeks == np.datetime64(row.week), style_ids == row.style_id)
        story_counts[cell] = row.story_count
    if story_counts.any() and (lead := estimate_lead(story_counts, shares)):
        staging.execute(
            _STORE_LEAD, weeks=lead.weeks, correlation=lead.correlation, p_value=lead.p_value
        )
