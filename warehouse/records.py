"""The records that pipeline stages exchange."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from enum import StrEnum
from typing import NamedTuple

lazy import numpy as np
lazy from numpy.typing import NDArray

type Pixels = NDArray[np.uint8]
"""An upright sRGB image, shape (height, width, 3)."""

type Mask = NDArray[np.bool_]
"""A binary mask, shape (height, width)."""

type Vector = NDArray[np.float32]
"""An alias, because a dataclass evaluates its annotations, which would import NumPy."""

type Box = tuple[float, float, float, float]
"""x1, y1, x2, y2 as fractions of the upright photo's width and height."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Listing:
    """A product as a page or a table row shows it. None always means unknown."""

    url: str | None = None
    name: str | None = None
    brand: str | None = None
    sku: str | None = None
    """The shop's own id for this colourway."""
    variant_skus: tuple[str, ...] = ()
    """SKUs of its sizes. Each also identifies this product."""
    family: str | None = None
    """The shop's own id for all colourways of the design."""
    barcodes: tuple[str, ...] = ()
    """GTINs of its sizes, padded to 14 digits."""
    style_code: str | None = None
    """The manufacturer's code, which is the same in every shop that sells it."""
    launched_on: date | None = None
    """The day on which the shop says that it went on sale."""
    shop_category: str | None = None
    """The category as the shop names it."""
    department: str | None = None
    """One of `taxonomy.DEPARTMENTS`."""
    pack_size: int | None = None
    price: float | None = None
    list_price: float | None = None
    """The crossed-out price, only when above `price`."""
    currency: str | None = None
    """ISO 4217."""
    in_stock: bool | None = None
    sizes_in_stock: tuple[str, ...] = ()
    sizes_sold_out: tuple[str, ...] = ()
    stock_count: int | None = None
    """Units in stock, over all sizes."""
    size_stock_counts: tuple[tuple[str, int], ...] = ()
    """Pairs of a size and its units in stock."""
    rating: float | None = None
    """Mean stars, from 1 to 5."""
    rating_count: int | None = None
    rating_count_is_rounded: bool = False
    review_count: int | None = None
    """Written reviews, where the shop counts them apart from ratings."""
    position: int | None = None
    """The 1-based rank in the shop's own order."""
    is_advert: bool | None = None
    images: tuple[str, ...] = ()
    """URLs or absolute file paths, the main photo first."""
    observed_on: date | None = None
    """Set only by a table with a date column."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Story:
    """Editorial photos without a listing: a magazine article, a pin, or a directory."""

    url: str | None = None
    title: str | None = None
    published_on: date | None = None
    images: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class Problem:
    """A non-fatal error: one item could not be read, while the others could."""

    subject: str
    """The URL, file or row."""
    cause: str


class Outcome(StrEnum):
    """How collection ended. Only `COMPLETE` implies that a missing product was removed."""

    COMPLETE = "complete"
    CUT_SHORT = "cut short"
    BLOCKED = "blocked"
    FORBIDDEN = "forbidden"
    FAILED = "failed"


@dataclass(frozen=True, slots=True, kw_only=True)
class CollectionResult:
    """Everything that was collected from one URL, file or directory."""

    outcome: Outcome
    message: str = ""
    """The cause and the remedy, unless the outcome is complete."""
    listings: Sequence[Listing] = ()
    stories: tuple[Story, ...] = ()
    photo_ids: tuple[tuple[str, str], ...] = ()
    """Pairs of an image's URL or path and its id in the photo store, for each one newly stored."""
    problems: tuple[Problem, ...] = ()
    notes: tuple[str, ...] = ()
    """Information that is no error, such as the column mapping of a table."""
    gone_urls: tuple[str, ...] = ()
    """Those of `CrawlJob.expected_urls` whose own page confirms that the product was removed."""


@dataclass(frozen=True, slots=True)
class Detection:
    """A garment in a photo."""

    category: str
    confidence: float
    box: Box
    category_probabilities: tuple[float, ...] = ()
    """In the order of `taxonomy.CATEGORIES`; empty if the detector gives none."""
    wearer: int | None = None
    """The 1-based index of the person in the photo who wears it."""


class Swatch(NamedTuple):
    """One of a garment's colours."""

    hex: str
    name: str
    share: float


@dataclass(frozen=True, slots=True, kw_only=True)
class Appearance:
    """The autoencoder's output for a garment's crop."""

    embedding: Vector
    """A unit vector, shape (128,). Similar garments have a high cosine similarity."""
    kind_probabilities: Vector
    """In the order of `taxonomy.GARMENT_KINDS`."""
    palette: tuple[Swatch, ...]
    """The garment's colours, starting with the one that names it."""
