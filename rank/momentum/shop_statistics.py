"""Selects each shop's snapshots, reads its history into arrays, and measures it."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import groupby
from operator import attrgetter

import numpy as np
import pyarrow as pa

from rank.momentum.cell_sums import CellAggregator, Columns
from rank.momentum.deltas import RatingObservations
from rank.momentum.shelf import ShelfHistory, ShelfObservations, SizeSellOuts
from rank.momentum.shop_history import QuarterStatistics, ShopHistory
from rank.momentum.snapshots import Crawl, Snapshots, select_snapshots, to_date
from warehouse import progress
from warehouse.arrays import to_numpy_columns
from warehouse.database import Database, load_query, load_script
from warehouse.threads import map_in_threads

_CRAWLS = load_query(__file__, "crawls", Crawl)
_STORE_SNAPSHOTS = load_script(__file__, "store_snapshots")
_PRODUCT_RANGES = load_script(__file__, "product_ranges")
_INPUTS = [
    load_script(__file__, name)
    for name in (
        "products",
        "rating_observations",
        "shelf_changes",
        "size_sell_outs",
        "memberships",
    )
]

_MAX_HISTORY_DAYS = 160 * 7
_SNAPSHOT_SCHEMA = pa.schema(
    {"source": pa.string(), "snapshot": pa.int16(), "day": pa.date32(), "series": pa.int16()}
)


@dataclass(frozen=True)
class ShopStatistics:
    """One source's results, whose arrays number its products from 0."""

    source: str
    first_index: int
    """The `product_index` of product 0."""
    snapshots: Snapshots
    products: Columns
    listing_changes: Columns
    quarters: list[QuarterStatistics]
    """Their statistics are summed by cell and subject."""


def measure_shops(staging: Database) -> Iterator[ShopStatistics]:
    """Write `data.snapshots`, and yield the statistics of each shop that has products."""
    snapshots = dict(_select_snapshots(staging))
    table = _build_snapshot_table(snapshots)
    staging.execute(_STORE_SNAPSHOTS, new_snapshots=table)
    days = table["day"].unique().to_pylist()
    inputs = [to_numpy_columns(staging.fetch_arrow(script, days=days)) for script in _INPUTS]
    product_ranges = staging.fetch_mapping(_PRODUCT_RANGES)
    sources = [source for source in snapshots if source in product_ranges]
    results = map_in_threads(
        lambda source: _measure_shop(source, snapshots[source], inputs, *product_ranges[source]),
        sources,
    )
    yield from progress.track_progress("Reading histories", results, len(sources))


def _measure_shop(
    source: str, snapshots: Snapshots, inputs: list[Columns], start: int, stop: int
) -> ShopStatistics:
    """Measure the products from `start` to `stop` in `inputs`, the results of `_INPUTS`."""
    products, ratings, shelf_changes, size_sell_outs, memberships = (
        _slice_products(columns, start, stop) for columns in inputs
    )
    history = ShopHistory(
        snapshots,
        _select_at_snapshots(ratings, snapshots.days),
        ShelfHistory(ShelfObservations(**shelf_changes), stop - start),
        SizeSellOuts(**size_sell_outs),
        products,
    )
    aggregator = CellAggregator(
        memberships["product"], memberships["subject_index"], products["cell"], products["family"]
    )
    return ShopStatistics(
        source=source,
        first_index=start,
        snapshots=snapshots,
        products=history.compute_product_statistics(),
        listing_changes=history.find_listing_changes(),
        quarters=[
            replace(quarter, statistics=aggregator.sum_statistics(quarter.statistics))
            for quarter in history.iter_quarters()
        ],
    )


def _slice_products(columns: Columns, start: int, stop: int) -> Columns:
    """Return the rows whose `product`, which is sorted, is in a range. Number those from 0."""
    product = columns["product"]
    rows = slice(*np.searchsorted(product, np.array([start, stop], product.dtype)))
    sliced = {name: values[rows] for name, values in columns.items()}
    return sliced | {"product": product[rows].astype(np.intp) - start}


def _select_at_snapshots(ratings: Columns, snapshot_days: np.ndarray) -> RatingObservations:
    """Leave out the rows of days that are snapshots only of other shops."""
    days = ratings.pop("day")
    rows = np.flatnonzero(np.isin(days, snapshot_days))
    return RatingObservations(
        snapshot=np.searchsorted(snapshot_days, days[rows]).astype(np.int16),
        **{name: values[rows] for name, values in ratings.items()},
    )


def _select_snapshots(staging: Database) -> Iterator[tuple[str, Snapshots]]:
    for source, group in groupby(staging.fetch_all(_CRAWLS), attrgetter("source")):
        crawls = list(group)
        cutoff = crawls[-1].day - _MAX_HISTORY_DAYS
        yield source, select_snapshots([crawl for crawl in crawls if crawl.day > cutoff])


def _build_snapshot_table(snapshots_by_source: dict[str, Snapshots]) -> pa.Table:
    rows = [
        {"source": source, "snapshot": index, "day": to_date(day), "series": series}
        for source, snapshots in snapshots_by_source.items()
        for index, (day, series) in enumerate(zip(snapshots.days, snapshots.series, strict=True))
    ]
    return pa.Table.from_pylist(rows, _SNAPSHOT_SCHEMA)
