"""The queries about trackers' products that the command line and the dashboard share."""

from dataclasses import dataclass
from datetime import date

import pyarrow as pa

from rank.trackers.store import Tracker
from warehouse.database import load_query, load_script
from warehouse.formatting import format_count
from warehouse.publication import Publication
from warehouse.scope import Scope


@dataclass(frozen=True, slots=True)
class TrackedProduct:
    """A member or a borderline product."""

    product_id: str
    sku: str | None
    name: str | None
    source: str
    price: float | None
    currency: str | None
    first_seen: date
    presence: str
    probability: float
    answer: bool | None
    url: str | None
    category: str | None
    photo_id: str | None


_PRODUCTS = load_query(__file__, "products", TrackedProduct)
_PUBLISHED_MEMBERS = load_script(__file__, "published_members")
_PRODUCT_WORDS = load_script(__file__, "product_words")


def list_tracked_products(publication: Publication, rows: pa.Table) -> list[TrackedProduct]:
    """Return the details of `rows`, from `Membership` or `select_published_members`, in order."""
    positions = pa.array(range(len(rows)), pa.int64())
    return publication.database.fetch_all(_PRODUCTS, scored=rows.append_column("rank", positions))


def select_published_members(publication: Publication, scope: Scope, tracker_id: int) -> pa.Table:
    """Return the members as of the last analysis: listed ones first, then the most probable."""
    parameters = publication.resolve_scope(scope)
    return publication.database.fetch_arrow(_PUBLISHED_MEMBERS, tracker_id=tracker_id, **parameters)


def suggest_words(publication: Publication, product_id: str) -> str:
    """Return words for products like this one: its main attributes, or else its title."""
    return publication.database.fetch_value(_PRODUCT_WORDS, product_id=product_id) or ""


def describe_tracker(tracker: Tracker) -> str:
    """Return a sentence that lists what the user entered."""
    scope = tracker.scope
    filters = [*scope.sources, *scope.verticals, scope.department, *scope.prices]
    parts = [
        tracker.text and f'the words "{tracker.text}"',
        format_count(len(tracker.photos), "photo") if tracker.photos else "",
        format_count(len(tracker.answers), "answer") if tracker.answers else "",
    ]
    limits = "" if scope.is_empty else f" Only {', '.join(filter(None, filters))}."
    return f"From {', '.join(filter(None, parts))}.{limits}"
