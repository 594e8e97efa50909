"""The parameters of the simulated sites."""

from dataclasses import dataclass

from trendloom.demo.drawing.fabrics import Colour

HOME_CURRENCY = "GBP"
EXCHANGE_RATES = {"EUR": 0.85}
"""Home units for one foreign unit."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Site:
    """A shop or a magazine."""

    name: str
    port: int
    """The preferred port, which keeps URLs stable between demo runs."""
    accent: str
    """A CSS colour."""

    @property
    def source(self) -> str:
        """The source name in a workspace."""
        return f"{self.name} (simulated)"

    @property
    def domain(self) -> str:
        return f"{self.name.lower().replace(' ', '')}.example"


@dataclass(frozen=True, slots=True, kw_only=True)
class Shop(Site):
    """A shop and its simulation parameters."""

    brands: tuple[str, ...]
    backdrop: Colour
    size: float
    """The size of its range, relative to the other shops'."""
    price_level: float
    weekly_ratings: float
    """Median new ratings per product and week."""
    mean_stars: float
    sizes: tuple[str, ...]
    currency: str = HOME_CURRENCY
    needs_javascript: bool = False
    is_own: bool = False
    """Whether this is the demo user's own shop."""


SHOPS = (
    Shop(
        name="Northfield",
        port=28741,
        accent="#2f4a3c",
        brands=("Northfield", "Northfield Works"),
        backdrop=(240, 239, 236),
        size=1.1,
        price_level=1,
        weekly_ratings=6,
        mean_stars=4.3,
        sizes=("XS", "S", "M", "L", "XL"),
        is_own=True,
    ),
    Shop(
        name="Maison Orvelle",
        port=28742,
        accent="#7a4a36",
        brands=("Maison Orvelle", "Orvelle Atelier"),
        backdrop=(243, 237, 229),
        size=0.9,
        price_level=1.9,
        weekly_ratings=2.5,
        mean_stars=4.6,
        sizes=("34", "36", "38", "40", "42", "44"),
        currency="EUR",
    ),
    Shop(
        name="Zipwick",
        port=28743,
        accent="#3548b8",
        brands=("Zipwick Basics", "Loopday", "Offkerb"),
        backdrop=(234, 237, 241),
        size=1,
        price_level=0.6,
        weekly_ratings=25,
        mean_stars=3.9,
        sizes=("XXS", "XS", "S", "M", "L", "XL", "XXL"),
        needs_javascript=True,
    ),
)
