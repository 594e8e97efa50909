"""Checks published price figures against a day-by-day calculation on the raw history.

    python -m benchmarks.pricing WORKSPACE OBSERVATIONS.parquet

The workspace must have been made from that history: Vakko's, or the activewear shops' with one
source named after each shop. The calculation shares no code with the product. Only each product's
presence, pack size, category, kind, department and currency are read from the workspace.
"""

import sys
from collections import Counter, defaultdict
from datetime import date
from itertools import groupby, pairwise
from pathlib import Path
from statistics import mean, quantiles
from typing import Any, NamedTuple

import pyarrow.parquet as pq

from warehouse.published import open_published
from warehouse.settings import load_settings
from warehouse.workspace import Workspace

type Row = dict[str, Any]


class Observation(NamedTuple):
    """A product's prices on one day, with its markdown from the highest price until then."""

    day: date
    price: float
    list_price: float
    markdown: float


def compute_cut(higher: float, lower: float) -> float:
    """Return the fall from `higher` to `lower` if it is a tenth or more, and otherwise 0."""
    return fall if (fall := round(1 - lower / higher, 4)) >= 0.1 else 0


def load_histories(path: Path) -> dict[tuple[str, str], list[Observation]]:
    """Return the priced observations by shop and the shop's product id."""
    histories = defaultdict(list)
    highest: dict[tuple[str, str], float] = {}
    for row in pq.read_table(path).sort_by("date").to_pylist():
        if price := row.get("price") or row.get("price_try"):
            key = row.get("shop", "vakko"), str(row.get("product_id") or row["sku"])
            highest[key] = max(highest.get(key, 0), price)
            list_price = max(row.get("compare_at_price") or 0, price)
            day = date.fromisoformat(str(row["date"]))
            histories[key].append(
                Observation(day, price, list_price, compute_cut(highest[key], price))
            )
    return histories


def compute_product_figures(history: list[Observation], product: Row, rate: float) -> Row:
    """Return a product's expected figures. `rate` converts its prices to the home currency."""
    last, highest = history[-1], max(entry.price for entry in history)
    is_disproved = (last.day - history[0].day).days > 60 or any(
        entry.list_price == entry.price for entry in history
    )
    is_unseen = last.list_price > 1.01 * highest
    is_permanent = is_unseen and is_disproved
    full_price = last.list_price if is_unseen and not is_permanent else highest

    def is_reduced(entry: Observation) -> bool:
        return bool(entry.markdown) or (entry.list_price > entry.price and not is_permanent)

    first_markdown = next((entry.day for entry in history if entry.markdown), None)
    launch = min(filter(None, (product["launched_on"], product["first_seen"])))
    is_timed = first_markdown and launch > product["comparable_since"]
    return {
        "comparable_price": last.price * rate / product["pack_size"],
        "comparable_full_price": full_price * rate / product["pack_size"],
        "advertised_discount": 1 - last.price / last.list_price,
        "markdown": last.markdown if product["last_seen"] > product["first_seen"] else None,
        "is_permanent_sale": is_permanent,
        "days_to_first_markdown": (first_markdown - launch).days if is_timed else None,
        "reductions": sum(flag for flag, _ in groupby(history, is_reduced)),
        "ended_promotions": sum(
            is_reduced(before) and not is_reduced(after) and after.price > before.price
            for before, after in pairwise(history)
        ),
        "reduced_days": {entry.day for entry in history if is_reduced(entry)},
    }


def assign_bands(listed: list[Row]) -> None:
    """Set each product's expected band from the tertiles of its category's rival full prices."""
    for category in {product["category"] for product in listed}:
        peers = [product for product in listed if product["category"] == category]
        rivals = [product for product in peers if not product["is_own"]] or peers
        prices = [round(product["expected"]["comparable_full_price"], 6) for product in rivals]
        bounds = quantiles(prices, n=3, method="inclusive")
        for product in peers:
            price = product["expected"]["comparable_full_price"]
            index = sum(price > bound + 1e-6 for bound in bounds)
            product["expected"]["price_band"] = ("entry", "mid", "premium")[index]


def compute_expected_options(listed: list[Row]) -> Counter[str]:
    """Return the own options by kind if each band's were distributed like the rivals'."""
    described = [product for product in listed if product["kind"]]
    options: Counter[str] = Counter()
    for own in (product for product in described if product["is_own"]):
        rivals = [p for p in described if not p["is_own"] and p["category"] == own["category"]]
        band = own["expected"]["price_band"]
        peers = [p for p in rivals if p["expected"]["price_band"] == band] or rivals
        options.update({k: n / len(peers) for k, n in Counter(p["kind"] for p in peers).items()})
    return options


def report_agreement(figure: str, pairs: list[tuple[Any, Any]]) -> None:
    """Print how many (published, expected) `pairs` agree, and the first that do not."""
    differences = [
        (published, expected)
        for published, expected in pairs
        if published != expected
        and not (
            isinstance(published, float) and expected is not None
            and abs(published - expected) <= 1e-3
        )
    ]  # fmt: skip
    print(f"{figure}: {len(pairs) - len(differences):,} of {len(pairs):,}", *differences[:4])


_PRODUCTS = """
SELECT
    prices.*, sku, coalesce(pack_size, 1) AS pack_size, first_seen, last_seen, launched_on,
    comparable_since, days_to_first_markdown, coalesce(reductions, 0) AS reductions,
    coalesce(ended_promotions, 0) AS ended_promotions
FROM data.prices AS prices
JOIN products USING (product_id)
JOIN data.watching AS w ON w.source = prices.source
LEFT JOIN (
    SELECT
        product_id, max(days_to_first_markdown) AS days_to_first_markdown, count(*) AS reductions,
        count(*) FILTER (outcome = 'ended') AS ended_promotions
    FROM price_reductions GROUP BY ALL
) USING (product_id)
WHERE prices.price IS NOT NULL
"""


def main(workspace: Workspace, history_path: Path) -> None:
    """Print the agreement of each figure."""
    with open_published(workspace) as database:
        products, shops, weeks, gaps, sales = (
            database.connection.sql(query).to_arrow_table().to_pylist()
            for query in (
                _PRODUCTS,
                "FROM shop_discounts",
                "FROM sale_calendar",
                "FROM kind_gaps WHERE price_band = 'all'",
                "FROM shop_sales WHERE is_start_observed",
            )
        )
    histories, settings = load_histories(history_path), load_settings(workspace.settings_path)
    for product in products:
        product["history"] = history = histories[product["source"], product["sku"]]
        rate = settings.exchange_rates.get(product["currency"], 1)
        product["expected"] = compute_product_figures(history, product, rate)
    for figure in sorted(products[0]["expected"].keys() - {"reduced_days"}):
        report_agreement(figure, [(p[figure], p["expected"][figure]) for p in products])
    listed = [product for product in products if product["presence"] != "delisted"]
    assign_bands(listed)
    report_agreement("price_band", [(p["price_band"], p["expected"]["price_band"]) for p in listed])

    pairs = []
    for shop in shops:
        rows = [p["expected"] for p in listed if p["source"] == shop["source"]]
        for figure, count, depth in (
            ("advertised_discount", "discounted", "discount_depth"),
            ("markdown", "marked_down", "markdown_depth"),
        ):
            values = [row[figure] for row in rows if row[figure]]
            pairs += [(shop[count], len(values)), (shop[depth], mean(values) if values else None)]
    report_agreement("shop_discounts", pairs)

    observed = Counter((p["source"], entry.day) for p in products for entry in p["history"])
    reduced = Counter((p["source"], day) for p in products for day in p["expected"]["reduced_days"])
    keys = [(week["source"], week["observed_on"]) for week in weeks]
    shares = [
        (week["reduced"] / week["products"], reduced[key] / observed[key])
        for week, key in zip(weeks, keys, strict=True)
    ]
    report_agreement("sale_calendar", shares)

    cuts = Counter(
        (product["source"], after.day)
        for product in products
        for before, after in pairwise(product["history"])
        if compute_cut(before.price, after.price)
    )
    print("Sales:", *sorted(f"{sale['source']} {sale['started_on']}" for sale in sales), sep="\n  ")
    waves = (key for key in sorted(cuts) if cuts[key] >= max(5, 0.05 * observed[key]))
    print("Days with 5% of prices cut:", *(f"{shop} {day}" for shop, day in waves), sep="\n  ")
    options = compute_expected_options(listed)
    report_agreement("kind_gaps", [(gap["expected_options"], options[gap["kind"]]) for gap in gaps])


if __name__ == "__main__":
    main(Workspace(Path(sys.argv[1]).resolve()), Path(sys.argv[2]))
