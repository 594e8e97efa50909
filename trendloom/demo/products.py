"""The records of the sample market."""

from dataclasses import dataclass, field
from datetime import date

from trendloom.demo.drawing.photos import Design
from trendloom.demo.sites import Shop
from trendloom.demo.styles import Style


@dataclass(frozen=True, slots=True, kw_only=True)
class Observation:
    """A product on one day."""

    day: date
    price: float
    list_price: float | None
    in_stock: bool
    rating: float | None
    rating_count: int | None
    sizes: dict[str, bool] = field(default_factory=dict)
    """Whether each size is in stock."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Product:
    """One colourway in one shop."""

    sku: str
    family: str
    name: str
    brand: str
    shade: str
    shop: Shop
    style: Style
    design: Design
    observations: list[Observation] = field(default_factory=list, hash=False)
    """One for each week in which it is listed, oldest first."""
    launched_on: date | None = None
    barcode: str | None = None
    style_code: str | None = None

    @property
    def photo_filename(self) -> str:
        """The file name, which differs between market seeds."""
        return f"{self.sku}-{self.design.seed:x}.jpg"
