"""Checks the views `sizes` and `size_ranges` against a plain calculation on real histories.

python -m benchmarks.sizes OBSERVATIONS.parquet

The calculation shares no code with the pipeline. Only delistings are taken from there.
"""

import json
import sys
import tempfile
from collections import Counter, defaultdict
from pathlib import Path

import duckdb

from tests.support.pipeline import analyse_tables
from tests.support.workspaces import query_published

type Counts = Counter[tuple[str, str, str]]
"""By shop, size and column. The size is empty for a column of `size_ranges`."""

_SIZES = ["XXS", "XS", "XS/S", "S", "S/M", "M", "M/L", "L", "XL", "XXL", "3XL", "4XL"]
_ALIASES = {
    "2XS": "XXS", "2XL": "XXL", "XXXL": "3XL", "EXTRA EXTRA EXTRA EXTRA LARGE": "4XL",
    "SMALL/ MEDIUM": "S/M", "MEDIUM/ LARGE": "M/L",
}  # fmt: skip
_COLUMNS = ("products", "sold_out", "first_to_sell_out", "restocked", "sell_outs", "restocks")


def parse_stock(text: str) -> dict[str, bool]:
    stock: defaultdict[str, bool] = defaultdict(bool)
    for title, value in json.loads(text).items():
        names = (_ALIASES.get(part, part) for part in title.upper().split(" (")[0].split(" / "))
        if size := next((name for name in names if name in _SIZES), None):
            stock[size] |= value > 0
    return dict(stock)


def count_product(shop: str, history: list[dict[str, bool]], *, is_listed: bool) -> Counts:
    counts: Counts = Counter()
    first_sell_outs: dict[str, int] = {}
    previous: dict[str, bool] = {}
    for index, stock in enumerate(history):
        for size, in_stock in stock.items():
            if previous.get(size, in_stock) != in_stock:
                counts[shop, size, "restocks" if in_stock else "sell_outs"] += 1
                if in_stock:
                    counts[shop, size, "restocked"] = 1
                else:
                    first_sell_outs.setdefault(size, index)
        previous |= stock
    for size, index in first_sell_outs.items():
        counts[shop, size, "first_to_sell_out"] = index == min(first_sell_outs.values())
    if is_listed:
        counts[shop, "", "products"] = 1
        counts[shop, "", "broken"] = len(set(history[-1].values())) == 2
        for size, in_stock in history[-1].items():
            counts.update({(shop, size, "products"): 1, (shop, size, "sold_out"): not in_stock})
    return counts if len(previous) > 1 else Counter()


def main(path: str) -> None:
    rows = duckdb.sql(
        "SELECT * EXCLUDE (body_html) FROM read_parquet($path)", params={"path": path}
    )
    histories = defaultdict(list)
    for shop, sku, text in rows.order("date").select("shop, product_id, size_stock").fetchall():
        histories[shop, sku].append(parse_stock(text))
    with tempfile.TemporaryDirectory() as directory:
        tables = [Path(directory) / f"{shop}.csv" for shop in {shop for shop, _ in histories}]
        for table in tables:
            rows.filter(f"shop = '{table.stem}'").write_csv(str(table))
        workspace = analyse_tables(Path(directory) / "workspace", tables)
        listed = query_published(
            workspace, "SELECT source, sku FROM products WHERE presence != 'delisted'"
        )
        query = f"""
            UNPIVOT (
                SELECT source, size, {", ".join(_COLUMNS)} FROM sizes WHERE size_system = 'letter'
                UNION ALL BY NAME
                SELECT source, '' AS size, products, broken FROM size_ranges
            ) ON COLUMNS(* EXCLUDE (source, size))
        """
        actual = {tuple(key): value for *key, value in query_published(workspace, query)}
    expected: Counts = Counter()
    for (shop, sku), history in histories.items():
        expected.update(count_product(shop, history, is_listed=(shop, sku) in listed))
    keys = sorted(actual.keys() | expected.keys())
    mismatches = [key for key in keys if actual.get(key, 0) != expected[key]]
    for key in mismatches:
        print(*key, f"is {actual.get(key)}, expected {expected[key]}")
    print(f"{len(keys) - len(mismatches)} of {len(keys)} figures agree.")


if __name__ == "__main__":
    main(*sys.argv[1:])
