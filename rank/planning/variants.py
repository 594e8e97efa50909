"""The lines that a plan may have: each subject in each colour and price point that is stocked.

A subject is a style; a kind or category, for the products that have no photo and so no style; a
rising attribute of those products; a tracker; or one shortlisted or carry-over product.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import pyarrow as pa

from rank.planning.briefs import Brief, write_brief
from rank.planning.edits import LineKey
from rank.planning.inputs import PlanInputs
from warehouse.database import Database, load_query, load_script
from warehouse.publication import Publication
from warehouse.records import Box
from warehouse.taxonomy import CATEGORIES, GarmentKind

type SubjectKey = tuple[str, str]
"""A topic and an id."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Variant:
    """A subject in one colour at one price point, either of which is "open" if unknown."""

    topic: str
    subject: str
    name: str
    category: str
    kind: str | None
    fabric: str | None
    """The fabric of most of the subject's products, if there is one."""
    colour: str
    price_point: str
    colour_status: str | None
    size: int
    subject_size: int
    exclusive_size: int
    """The part of `subject_size` that counts for no style, kind or category besides."""
    market_size: int
    """The listed products of its subject in the scope, regardless of the price limits."""
    is_product: bool
    """False if it is known only from photos without a listing."""
    is_current: bool
    style_id: int | None
    price: float | None
    """The median full price of its products that are priced in the plan's currency."""
    usual_price: float | None
    """The median full price of the most similar group of products that has any."""

    @property
    def subject_key(self) -> SubjectKey:
        """Identifies its subject."""
        return self.topic, self.subject

    @property
    def key(self) -> LineKey:
        """The key of its edits. A product keeps them if its colour or price point changes."""
        is_product_line = self.topic == "product"
        variant = ("", "") if is_product_line else (self.colour, self.price_point)
        return LineKey(self.topic, self.subject, *variant)

    @property
    def garment(self) -> GarmentKind:
        """The category and kind that determine its season."""
        return GarmentKind(self.category, self.kind)


@dataclass(frozen=True, slots=True)
class Reference:
    """A product, a garment in a photo, or both."""

    product_id: str | None
    garment_id: str | None
    name: str | None
    source: str
    url: str | None
    price: float | None
    currency: str | None
    photo_id: str | None
    box: Box | None


@dataclass(frozen=True, slots=True)
class _Details:
    examples: list[dict[str, Any]]
    attributes: list[list[str]] | None


_MEMBERS = load_script(__file__, "members")
_VARIANTS = load_query(__file__, "variants", Variant)
_DETAILS = load_query(__file__, "details", _Details)
_SHORTLISTED_PRODUCTS = load_query(__file__, "shortlisted_products", Reference)
_DEFAULT_CATEGORIES = (*CATEGORIES, "swimwear", "underwear")
"""Others, such as jewellery, are planned only if the scope or the mix names them."""
_LINE_COLUMNS = ("topic", "subject", "category", "kind", "colour", "price_point")


class VariantIndex:
    """The variants within the scope and price limits of a plan, largest subject first."""

    def __init__(
        self,
        publication: Publication,
        inputs: PlanInputs,
        *,
        currency: str | None,
        shortlist: pa.Table,
        rising_attributes: Sequence[str],
        rising_trackers: Sequence[str],
    ) -> None:
        self._database, scope = publication.database, publication.resolve_scope(inputs.scope)
        # Cached, because the plan is computed again after each edit of a line.
        self._members, self.variants = publication.get_cached(
            _load_variants,
            currency=currency,
            categories=[*_DEFAULT_CATEGORIES, *(scope["verticals"] or ()), *inputs.mix],
            min_price=inputs.min_price,
            max_price=inputs.max_price,
            carry_over_ids=list(inputs.carry_over_ids),
            shortlisted_ids=shortlist["product_id"].drop_null().to_pylist(),
            rising_attributes=list(rising_attributes),
            rising_trackers=list(rising_trackers),
            **scope,
        )

    def describe_variants(self, variants: Sequence[Variant]) -> list[tuple[Brief, list[Reference]]]:
        """Return the brief of each variant, and up to three of its most typical items."""
        lines = [
            {name: getattr(variant, name) for name in _LINE_COLUMNS} | {"line_index": index}
            for index, variant in enumerate(variants)
        ]
        details = self._database.fetch_all(_DETAILS, members=self._members, lines=lines)
        return [
            (
                write_brief(variant.garment, variant.colour, row.attributes or ()),
                [Reference(**fields) for fields in row.examples],
            )
            for variant, row in zip(variants, details, strict=True)
        ]


def _load_variants(
    publication: Publication, **parameters: object
) -> tuple[pa.Table, list[Variant]]:
    members = publication.database.fetch_arrow(_MEMBERS, **parameters)
    return members, publication.database.fetch_all(_VARIANTS, members=members, **parameters)


def list_shortlisted_products(published: Database, shortlist: pa.Table) -> list[Reference]:
    """Return the products in `shortlist`, in the order in which they were added."""
    return published.fetch_all(_SHORTLISTED_PRODUCTS, shortlist=shortlist)
