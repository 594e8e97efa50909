"""Lookup of the products that a user's file or command names."""

from collections import defaultdict
from collections.abc import Container, Sequence
from dataclasses import dataclass

from ingest.tables.records import Column, Records
from warehouse.database import Database, load_query
from warehouse.errors import TrendloomError

ITEM_COLUMN = Column("item itemid sku productid product productcode itemcode article asin url id")
SOURCE_COLUMN = Column("source shop retailer", "text", is_required=False)

_MAX_CHOICE_COUNT = 5


@dataclass(frozen=True, slots=True)
class _ProductKey:
    key: str
    precedence: int
    """The lowest wins."""
    is_own: bool
    source: str
    product_id: str


_PRODUCT_KEYS = load_query(__file__, "product_keys", _ProductKey)


def resolve_product_id(
    published: Database, key: str, *, is_own: bool | None = None, prefers_own: bool = False
) -> str:
    """Return the product whose id, else SKU or URL, else name is `key`, ignoring case.

    Args:
        is_own: Search only the user's products, or only rivals'. None searches both.
        prefers_own: The user's product wins over a rival's that has the same key.

    Raises:
        TrendloomError: `key` is unknown or ambiguous.
    """
    rows = published.fetch_all(_PRODUCT_KEYS, key=key.strip())
    matches = [row for row in rows if is_own in (None, row.is_own)]
    if product_id := _select_product_id(key, matches, prefers_own=prefers_own):
        return product_id
    side = {None: "", True: "own ", False: "rival "}[is_own]
    raise TrendloomError(f"There is no {side}product {key!r}.")


def _select_product_id(key: str, matches: list[_ProductKey], *, prefers_own: bool) -> str | None:
    def get_rank(row: _ProductKey) -> tuple[int, bool]:
        return row.precedence, prefers_own and not row.is_own

    best_rank = min(map(get_rank, matches), default=None)
    sources = {row.product_id: row.source for row in matches if get_rank(row) == best_rank}
    if len(sources) > 1:
        choices = [f"{product_id} ({sources[product_id]})" for product_id in sorted(sources)]
        raise TrendloomError(
            f"{key!r} names {len(sources)} products. Give one product_id, such as "
            f"{' or '.join(choices[:_MAX_CHOICE_COUNT])}, or in a table its source too."
        )
    return next(iter(sources), None)


class ProductIndex:
    """Finds many products as `resolve_product_id` does. The user's catalogue takes precedence."""

    def __init__(self, published: Database) -> None:
        self._rows_by_key: dict[str, list[_ProductKey]] = defaultdict(list)
        for row in published.fetch_all(_PRODUCT_KEYS, key=None):
            self._rows_by_key[row.key].append(row)

    def find_product_id(self, key: str, source: str | None = None) -> str | None:
        """Return the product with `key`, or None. Raise `TrendloomError` if it is ambiguous."""
        rows = self._rows_by_key.get(key.lower(), ())
        matches = [row for row in rows if source in (None, row.source)]
        return _select_product_id(key, matches, prefers_own=True)

    def find_product_ids(
        self, records: Records, *, must_exist: bool = True
    ) -> Sequence[str | None]:
        """Return the product of each row's `item` and `source`. An error names the row."""
        references = list(zip(records.columns["item"], records.columns["source"], strict=True))
        product_ids: dict[tuple[str, str | None], str | None] = {}
        for index, (key, source) in enumerate(references):
            if (key, source) in product_ids:
                continue
            try:
                product_ids[key, source] = key and self.find_product_id(key, source)
            except TrendloomError as error:
                raise records.create_row_error(index, str(error)) from error
            if must_exist and not product_ids[key, source]:
                cause = f"there is no product {key!r}. Add its catalogue with `trendloom run`."
                raise records.create_row_error(index, cause)
        return [product_ids[reference] for reference in references]


def check_items_exist(
    records: Records, product_ids: Sequence[str | None], item_ids: Container[str], remedy: str
) -> None:
    """Raise for the first row that names neither a product nor one of `item_ids`.

    Args:
        remedy: How to declare an item that is no product.
    """
    rows = zip(records.columns["item"], records.columns["source"], product_ids, strict=True)
    for index, (key, source, product_id) in enumerate(rows):
        if not product_id and key not in item_ids:
            scope = f" in a source called {source!r}" if source else ""
            raise records.create_row_error(
                index,
                f"there is no product or item {key!r}{scope}. "
                f"Add its catalogue with `trendloom run`, or {remedy}.",
            )
