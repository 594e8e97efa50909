"""Checks the figures of matches, shop profiles and launches against pandas on the raw history.

python -m benchmarks.rivals DATA WORKSPACE   # a source per shop of history/activewear_daily

Only what is inferred comes from the workspace: which products are listed, their attributes, pack
sizes and families, and which pairs match. Prices, discounts, sizes and dates are the raw rows'.
"""

import json
import re
import sys
from pathlib import Path

import numpy as np
import pandas as pd

from warehouse.published import open_published
from warehouse.settings import load_settings
from warehouse.workspace import Workspace


def is_run_broken(size_stock: str) -> bool:
    """Return whether some sizes are sold out. A size is in stock if any of its lengths is."""
    in_stock: dict[str, bool] = {}
    for title, stock in json.loads(size_stock).items():
        size = re.sub(r"(?i)\b(short|regular|tall|petite|long)\b|\W", "", title)
        in_stock[size] = in_stock.get(size, False) or stock > 0
    return len(set(in_stock.values())) > 1


def load_products(data: Path, workspace: Workspace, views: dict[str, pd.DataFrame]) -> pd.DataFrame:
    """Return each listed product's last raw row, indexed by the workspace's `product_id`."""
    raw = pd.read_parquet(data / "history/activewear_daily/observations.parquet")
    raw = raw.rename(columns={"shop": "source", "product_id": "sku"}).sort_values("date")
    raw["last_day"] = pd.to_datetime(raw.groupby("source").date.transform("max"))
    raw["launched_on"] = pd.to_datetime(raw.published_at.str[:10])
    raw["launched_on"] = raw.groupby(["source", "sku"]).launched_on.transform("min")
    inferred = [
        "product_id",
        "source",
        "sku",
        "category",
        "kind",
        "pack_size",
        "family_id",
        "is_own",
    ]
    listed = views["products"].query("presence != 'delisted'")[inferred]
    products = listed.merge(raw.drop_duplicates(["source", "sku"], keep="last"))
    assert len(products) == len(listed)
    settings = load_settings(workspace.settings_path)
    rates = {s.name: settings.exchange_rates.get(s.currency, 1) for s in settings.sources}
    products["discount"] = (1 - products.price / products.compare_at_price).where(lambda x: x > 0)
    products["price"] *= products.source.map(rates) / products.pack_size.fillna(1).astype(float)
    products["price"] = products.price.where(products.price > 0)  # Gift cards and free gifts.
    products["is_recent"] = (products.last_day - products.launched_on).dt.days < 28
    products["is_broken"] = products.size_stock.map(is_run_broken)
    return products.set_index("product_id")


def compare_figures(name: str, actual: pd.Series, expected: pd.Series) -> None:
    actual, expected = actual.astype(float).align(expected.astype(float))
    is_equal = np.isclose(actual, expected, rtol=1e-3, atol=1e-4, equal_nan=True)
    print(f"{name}: {is_equal.sum():,} of {len(is_equal):,} agree")
    if not is_equal.all():
        print(pd.DataFrame({"actual": actual, "expected": expected})[~is_equal].head())


def get_outer_price(prices: pd.Series) -> float:
    """Return the lowest of `prices` that at least 5% of them do not exceed."""
    known = prices.dropna()
    return float(np.quantile(known, 0.05, method="inverted_cdf")) if len(known) else np.nan


def check_profiles(products: pd.DataFrame, views: dict[str, pd.DataFrame]) -> None:
    rows = pd.concat([products.fillna({"category": "other"}), products.assign(category="all")])
    groups = rows.groupby(["source", "category"])
    profiles = views["shop_profiles"].set_index(["source", "category"])
    expected = {
        "products": groups.size(),
        "entry_price": groups.price.agg(get_outer_price),
        "median_price": groups.price.median(),
        "top_price": -groups.price.agg(lambda prices: get_outer_price(-prices)),
        "commonest_price": groups.price.agg(lambda prices: prices.mode().min()),
        "discounted": groups.discount.count(),
        "discount_depth": groups.discount.mean(),
        "broken_runs": groups.is_broken.sum(),
    }
    for name, values in expected.items():
        compare_figures(name, profiles[name], values)
    is_dated = groups.launched_on.count() > 0
    compare_figures("launches", profiles.launches[is_dated], groups.is_recent.sum()[is_dated])


def check_attributes(products: pd.DataFrame, views: dict[str, pd.DataFrame]) -> None:
    rows = views["product_attributes"].join(
        products, "product_id", "inner", suffixes=("", "_product")
    )
    keys = ["source", "attribute", "value"]
    shares = rows.groupby(keys).size() / rows.groupby(keys[:2]).product_id.nunique()
    compare_figures("attribute shares", views["shop_attributes"].set_index(keys).share, shares)
    rival_only = products[~products.kind.isin(products[products.is_own].kind)]
    exclusives = views["shop_exclusives"].query("attribute == 'kind'")
    exclusives = exclusives.rename(columns={"value": "kind"})
    compare_figures(
        "kinds that only a rival stocks",
        exclusives.set_index(["source", "kind"]).products,
        rival_only.groupby(["source", "kind"]).size().loc[lambda counts: counts >= 2],
    )
    recent = rows[~rows.is_own & rows.product_id.isin(views["recent_launches"].product_id)]
    traits = views["launch_traits"].set_index(keys[1:]).launches
    counts = recent.groupby(keys[1:]).size().reindex(traits.index, fill_value=0)
    compare_figures("launches by attribute", traits, counts)


def check_matches(products: pd.DataFrame, views: dict[str, pd.DataFrame]) -> None:
    matches = views["matches"]
    own, rival = (
        products.loc[matches[column]].reset_index() for column in ("product_id", "rival_product_id")
    )
    log_ratios = np.log(own.price / rival.price)
    compare_figures("price ratios", matches.price_ratio, np.exp(log_ratios))
    like_for_like = log_ratios[(own.kind == rival.kind) | own.kind.isna() | rival.kind.isna()]
    by_design = like_for_like.groupby([own.product_id, rival.source, rival.family_id]).mean()
    by_product = by_design.groupby(level=[0, 1]).mean().groupby(level=0).mean()
    positions = views["product_price_positions"].set_index("product_id")
    compare_figures("product positions", positions.price_ratio, np.exp(by_product))
    own_designs = by_product.groupby([positions.kind, products.family_id.loc[positions.index]])
    by_kind = own_designs.mean().groupby(level=0).mean()
    kinds = views["kind_price_positions"].set_index("kind")
    compare_figures("kind positions", kinds.price_ratio, np.exp(by_kind))


def run_checks(data: Path, workspace: Workspace) -> None:
    names = (
        "products product_attributes shop_profiles shop_attributes shop_exclusives recent_launches "
        "launch_traits matches product_price_positions kind_price_positions"
    )
    with open_published(workspace) as database:
        views = {name: database.connection.table(name).df() for name in names.split()}
    products = load_products(data, workspace, views)
    for check in (check_profiles, check_attributes, check_matches):
        check(products, views)


if __name__ == "__main__":
    run_checks(Path(sys.argv[1]), Workspace(Path(sys.argv[2])))
