"""Shops side by side, and their recent launches, under any scope."""

from dataclasses import dataclass
from datetime import date

from warehouse.database import Query, load_query
from warehouse.errors import TrendloomError
from warehouse.publication import Publication
from warehouse.records import Box
from warehouse.scope import Scope

WHOLE_RANGE = "all"
"""The `category` of the profile of a shop's whole range."""
LAUNCH_CAVEAT = (
    "Launches are those of the four weeks up to each shop's last crawl, by its own dates where it "
    "gives them. Products that are already gone cannot be seen, so older products are only those "
    "that stayed."
)


@dataclass(frozen=True, slots=True)
class ShopProfile:
    """A row of the view `shop_profiles`."""

    source: str
    is_own: bool
    category: str
    products: int
    share: float
    currency: str | None
    entry_price: float | None
    median_price: float | None
    top_price: float | None
    commonest_price: float | None
    entry_price_products: int | None
    top_price_products: int | None
    commonest_price_products: int | None
    median_full_price: float | None
    discounted: int
    discounted_share: float | None
    discount_depth: float | None
    launches: int
    launch_share: float | None
    broken_runs: int
    broken_run_share: float | None


@dataclass(frozen=True, slots=True)
class ShopAttribute:
    """A row of the view `shop_attributes`."""

    source: str
    is_own: bool
    attribute: str
    value: str
    products: int
    share: float
    own_products: int
    own_share: float | None


@dataclass(frozen=True, slots=True)
class ShopExclusive:
    """A row of the view `shop_exclusives`."""

    source: str
    category: str
    attribute: str
    value: str
    products: int

    @property
    def label(self) -> str:
        """Text such as "cardigan" or "dress, colour green"."""
        if self.attribute in ("category", "kind"):
            return self.value
        return f"{self.category}, {self.attribute} {self.value}"


@dataclass(frozen=True, slots=True)
class LaunchTrait:
    """A row of the view `launch_traits`."""

    attribute: str
    value: str
    launches: int
    launch_share: float
    older_share: float
    q_value: float
    is_over_represented: bool


@dataclass(frozen=True, slots=True)
class Launch:
    """A recently launched product."""

    product_id: str
    source: str
    sku: str | None
    name: str | None
    category: str | None
    kind: str | None
    launched_on: date | None
    first_seen: date
    price: float | None
    list_price: float | None
    currency: str | None
    url: str | None
    photo_id: str | None
    box: Box | None


_PROFILES = load_query(__file__, "profiles", ShopProfile)
_ATTRIBUTES = load_query(__file__, "attributes", ShopAttribute)
_EXCLUSIVES = load_query(__file__, "exclusives", ShopExclusive)
_LAUNCH_TRAITS = load_query(__file__, "launch_traits", LaunchTrait)
_LAUNCHES = load_query(__file__, "launches", Launch)


def list_shop_profiles(publication: Publication, scope: Scope) -> list[ShopProfile]:
    """Return each shop's whole range and then its categories, own shops first."""
    return _fetch_cached(publication, _PROFILES, scope)


def list_shop_attributes(publication: Publication, scope: Scope) -> list[ShopAttribute]:
    """Return each shop's colours, kinds and other attribute values, the commonest first."""
    return _fetch_cached(publication, _ATTRIBUTES, scope)


def list_shop_exclusives(publication: Publication, scope: Scope) -> list[ShopExclusive]:
    """Return what each rival stocks and the user does not, whole categories and kinds first."""
    return _fetch_cached(publication, _EXCLUSIVES, scope)


def list_launch_traits(publication: Publication, scope: Scope) -> list[LaunchTrait]:
    """Return the attribute values of rivals' launches, the most over-represented first."""
    return _fetch_cached(publication, _LAUNCH_TRAITS, scope)


def list_launches(publication: Publication, scope: Scope, limit: int | None = None) -> list[Launch]:
    """Return the recent launches, the newest first."""
    parameters = publication.resolve_scope(scope)
    return publication.database.fetch_all(_LAUNCHES, limit=limit, **parameters)


def require_shop(publication: Publication, scope: Scope, shop: str) -> None:
    """Raise `TrendloomError` unless `shop` lists a product in `scope`."""
    shops = dict.fromkeys(profile.source for profile in list_shop_profiles(publication, scope))
    if shop not in shops:
        raise TrendloomError(
            f"There is no shop {shop!r} in this scope. Choose from: {', '.join(shops) or 'none'}."
        )


def _fetch_cached[R](publication: Publication, query: Query[R], scope: Scope) -> list[R]:
    return publication.get_cached(_fetch_rows, query=query, **publication.resolve_scope(scope))


def _fetch_rows[R](publication: Publication, query: Query[R], **parameters: object) -> list[R]:
    return publication.database.fetch_all(query, **parameters)
