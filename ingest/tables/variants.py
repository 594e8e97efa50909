"""Merges the rows of a product's variants into one row."""

import re
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Iterator

from ingest.tables.columns import find_keywords
from ingest.tables.labels import LETTER_SIZE, SizeStock, parse_sizes
from ingest.tables.mapping import ColumnMapping
from ingest.tables.parsed_rows import ParsedRow, ParsedRows, Values, transpose_rows
from warehouse.errors import TrendloomError

_MAX_ROW_COUNT = 3_000_000
"""Merging holds an object per row in memory."""
_VARIANT_FIELDS = {"size", "sizes_sold_out", "stock", "option", "parent", "variant_sku"}
_SIZE_PREFIX = r"[\s,/|(-]+(?:(?i:size|gr\.|größe|taille|talla):? )?"
_PRICE_FIELDS = ("price", "list_price", "currency")


def has_variants(mapping: ColumnMapping) -> bool:
    """Return whether the table's rows need `merge_variants`."""
    return any(name.partition(":")[0] in _VARIANT_FIELDS for name in mapping.columns)


def merge_variants(variants: ParsedRows, mapping: ColumnMapping) -> ParsedRows:
    """Return one row per product and date, with the number of its first row."""
    if len(variants) > _MAX_ROW_COUNT:
        raise TrendloomError(
            f"It has {len(variants):,} rows, and the limit for a table with sizes or variants is "
            f"{_MAX_ROW_COUNT:,}. Split it into several files."
        )
    rows = list(variants)
    has_stock = any(name.endswith(("stock", "sold_out", "stock_count")) for name in mapping.columns)
    for _, values in rows:
        _resolve_sizes(values, mapping, has_stock=has_stock)
    # Sizes that have only zeros and ones are flagged, not counted.
    if not any(count > 1 for _, values in rows for count in values["size_counts"].values()):
        for _, values in rows:
            values["size_counts"] = {}
    groups = _group_by_parent(rows) if "parent" in mapping.columns else _group_by_design(rows)
    products = [
        (group[0][0], _merge_values([values for _, values in group], sku)) for sku, group in groups
    ]
    return transpose_rows(sorted(products, key=lambda row: row[0]))


def _resolve_sizes(values: Values, mapping: ColumnMapping, *, has_stock: bool) -> None:
    """Set a row's `in_stock` from its inventory settings, and its stock and units by size."""
    sizes: SizeStock = dict(values.get("size", {}))
    for name in [name for name in values if name.startswith("stock:")]:
        sizes[name.partition(":")[2]] = values[name]
    is_untracked = "inventory_tracker" in mapping.columns and "inventory_tracker" not in values
    if "price" in values and (is_untracked or values.get("backorder")):
        values["in_stock"] = True
    if is_untracked:
        values.pop("stock_count", None)
    values["size_counts"] = {size: state for size, state in sizes.items() if type(state) is int}
    # A table without any stock column lists the sizes that are on offer.
    is_offered = not has_stock and "inventory_tracker" not in mapping.columns
    default = values.get(
        "in_stock", True if is_offered or "sizes_sold_out" in mapping.columns else None
    )
    stock = {size: default if state is None else bool(state) for size, state in sizes.items()}
    values["size_stock"] = stock | dict.fromkeys(values.get("sizes_sold_out", ()), False)
    stated = [state for state in sizes.values() if state is not None]
    if stated or ("sizes_sold_out" in mapping.columns and values["size_stock"]):
        values.setdefault("in_stock", any(values["size_stock"].values()))


def _group_by_parent(rows: list[ParsedRow]) -> Iterator[tuple[str | None, list[ParsedRow]]]:
    """Group rows that share a parent, together with the parent's own row if there is one."""
    skus_by_id = {f"id:{v['row_id']}": v.get("sku", v["row_id"]) for _, v in rows if "row_id" in v}
    groups: defaultdict[tuple[Hashable, ...], list[ParsedRow]] = defaultdict(list)
    for number, values in rows:
        sku = values.get("parent") or values.get("sku") or values.get("row_id")
        groups[values.get("date"), skus_by_id.get(sku or "", sku), sku is None and number].append(
            (number, values)
        )
    for (_, sku, _), group in groups.items():
        group.sort(key=lambda row: "parent" in row[1])
        _resolve_options([values for _, values in group])
        if len(group) > 1 and "parent" not in group[0][1]:
            # The parent row lists every size; only its variants have their stock.
            group[0][1]["size_stock"] = {}
            if any("stock_count" in values for _, values in group[1:]):
                group[0][1].pop("stock_count", None)
            if any("in_stock" in values for _, values in group[1:]):
                group[0][1].pop("in_stock", None)
        yield str(sku) if sku else None, group


def _resolve_options(variants: list[Values]) -> None:
    """Read sizes from name and value columns. A blank name is that of the row above."""
    size_keys: dict[str, bool] = {}
    for values in variants:
        for name in [name for name in values if name.startswith("option:")]:
            size_keys[name.replace("option", "option_value")] = "size" in find_keywords(
                values[name]
            )
        for name, is_size in size_keys.items():
            if name in values and (is_size or LETTER_SIZE.fullmatch(values[name])):
                values["size_stock"] |= dict.fromkeys(
                    parse_sizes(values[name]), values.get("in_stock")
                )


def _group_by_design(rows: list[ParsedRow]) -> Iterator[tuple[str | None, list[ParsedRow]]]:
    """Group rows that have one SKU, or that differ only in size."""
    groups: defaultdict[Hashable, list[ParsedRow]] = defaultdict(list)
    keys_by_sku: dict[Hashable, Hashable] = {}
    previous: Values = {}
    key: Hashable = None
    for _, values in rows:
        _resolve_options([values])
    has_size_lists = any(len(values["size_stock"]) > 1 for _, values in rows)
    for number, values in rows:
        if has_size_lists or not values["size_stock"]:
            key = number
        elif not _is_continuation(values, previous):
            key = _get_design_key(values) or number
        if "sku" in values and values["size_stock"]:
            key = keys_by_sku.setdefault((values.get("date"), values["sku"]), key)
        groups[key].append((number, values))
        previous = groups[key][0][1]
    for group in groups.values():
        first = group[0][1]
        skus = {values["sku"] for _, values in group if "sku" in values}
        sizes = {size for _, values in group for size in values["size_stock"]}
        if len(skus) > 1 and "family" in first and "colour" in first:
            yield f"{first['family']}/{first['colour']}", group
        elif len(skus) > len(sizes) and "family" not in first:
            yield from _group_by_sku(group)  # A size that repeats shows distinct products.
        else:
            yield first.get("sku"), group


def _group_by_sku(rows: list[ParsedRow]) -> Iterable[tuple[str | None, list[ParsedRow]]]:
    groups: defaultdict[str | None, list[ParsedRow]] = defaultdict(list)
    for row in rows:
        groups[row[1].get("sku")].append(row)
    return groups.items()


def _is_continuation(values: Values, previous: Values) -> bool:
    """Return whether a row repeats or leaves blank the description of the previous product."""
    if not previous or "size" not in previous or ("name" not in previous and "sku" in values):
        return False
    return _remove_size(values) in ("", _remove_size(previous)) and all(
        values[name] == previous.get(name)
        for name in ("date", "family", "brand", "colour", "images", "url")
        if name in values
    )


def _get_design_key(values: Values) -> Hashable:
    """Return what the sizes of one colourway have in common, or None if nothing shows it."""
    family, colour, name = values.get("family"), values.get("colour"), _remove_size(values)
    if family and colour:
        return values.get("date"), family, colour
    link = values.get("images", ())[:1] or re.sub(
        r"[?&](?:variant|size)=[^&]*", "", values.get("url", "")
    )
    if not (family or name or link):
        return None
    return values.get("date"), family, colour, name, values.get("brand"), link


def _remove_size(values: Values) -> str:
    """Return a row's name without its size, as "Linen shirt" for "Linen shirt - Size M"."""
    name: str = values.get("name", "")
    for size in values["size_stock"]:
        if size in name:
            pattern = rf"{_SIZE_PREFIX}{re.escape(size)}(?![\w'-])\)?"
            name = re.sub(pattern, "", name)
    return name


def _merge_values(variants: list[Values], sku: str | None) -> Values:
    """Take each field from the first row that has it, and the lowest price that is in stock."""
    product: Values = {}
    for values in reversed(variants):
        product |= values
    if len({values["name"] for values in variants if "name" in values}) > 1:
        product["name"] = _remove_size(next(values for values in variants if "name" in values))
    on_sale = [values for values in variants if values.get("is_listed", True)]
    # A flag on the first row applies to the product, and on a later row to that variant.
    product["is_listed"] = variants[0].get("is_listed", True) or (
        "parent" not in product and bool(on_sale)
    )
    if priced := [values for values in on_sale if values.get("price")]:
        offer = min(priced, key=lambda v: (v.get("in_stock") is False, v["price"]))
        product |= {name: offer.get(name) for name in _PRICE_FIELDS}
    if states := [values["in_stock"] for values in on_sale if "in_stock" in values]:
        product["in_stock"] = any(states)
    stock = [pair for values in on_sale for pair in values["size_stock"].items()]
    in_stock = _deduplicate_texts(size for size, state in stock if state)
    skus = (values.get(name) for values in variants for name in ("variant_sku", "sku"))
    variant_skus = _deduplicate_texts(skus)
    return product | {
        "sku": sku,
        "variant_skus": () if variant_skus == (sku,) else variant_skus,
        "images": _deduplicate_texts(
            image for values in variants for image in values.get("images", ())
        ),
        "barcodes": _deduplicate_texts(values.get("barcode") for values in variants),
        **_sum_stock_counts(on_sale),
        "sizes_in_stock": in_stock,
        "sizes_sold_out": _deduplicate_texts(
            size for size, state in stock if state is False and size not in in_stock
        ),
    }


def _sum_stock_counts(variants: list[Values]) -> Values:
    """Return `stock_count` and `size_stock_counts` of a product's rows."""
    size_counts = Counter[str]()
    totals = []
    for values in variants:
        total, counts = values.get("stock_count"), values["size_counts"]
        if total is not None and not counts and len(values["size_stock"]) == 1:
            counts = dict.fromkeys(values["size_stock"], total)
        size_counts.update(counts)
        if total is not None or counts:
            totals.append(sum(counts.values()) if total is None else total)
    return {
        "stock_count": sum(totals) if totals else None,
        "size_stock_counts": tuple(size_counts.items()),
    }


def _deduplicate_texts(texts: Iterable[str | None]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(filter(None, texts)))
