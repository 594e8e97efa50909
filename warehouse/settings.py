"""The schema of `trendloom.toml`, and its loader."""

import os
import re
import tomllib
from collections import Counter
from pathlib import Path
from typing import Annotated, Literal, Self
from zoneinfo import ZoneInfo

from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    Field,
    SecretStr,
    ValidationError,
    model_validator,
)

from warehouse.errors import TrendloomError
from warehouse.redaction import redact_secrets
from warehouse.taxonomy import CATEGORIES, DEPARTMENTS, VERTICALS, ClusteringMethod

DateOrder = Literal["dmy", "mdy"]
MessageKind = Literal["report", "sale", "undercut", "verdict"]

COLUMN_NAMES = (
    *("name", "price", "list_price", "images", "sku", "url", "brand", "date", "currency"),
    *("category", "department", "age_group", "in_stock", "size", "colour", "variant_sku"),
    *("parent", "family", "rating", "rating_count", "review_count", "position", "sponsored"),
    *("pack_size", "status", "published"),
    *("stock_count", "launched_on", "barcode", "style_code"),
)
"""What a column of a table of listings can hold: the keys of `Source.columns`."""
AUTO_COLUMN = "auto"
"""As a header in `Source.columns`, it selects inference."""
SEMANTIC_MODEL_VARIABLE = "TRENDLOOM_SEMANTIC_MODEL"
DEFAULT_SEMANTIC_MODEL = "google/siglip2-base-patch16-224"
SEMANTIC_MODEL_OFF = "off"
_COLUMN_ALIASES = {
    **dict.fromkeys(("image", "photo", "photos"), "images"),
    "id": "sku",
    "title": "name",
    "link": "url",
    "stock": "in_stock",
    "color": "colour",
    "sizes": "size",
    "shop_category": "category",
    "observed_on": "date",
}

_TEMPLATE = """\
# Trendloom's settings. `trendloom run SOURCE` adds to the sources below.

# What `top`, `trends` and the dashboard show, such as ["t-shirt", "dress"]. Empty means all.
verticals = []
"""


def _create_choice_validator(choices: tuple[str, ...]) -> AfterValidator:
    def validate_choice(value: str) -> str:
        if value.lower() not in choices:
            raise ValueError(f"{value!r} is none of {', '.join(choices)}")
        return value.lower()

    return AfterValidator(validate_choice)


def normalize_column_name(name: str) -> str:
    """Return the one of `COLUMN_NAMES` that `name` means, or raise ValueError."""
    key = name.strip().lower().replace("-", "_")
    key = _COLUMN_ALIASES.get(key, key)
    if key not in COLUMN_NAMES:
        raise ValueError(f"{name!r} is none of {', '.join(COLUMN_NAMES)}")
    return key


def _validate_encoding(encoding: str) -> str:
    try:
        b"a".decode(encoding, "ignore")
    except LookupError as error:
        raise ValueError(f"{encoding!r} is no text encoding, such as windows-1250") from error
    return encoding


def normalize_currency_code(text: str) -> str:
    """Return `text` as an ISO 4217 code in upper case, or raise ValueError."""
    if not re.fullmatch("[A-Z]{3}", code := text.strip().upper()):
        raise ValueError(f"{text!r} is no three-letter currency code, such as EUR")
    return code


type _CurrencyCode = Annotated[str, AfterValidator(normalize_currency_code)]
type _ExchangeRate = Annotated[float, Field(gt=0, allow_inf_nan=False)]


class _StrictModel(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)


class Source(_StrictModel):
    """A shop or magazine."""

    name: str = Field(min_length=1)
    """The source's identity. Change it only with `trendloom rename`."""
    locations: tuple[str, ...]
    """URLs, and paths that are absolute or relative to the workspace."""
    own: bool = False
    """Whether this is your own catalogue."""
    permitted: bool = False
    """Whether the site's owner allows crawling what its robots.txt forbids."""
    delay: float | None = Field(default=None, ge=0)
    """Overrides `crawl.delay`."""
    simulated: bool = False
    """Whether the data is invented. It is then labelled so wherever it is shown."""
    department: Annotated[str, _create_choice_validator(DEPARTMENTS)] | None = None
    """The department of listings that state none: women, men, kids or unisex."""
    currency: _CurrencyCode | None = None
    """The currency of prices that state none."""
    date_order: DateOrder | None = None
    """How its tables write a date such as 01/02/2026: `dmy` or `mdy`."""
    columns: dict[Annotated[str, AfterValidator(normalize_column_name)], str] = {}
    """Headers that override inference, such as `{price = "VK"}`. Empty means no column."""
    encoding: Annotated[str, AfterValidator(_validate_encoding)] | None = None
    """The text encoding of its tables, such as `windows-1253`. By default it is detected."""


class CrawlSettings(_StrictModel):
    """Limits that apply to each URL of each source."""

    delay: float = Field(default=0.5, ge=0)
    """Minimum seconds between two pages of one site. 0 leaves only the site's `Crawl-delay`."""
    max_pages: int = Field(default=10_000, gt=0)
    """The most pages to read. Each batch that a scroll loads counts as one."""
    max_minutes: float = Field(default=120, gt=0)
    """The time limit of a crawl, of which the last tenth is reserved for photos."""
    timeout: float = Field(default=30, gt=0)
    """Seconds that one request may take, including its body."""
    photos_per_product: int = Field(default=1, gt=0)
    """How many photos of each product to store. Stories keep all of theirs."""
    chromium: str | None = None
    """The browser's path. By default, an installed Chromium or Chrome, else Playwright's."""


class DetectorSettings(_StrictModel):
    """External Ultralytics weights, which replace the bundled detector."""

    weights: str
    """A file, or `hf://owner/repository/file.pt`."""
    classes: dict[str, Annotated[str, _create_choice_validator(CATEGORIES)]] = {}
    """The category of each class that has neither a DeepFashion2 name nor a garment's name."""


class ScheduleSettings(_StrictModel):
    """The schedules of `trendloom schedule`, and the recipient of its failure alerts."""

    run: str = "0 6 * * *"
    """When to read every source, as a cron expression."""
    retrain: str = "0 8 * * 0"
    """When to fit the recommenders again."""
    report: str = "0 7 * * 1"
    """When to send the report to its recipients."""
    retry_minutes: float = Field(default=5, ge=0)
    """The delay before a failed source or delivery is retried, at most twice."""
    notify: str | None = None
    """A Prefect notification block as `type/name`, or an Apprise URL."""


class Recipient(_StrictModel):
    """A destination of the report and of alerts about the market."""

    url: SecretStr
    """An Apprise URL, such as `mailtos://user:password@host?to=you@example.com`."""
    messages: tuple[MessageKind, ...] = ("report",)
    """Any of "report" and the alerts "sale", "undercut" and "verdict"."""


class Settings(_StrictModel):
    """The top-level table."""

    verticals: tuple[Annotated[str, _create_choice_validator(VERTICALS)], ...] = ()
    """The categories and kinds that commands and the dashboard show. Empty means all."""
    currency: _CurrencyCode | None = None
    """The home currency, in which prices are compared across shops."""
    exchange_rates: dict[_CurrencyCode, _ExchangeRate] = {}
    """Home units for one unit of each other currency, such as `EUR = 0.85`."""
    clustering: ClusteringMethod = "k-means"
    """One of `k-means`, `mini-batch`, `gaussian-mixture`, `dbscan` and `spectral`."""
    timezone: ZoneInfo | None = None
    """The time zone of schedules and observation dates; by default the system's."""
    cluster: str | None = None
    """The address of a Dask scheduler, whose workers then crawl and run inference."""
    photo_store: str | None = None
    """An fsspec URL or a directory for photos, in place of the workspace's `photos/`."""
    semantic_model: str = Field(
        default_factory=lambda: os.getenv(SEMANTIC_MODEL_VARIABLE) or DEFAULT_SEMANTIC_MODEL,
        min_length=1,
    )
    """A Hugging Face model, a directory that is absolute or relative to the workspace, or "off".

    The default is `$TRENDLOOM_SEMANTIC_MODEL`, else `google/siglip2-base-patch16-224`.
    """
    crawl: CrawlSettings = CrawlSettings()
    """The table `[crawl]`."""
    schedule: ScheduleSettings = ScheduleSettings()
    """The table `[schedule]`."""
    recipients: dict[str, Recipient] = {}
    """Who gets the report and alerts, by name. Without one, nothing is sent."""
    detector: DetectorSettings | None = None
    """The table `[detector]`."""
    sources: tuple[Source, ...] = ()
    """One table `[[sources]]` for each source."""

    @model_validator(mode="after")
    def _require_unique_names(self) -> Self:
        for name, count in Counter(source.name for source in self.sources).items():
            if count > 1:
                raise ValueError(f"two sources are named {name!r}")
        return self

    @model_validator(mode="after")
    def _validate_exchange_rates(self) -> Self:
        if self.exchange_rates and not self.currency:
            raise ValueError('exchange_rates requires a home currency, such as currency = "GBP"')
        if self.currency and self.exchange_rates.get(self.currency, 1) != 1:
            raise ValueError(f"exchange_rates.{self.currency}: the home currency's rate must be 1")
        return self


def load_settings(path: Path) -> Settings:
    """Parse and validate the settings at `path`. Return the defaults if it is missing."""
    try:
        return Settings.model_validate(tomllib.loads(read_settings_text(path)))
    except (tomllib.TOMLDecodeError, UnicodeDecodeError) as error:
        raise TrendloomError(f"{path}: {redact_secrets(str(error))}") from error
    except ValidationError as error:
        raise TrendloomError(f"{path}: {format_validation_error(error)}") from error


def format_validation_error(error: ValidationError) -> str:
    """Return one line that gives the key and the cause of each validation failure."""
    messages = []
    for detail in error.errors():
        key = ".".join(str(part + 1 if isinstance(part, int) else part) for part in detail["loc"])
        is_unknown = detail["type"] == "extra_forbidden"
        reason = "no such setting" if is_unknown else detail["msg"].removeprefix("Value error, ")
        messages.append(f"{key}: {reason}" if key else reason)
    return redact_secrets("; ".join(messages))


def read_settings_text(path: Path) -> str:
    """Return the text of the settings at `path`, or a template if it is missing."""
    return path.read_text("utf-8-sig") if path.exists() else _TEMPLATE
