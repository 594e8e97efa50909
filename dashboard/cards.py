"""The view model that lets one set of macros display any product or garment row."""

from dataclasses import dataclass, fields

from warehouse.records import Box


@dataclass(frozen=True, slots=True, kw_only=True)
class Card:
    """Every field that a card can display. Each row type has a subset, under the same names."""

    product_id: str | None = None
    garment_id: str | None = None
    name: str | None = None
    url: str | None = None
    source: str | None = None
    category: str | None = None
    colour: str | None = None
    photo_id: str | None = None
    box: Box | None = None
    price: float | None = None
    list_price: float | None = None
    currency: str | None = None
    markdown: float | None = None
    pack_size: int | None = None
    colourways: int | None = None
    in_stock: bool | None = None
    presence: str | None = None
    is_advert: bool | None = None
    rating: float | None = None
    rating_count: int | None = None
    popularity: float | None = None
    popularity_low: float | None = None
    popularity_high: float | None = None
    demand: float | None = None
    demand_low: float | None = None
    demand_high: float | None = None
    demand_basis: str | None = "predicted"
    is_predicted: bool = False
    is_unrated: bool = False
    """True if the row's popularity is None, and False if its type has no such field."""


_FIELD_NAMES = [field.name for field in fields(Card)]


def to_card(row: object) -> Card:
    """Copy the fields that `row` shares with `Card`."""
    if isinstance(row, Card):
        return row
    values = {name: getattr(row, name) for name in _FIELD_NAMES if hasattr(row, name)}
    return Card(**values, is_unrated=values.get("popularity", 0) is None)
