"""Queries about individual garments and products."""

from dataclasses import dataclass
from datetime import date

from warehouse.database import load_query
from warehouse.publication import Publication
from warehouse.records import Box


@dataclass(frozen=True, slots=True)
class GarmentDetails:
    """A garment, with the magazine story that its photo belongs to, if any."""

    garment_id: str
    garment_key: str
    product_id: str | None
    source: str
    category: str
    kind: str | None
    colour: str
    pattern: str | None
    attributes: dict[str, list[str]]
    """The known values by attribute, in the vocabulary's order."""
    photo_id: str
    box: Box
    style_id: int | None
    is_excluded: bool
    story_title: str | None
    story_url: str | None
    published_on: date | None


@dataclass(frozen=True, slots=True)
class ProductDetails:
    """A product as last observed, with its popularity and first photo."""

    product_id: str
    source: str
    url: str | None
    name: str | None
    brand: str | None
    pack_size: int | None
    price: float | None
    list_price: float | None
    currency: str | None
    in_stock: bool | None
    rating: float | None
    rating_count: int | None
    is_advert: bool | None
    first_seen: date
    last_seen: date
    presence: str
    popularity: float | None
    popularity_low: float | None
    popularity_high: float | None
    is_predicted: bool
    pace: str
    """A sentence that describes the rating rate."""
    photo_id: str | None
    category: str | None
    attributes: dict[str, list[str]]
    """The known values by attribute, kind and colour included."""


@dataclass(frozen=True, slots=True)
class ProductObservation:
    """The price, stock and ratings of a product on one day."""

    observed_on: date
    price: float | None
    list_price: float | None
    currency: str | None
    in_stock: bool | None
    rating: float | None
    rating_count: int | None


@dataclass(frozen=True, slots=True)
class SampledGarment:
    """A garment and its box in a photo."""

    photo_id: str
    box: Box
    category: str
    colour: str


_GARMENT = load_query(__file__, "garment", GarmentDetails)
_PRODUCT = load_query(__file__, "product", ProductDetails)
_OBSERVATIONS = load_query(__file__, "observations", ProductObservation)
_GARMENT_SAMPLE = load_query(__file__, "garment_sample", SampledGarment)


def find_garment(publication: Publication, item_id: str) -> GarmentDetails | None:
    """Return the garment with the id `item_id`, or the primary garment of that product."""
    return publication.database.fetch_optional(_GARMENT, item_id=item_id)


def find_product(publication: Publication, product_id: str | None) -> ProductDetails | None:
    """Return the product with the id `product_id`, if there is one."""
    return publication.database.fetch_optional(_PRODUCT, product_id=product_id)


def list_observations(
    publication: Publication, product_id: str, since: date
) -> list[ProductObservation]:
    """Return a product's observations on or after `since`, oldest first."""
    return publication.database.fetch_all(_OBSERVATIONS, product_id=product_id, since=since)


def sample_garments(publication: Publication, limit: int) -> list[SampledGarment]:
    """Return a deterministic sample of counted garments, ordered by their hashed ids."""
    return publication.database.fetch_all(_GARMENT_SAMPLE, limit=limit)
