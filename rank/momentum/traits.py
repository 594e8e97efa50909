"""Selects the traits to measure: colours, attribute values and their frequent combinations."""

from dataclasses import asdict
from typing import Unpack

import pyarrow as pa

from rank.momentum.combinations import Baskets, find_combinations, measure_combinations
from warehouse.database import Database, load_script
from warehouse.scope import WHOLE_MARKET, ScopeParameters

_STORE_VALUES = load_script(__file__, "store_values")
_CATEGORIES = load_script(__file__, "categories")
_BASKETS = load_script(__file__, "baskets")
_ITEM_GROUPS = load_script(__file__, "item_groups")
_STORE_COMBINATIONS = load_script(__file__, "store_combinations")

_COMBINATION_TYPES = {
    "items": pa.list_(pa.int32()),
    "designs": pa.int32(),
    "stars_above_parts": pa.float64(),
    "is_better_rated": pa.bool_(),
}


def build_traits(staging: Database) -> None:
    """Write `data.traits`, `data.baskets` and the temporary table `trait_products`."""
    staging.execute(_STORE_VALUES)
    item_groups = staging.fetch_mapping(_ITEM_GROUPS)
    rows: list[dict[str, object]] = []
    for category in staging.fetch_column(_CATEGORIES):
        baskets = load_baskets(staging, category, **WHOLE_MARKET)
        rows += map(asdict, measure_combinations(baskets, find_combinations(baskets, item_groups)))
    combinations = pa.Table.from_pylist(rows, pa.schema(_COMBINATION_TYPES))
    staging.execute(_STORE_COMBINATIONS, new_combinations=combinations)


def load_baskets(database: Database, category: str, **scope: Unpack[ScopeParameters]) -> Baskets:
    """Return the traits and ratings of the listed products of `category` within `scope`."""
    rows = database.fetch_arrow(_BASKETS, category=category, **scope)
    items = rows["items"].combine_chunks()
    return Baskets(
        items.flatten().to_numpy(),
        items.value_parent_indices().to_numpy(),
        *(rows[name].to_numpy() for name in ("family", "weight", "stars")),
    )
