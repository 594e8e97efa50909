"""Matches and price positions under any scope, with the user's latest decisions."""

from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

lazy import pyarrow as pa

from rank.market.counterparts import include_counterparts
from rank.matching.decisions import load_decisions, read_published_decisions
from warehouse.database import Database, load_query, load_script
from warehouse.formatting import format_count
from warehouse.publication import Publication
from warehouse.records import Box
from warehouse.scope import WHOLE_MARKET, Scope, ScopeParameters
from warehouse.workspace import Workspace

MATCHES_PER_SHOP = 5


@dataclass(frozen=True, slots=True)
class KindPosition:
    """The prices of the own products of one kind, relative to their matches."""

    kind: str
    products: int
    rival_designs: int
    price_ratio: float
    price_ratio_low: float | None
    price_ratio_high: float | None
    full_price_ratio: float
    verdict: str


@dataclass(frozen=True, slots=True)
class ProductPosition:
    """An own product that has a match. The ratios are None if no match has a comparable price."""

    product_id: str
    sku: str | None
    name: str | None
    source: str
    category: str | None
    kind: str | None
    price: float | None
    list_price: float | None
    currency: str | None
    rival_designs: int | None
    price_ratio: float | None
    price_ratio_low: float | None
    price_ratio_high: float | None
    full_price_ratio: float | None
    verdict: str | None
    is_verified: bool | None
    photo_id: str | None
    box: Box | None


@dataclass(frozen=True, slots=True)
class Match:
    """An own product and a rival's. Prices are per garment, each in its shop's currency."""

    product_id: str
    rival_product_id: str
    rank: int | None
    """None if the user rejected the match."""
    score: float | None
    price_ratio: float | None
    full_price_ratio: float | None
    status: str
    sku: str | None
    name: str | None
    price: float | None
    currency: str | None
    rival_source: str
    rival_sku: str | None
    rival_name: str | None
    rival_price: float | None
    rival_list_price: float | None
    rival_currency: str | None
    rival_url: str | None
    photo_id: str | None
    """With `box`, the rival product's garment."""
    box: Box | None


@dataclass(frozen=True, slots=True)
class MatchSummary:
    """The own products in a scope, and their price positions by kind."""

    own_product_count: int
    kinds_by_matched_id: dict[str, str | None]
    """The own products that have a match, the dearest first. Without a position, kind is None."""
    kinds: list[KindPosition]
    """Those that are clearly dearer, then cheaper, then the others."""

    def describe_coverage(self) -> str:
        """Return a sentence that says how many of the own products have a match."""
        if not self.own_product_count:
            return (
                "None of your own products is here. Add your range as a source that is marked as "
                "your own (trendloom run FILE --own), or widen the filters."
            )
        total = format_count(self.own_product_count, "product")
        return f"A close rival was found for {len(self.kinds_by_matched_id):,} of your {total}."


class MatchDetails(NamedTuple):
    """Own products, the dearest first, and their matches by rank, rejected ones included."""

    products: list[ProductPosition]
    matches: list[Match]


_POSITIONS = load_script(Path(__file__).with_name("positions.sql"))
_KIND_POSITIONS = load_query(__file__, "kind_positions", KindPosition)
_PRODUCT_POSITIONS = load_query(__file__, "product_positions", ProductPosition)
_MATCHES = load_query(__file__, "matches", Match)
_MATCHED_PRODUCTS = load_script(__file__, "matched_products")
_OWN_PRODUCT_COUNT = load_script(__file__, "own_product_count")


def summarize_matches(
    publication: Publication, scope: Scope, workspace: Workspace | None = None
) -> MatchSummary:
    """Return the cached summary, under `workspace`'s latest decisions or the published ones."""
    decisions = workspace and load_decisions(workspace)
    if decisions == read_published_decisions(publication.database):
        workspace = decisions = None
    return publication.get_cached(
        _load_summary,
        version=repr(decisions and decisions.to_pydict()),
        workspace=workspace,
        scope=_resolve_both_sides(publication, scope),
    )


def load_match_details(
    workspace: Workspace, publication: Publication, scope: Scope, product_ids: list[str] | None
) -> MatchDetails:
    """Return `product_ids`, or if None every matched product, under the latest decisions."""
    tables = MatchTables(workspace, publication, scope, product_ids)
    return MatchDetails(tables.list_products(), tables.list_matches())


class MatchTables:
    """Temporary tables under the latest decisions, until the connection builds the next ones."""

    def __init__(
        self,
        workspace: Workspace,
        publication: Publication,
        scope: Scope,
        product_ids: list[str] | None,
    ) -> None:
        self._database, parameters = publication.database, _resolve_both_sides(publication, scope)
        create_match_tables(self._database, load_decisions(workspace), parameters, product_ids)

    def summarize(self) -> MatchSummary:
        """Return the summary of these tables' own products."""
        return _fetch_summary(self._database, "scoped_")

    def list_products(self) -> list[ProductPosition]:
        """Return the matched own products, the dearest first."""
        return self._database.fetch_all(_PRODUCT_POSITIONS)

    def list_matches(self) -> list[Match]:
        """Return each own product's matches by rank, rejected ones included."""
        return self._database.fetch_all(_MATCHES)


def _resolve_both_sides(publication: Publication, scope: Scope) -> ScopeParameters:
    return publication.resolve_scope(include_counterparts(publication, scope, "own", "rival"))


def prepare_match_tables(database: Database, decisions: pa.Table, scope: ScopeParameters) -> str:
    """Return the prefix of the tables that apply: the published ones, or else temporary ones."""
    if scope == WHOLE_MARKET and decisions == read_published_decisions(database):
        return "data."
    create_match_tables(database, decisions, scope)
    return "scoped_"


def _load_summary(
    publication: Publication, workspace: Workspace | None, scope: ScopeParameters
) -> MatchSummary:
    database = publication.database
    decisions = load_decisions(workspace) if workspace else read_published_decisions(database)
    return _fetch_summary(database, prepare_match_tables(database, decisions, scope))


def _fetch_summary(database: Database, prefix: str) -> MatchSummary:
    return MatchSummary(
        database.fetch_value(_OWN_PRODUCT_COUNT, table=f"{prefix}own_products"),
        database.fetch_mapping(_MATCHED_PRODUCTS, table=f"{prefix}own_products"),
        database.fetch_all(_KIND_POSITIONS, table=f"{prefix}kind_positions"),
    )


def create_match_tables(
    database: Database,
    decisions: pa.Table,
    scope: ScopeParameters,
    product_ids: list[str] | None = None,
) -> None:
    """Create the temporary tables of `positions.sql`, for `product_ids` or all own products."""
    database.execute(
        _POSITIONS,
        decisions=decisions,
        product_ids=product_ids,
        matches_per_shop=MATCHES_PER_SHOP,
        **scope,
    )


def format_price_difference(ratio: float | None) -> str:
    """Return text such as "+70%" for a ratio of 1.7, or an empty string for None."""
    return "" if ratio is None else f"{ratio - 1:+z.0%}"


def format_position_interval(position: KindPosition | ProductPosition) -> str:
    """Return text such as "+52% to +90%", or an empty string if the interval is no range."""
    low, high = map(format_price_difference, (position.price_ratio_low, position.price_ratio_high))
    return "" if low == high else f"{low} to {high}"
