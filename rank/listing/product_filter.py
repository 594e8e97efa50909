"""The criteria that select products, as URL parameters and as one SQL predicate.

To add a criterion, add a field here and a script of the same name to `product_filter.sql`.
"""

from collections.abc import Mapping
from dataclasses import replace
from datetime import date
from typing import Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from encode.shapes import EMBEDDING_SIZE
from warehouse.database import Script, load_script
from warehouse.errors import TrendloomError
from warehouse.formatting import format_date

_PREDICATE_PLACEHOLDER = "$product_filter"
_EMBEDDING_PATTERN = rf"^-?[0-9]{{1,3}}(_-?[0-9]{{1,3}}){{{EMBEDDING_SIZE - 1}}}$"


class ProductFilter(BaseModel):
    """A conjunction of criteria that narrows a `Scope`. A field that is None matches every product.

    A field's name is its URL parameter. Its title describes it, with `{}` for its value.
    """

    model_config = ConfigDict(frozen=True, extra="forbid")

    subject: str | None = Field(default=None, title="{}")
    """A topic and an id, such as "kind:coat"."""
    style: int | None = Field(default=None, title="{}")
    trait: int | None = Field(default=None, title="{}")
    like: str | None = Field(
        default=None, title="near-identical to your design", pattern=_EMBEDDING_PATTERN
    )
    """A garment embedding, as integers joined by underscores."""
    category: str | None = Field(default=None, title="category {}")
    """The value "other" matches products without a category."""
    kind: str | None = Field(default=None, title="kind {}")
    attribute: str | None = Field(default=None, title="{}")
    """An attribute and its value, such as "colour:red"."""
    shop: str | None = Field(default=None, title="at {}")
    is_own: bool | None = Field(default=None, title="your own")
    has_price: bool | None = Field(default=None, title="priced")
    currency: str | None = Field(default=None, title="priced in {}")
    band: str | None = Field(default=None, title="{} price")
    min_price: float | None = Field(default=None, title="from {} per garment")
    max_price: float | None = Field(default=None, title="up to {} per garment")
    new_since: date | None = Field(default=None, title="new in since {}")
    is_recent: bool | None = Field(default=None, title="launched in the last four weeks")
    is_marked_down: bool | None = Field(default=None, title="marked down")
    original_currency: str | None = Field(default=None, title="sold in {}")
    exchange_rate: float | None = Field(default=None, title="converted at {}")
    is_comparable: bool | None = Field(default=None, title="in your departments and price bands")
    is_discounted: bool | None = Field(default=None, title="advertised as discounted")
    is_permanent_sale: bool | None = Field(default=None, title="permanently on sale")
    has_timed_markdown: bool | None = Field(default=None, title="seen from launch to markdown")
    has_ended_promotion: bool | None = Field(default=None, title="back up after a promotion")
    reduced_on: date | None = Field(default=None, title="reduced on {}")
    sale_start: date | None = Field(default=None, title="in the sale from {}")
    is_sold_out: bool | None = Field(default=None, title="sold out")
    has_sell_outs: bool | None = Field(default=None, title="sold out at full price lately")
    has_restocks: bool | None = Field(default=None, title="restocked lately")
    has_size_run: bool | None = Field(default=None, title="in several sizes")
    is_broken: bool | None = Field(default=None, title="with a broken size run")
    size_range: str | None = Field(default=None, title="in sizes {}")
    """The smallest and the largest size, such as "XS to XL"."""
    size: str | None = Field(default=None, title="offered in size {}")
    size_sold_out: str | None = Field(default=None, title="sold out in size {}")
    size_sold_out_first: str | None = Field(default=None, title="size {} sold out first")
    size_restocked: str | None = Field(default=None, title="restocked in size {}")
    is_delisted: bool | None = Field(default=None, title="delisted")
    includes_delisted: bool | None = Field(default=None, title="including delisted products")
    """Without this or `is_delisted`, delisted products are excluded."""

    @classmethod
    def from_url_parameters(cls, parameters: Mapping[str, str]) -> Self:
        """Parse the parameters that name a field. Raise `TrendloomError` for an invalid value."""
        values = {name: parameters[name] for name in cls.model_fields if parameters.get(name)}
        try:
            return cls.model_validate(values)
        except ValidationError as error:
            name = str(error.errors()[0]["loc"][0])
            raise TrendloomError(
                f"The address has an invalid value for {name}: {values[name]!r}."
            ) from error

    def to_url_parameters(self) -> dict[str, object]:
        """Return the fields that are not None."""
        return self.model_dump(mode="json", exclude_none=True)

    def insert_predicate[S: Script](self, script: S) -> S:
        """Return `script` with `$product_filter` replaced by this filter's SQL predicate.

        The script must join `data.products AS p` and `data.prices AS prices`, and be executed with
        `**self.model_dump()`.
        """
        names = list(self.to_url_parameters())
        if not (self.includes_delisted or self.is_delisted):
            names.append("is_listed")
        predicate = " AND ".join(f"({load_script(__file__, name).sql})" for name in names)
        return replace(script, sql=script.sql.replace(_PREDICATE_PLACEHOLDER, predicate))

    def describe_criteria(self, **display_values: str | None) -> list[str]:
        """Return a phrase for each criterion. `display_values` replace ids by field name."""
        phrases = []
        for name, value in self.model_dump(exclude_none=True).items():
            text = format_date(value) if isinstance(value, date) else value
            phrase = str(ProductFilter.model_fields[name].title)
            phrases.append(
                "not " * (value is False) + phrase.format(display_values.get(name) or text)
            )
        return phrases
