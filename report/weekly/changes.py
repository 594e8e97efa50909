"""Queries about what changed after a day: products, verdicts and rivals' lower prices."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from typing import Literal

from rank.market.counterparts import include_counterparts
from rank.matching.decisions import load_decisions
from rank.matching.queries import prepare_match_tables
from rank.momentum.snapshots import WINDOW_LAGS
from rank.momentum.subjects import Subject
from warehouse.database import load_query, load_script
from warehouse.formatting import format_price
from warehouse.publication import Publication
from warehouse.records import Box
from warehouse.scope import Scope
from warehouse.workspace import Workspace

type ChangeKind = Literal["new in", "price cut", "sold out"]

_STATUS_LABELS = {"trending": "rising", "lagging": "fading", "steady": "no clear change"}


@dataclass(frozen=True, slots=True)
class ProductChange:
    """A change to a rival's listed product."""

    change: ChangeKind
    changed_on: date
    source: str
    product_id: str
    sku: str | None
    name: str | None
    category: str | None
    price: float | None
    earlier_price: float | None
    """With `depth`, None unless the change is a price cut."""
    depth: float | None
    currency: str | None
    url: str | None
    family_id: str
    photo_id: str | None
    box: Box | None


@dataclass(frozen=True, slots=True)
class ShopPeriod:
    """The two crawls of a shop that a report compares."""

    source: str
    is_own: bool
    first_day: date
    last_day: date
    incomplete_on: date | None
    """The day of its latest incomplete crawl in the report's period."""
    states_stock: bool

    @property
    def is_comparable(self) -> bool:
        """Whether it was read in the period, and also on an earlier day."""
        return self.first_day < self.last_day


@dataclass(frozen=True, slots=True)
class VerdictChange:
    """A subject whose status differs from `earlier_status`."""

    subject: Subject
    earlier_status: str

    def describe_transition(self) -> str:
        """Return text such as "rising (was no clear change)"."""
        return f"{_STATUS_LABELS[self.subject.status]} (was {_STATUS_LABELS[self.earlier_status]})"


@dataclass(frozen=True, slots=True)
class Undercut:
    """An own product and a match that is in stock at a lower price per garment."""

    product_id: str
    name: str
    price: float
    currency: str | None
    photo_id: str | None
    box: Box | None
    rival_product_id: str
    rival_source: str
    rival_name: str
    rival_price: float
    rival_currency: str | None
    rival_photo_id: str | None
    rival_box: Box | None
    status: str
    gap: float
    """The fraction by which the rival's price is lower, in the home currency."""
    repriced_on: date | None
    """The latest cut of the rival's price or rise of the own price."""
    changed_on: date | None
    """The latest of `repriced_on` and the observed launches of the two products."""

    def format_rival_price(self) -> str:
        """Return text such as "64.00 EUR (54.40 GBP)", converted if the currencies differ."""
        text = format_price(self.rival_price, self.rival_currency)
        converted = format_price(self.price * (1 - self.gap), self.currency)
        return text if self.rival_currency == self.currency else f"{text} ({converted})"

    def describe_prices(self) -> str:
        """Return a sentence that gives both products, their prices and the gap."""
        return (
            f'{self.rival_source} sells "{self.rival_name}" at '
            f"{self.format_rival_price()}, {self.gap:.0%} below your "
            f'"{self.name}" at {format_price(self.price, self.currency)} ({self.status} match).'
        )


_PRODUCT_CHANGES = load_query(__file__, "product_changes", ProductChange)
_SHOP_PERIODS = load_query(__file__, "shop_periods", ShopPeriod)
_UNDERCUTS = load_query(__file__, "undercuts", Undercut)
_PAST_STATUSES = load_script(__file__, "past_statuses")


def list_product_changes(
    publication: Publication, scope: Scope, since: date
) -> list[ProductChange]:
    """Return rivals' changes after `since` by shop and kind, the deepest or best ranked first."""
    parameters = publication.resolve_scope(scope)
    return publication.database.fetch_all(_PRODUCT_CHANGES, since=since, **parameters)


def list_shop_periods(publication: Publication, scope: Scope, since: date) -> list[ShopPeriod]:
    """Return each shop's last crawl up to `since`, or else its first, and its latest crawl."""
    parameters = publication.resolve_scope(scope)
    return publication.database.fetch_all(_SHOP_PERIODS, since=since, **parameters)


def select_verdict_lag(day_count: int) -> int:
    """Return the number of weeks nearest to `day_count` at which past verdicts are available."""
    return min(WINDOW_LAGS[1:], key=lambda lag: abs(7 * lag - day_count))


def load_past_statuses(
    publication: Publication, scope: Scope, subjects: Sequence[Subject], lag: int
) -> dict[str, str]:
    """Return the status of each of `subjects` `lag` weeks ago, by key. No verdict is "steady"."""
    if not subjects:
        return {}
    topics = sorted({subject.topic for subject in subjects})
    statuses = publication.database.fetch_mapping(
        _PAST_STATUSES, topics=topics, lag=lag, **publication.resolve_scope(scope)
    )
    return {subject.key: statuses.get(subject.key, "steady") for subject in subjects}


def list_undercuts(workspace: Workspace, publication: Publication, scope: Scope) -> list[Undercut]:
    """Return the undercuts under the latest decisions: the latest change first, then by gap."""
    scope = include_counterparts(publication, scope, "own", "rival")
    database, parameters = publication.database, publication.resolve_scope(scope)
    prefix = prepare_match_tables(database, load_decisions(workspace), parameters)
    return database.fetch_all(_UNDERCUTS, table=f"{prefix}matches")
