"""A subject over time within a scope: weekly shares, shops and earlier verdicts."""

from collections import defaultdict
from dataclasses import dataclass, replace
from datetime import date, timedelta
from typing import Unpack

import numpy as np

from rank.momentum.snapshots import WINDOW_LAGS
from rank.momentum.subjects import Subject
from rank.momentum.weekly_shares import load_weekly_shares
from warehouse.database import load_query
from warehouse.publication import Publication
from warehouse.scope import Scope, ScopeParameters

OUTCOME_WEEKS = 8
"""A verdict is checked against the share this long after it."""
OUTCOME_TOLERANCE = 0.1
"""A share that changes by no larger a fraction has held."""


@dataclass(frozen=True, slots=True)
class SubjectWeek:
    """A subject's like-for-like share in the week that starts on `week`."""

    week: date
    share: float
    products: int


@dataclass(frozen=True, slots=True)
class ShopShare:
    """A subject's listed products in one shop, and their share there."""

    source: str
    products: int
    share: float
    first_listed: date
    is_from_first_crawl: bool
    """Whether the shop may have listed it before `first_listed`."""


@dataclass(frozen=True, slots=True, kw_only=True)
class PastVerdict:
    """The verdict on a subject in the quarter that ended on `judged_on`."""

    style_id: int | None
    judged_on: date
    name: str
    status: str
    stage: str
    share: float | None
    """At the end of the quarter."""
    reason: str | None
    checked_on: date | None = None
    share_change_since: float | None = None
    outcome: str = "too early to say"
    """Whether the share rose, fell or held (within a tenth) over the next eight weeks."""
    share_before: float | None
    weeks_ago: int
    key: str


_SHOP_SHARES = load_query(__file__, "shop_shares", ShopShare)
_PAST_VERDICTS = load_query(__file__, "past_verdicts", PastVerdict)


def list_subject_weeks(
    publication: Publication, scope: Scope, subject: Subject, since: date = date.min
) -> list[SubjectWeek]:
    """Return a subject's weekly shares within `scope`, from the week that contains `since`."""
    weekly = load_weekly_shares(
        publication.database, subject.topic, [subject.subject], **publication.resolve_scope(scope)
    )
    rows = np.flatnonzero(np.isfinite(weekly.shares).any(1) & weekly.select_weeks(since))
    return [
        SubjectWeek(
            weekly.weeks[row].item(), weekly.shares[row].item(), round(weekly.products[row].item())
        )
        for row in rows
    ]


def list_shop_shares(publication: Publication, scope: Scope, subject: Subject) -> list[ShopShare]:
    """Return the shops in `scope` that have listed a subject, in the order that they first did."""
    return publication.database.fetch_all(
        _SHOP_SHARES,
        topic=subject.topic,
        subject=subject.subject,
        **publication.resolve_scope(scope),
    )


def list_past_verdicts(
    publication: Publication, scope: Scope, subject: Subject
) -> list[PastVerdict]:
    """Return the verdicts of 1, 4, 8 and 13 weeks ago and of each earlier quarter, newest first.

    They are computed from the history up to that day, so a new tracker has them too.
    """
    verdicts = publication.get_cached(
        _load_past_verdicts, topic=subject.topic, **publication.resolve_scope(scope)
    )
    shares = {row.week: row.share for row in list_subject_weeks(publication, scope, subject)}
    return [_add_outcome(verdict, shares) for verdict in verdicts.get(subject.key, ())]


def _load_past_verdicts(
    publication: Publication, topic: str, **scope: Unpack[ScopeParameters]
) -> dict[str, list[PastVerdict]]:
    verdicts = defaultdict(list)
    for verdict in publication.database.fetch_all(
        _PAST_VERDICTS, topic=topic, lags=WINDOW_LAGS[1:], **scope
    ):
        verdicts[verdict.key].append(verdict)
    return verdicts


def _add_outcome(verdict: PastVerdict, shares: dict[date, float]) -> PastVerdict:
    week = verdict.judged_on - timedelta(verdict.judged_on.weekday())
    checked_on = week + timedelta(weeks=OUTCOME_WEEKS)
    before, after = shares.get(week), shares.get(checked_on)
    if before is None or after is None:
        return verdict
    has_held = abs(after - before) <= OUTCOME_TOLERANCE * before
    return replace(
        verdict,
        checked_on=checked_on,
        share_change_since=after / before - 1 if before else None,
        outcome="held" if has_held else "rose" if after > before else "fell",
    )
