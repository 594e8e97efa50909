"""The stage that names styles, and the joining of clusters that no name can distinguish."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from itertools import compress

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from rank.styles.names import (
    DISTINCT_SHARE_DIFFERENCE,
    Trait,
    TraitMatrix,
    choose_name_traits,
    make_names_unique,
)
from warehouse.arrays import build_text_table, select_rows
from warehouse.database import Database, load_script
from warehouse.taxonomy import CATEGORIES, COLOUR_FAMILIES

_TRAITS = load_script(__file__, "traits")
_STYLED_GARMENTS = load_script(__file__, "styled_garments")
_NAMING_VERSION = load_script(__file__, "naming_version")
_HISTORIES = load_script(__file__, "histories")
_USER_NAMES = load_script(__file__, "user_names")
_STORE_NAMES = load_script(__file__, "store_names")

_WEAK_SHARE_DIFFERENCE = 0.1
"""Published styles are never joined, so a smaller difference must do to separate their names."""
_NAME_SCHEMA = pa.schema(
    {
        "style_id": pa.int32(),
        "name": pa.string(),
        "default_name": pa.string(),
        "traits": pa.list_(pa.list_(pa.string())),
    }
)

type NameHistories = dict[int, list[list[Trait]]]


def name_styles(
    ledger: Database, staging: Database, garments: pa.Table, model_version: str
) -> None:
    """Write `data.styles`, and add each new name to the ledger, so that later runs keep it."""
    histories = load_name_histories(ledger, model_version)
    names: dict[int, str] = {}
    name_traits: dict[int, list[Trait]] = {}
    members = ledger.fetch_arrow(_STYLED_GARMENTS)
    matrices = load_trait_matrices(ledger, garments, members, "staging.data.products")
    for category, matrix in matrices.items():
        chosen_traits = choose_name_traits(
            matrix,
            select_rows(members, "category", category)["style_id"].to_numpy(),
            histories,
            (DISTINCT_SHARE_DIFFERENCE, _WEAK_SHARE_DIFFERENCE),
        )
        name_traits |= chosen_traits
        names |= {key: matrix.format_name(traits) for key, traits in chosen_traits.items()}
    rows = [
        {
            "style_id": style_id,
            "name": name,
            "default_name": names[style_id],
            "traits": name_traits[style_id],
        }
        for style_id, name in make_names_unique(names, staging.fetch_mapping(_USER_NAMES)).items()
    ]
    ledger.execute(
        _STORE_NAMES,
        new_names=pa.Table.from_pylist(rows, _NAME_SCHEMA),
        version=ledger.fetch_value(_NAMING_VERSION, model_version=model_version),
    )


def load_name_histories(ledger: Database, model_version: str) -> NameHistories:
    """Return each style's earlier names under this model and vocabulary, oldest first."""
    version = ledger.fetch_value(_NAMING_VERSION, model_version=model_version)
    return {
        style_id: [list(map(tuple, traits)) for traits in names]
        for style_id, names in ledger.fetch_mapping(_HISTORIES, version=version).items()
    }


def load_trait_matrices(
    ledger: Database,
    garments: pa.Table,
    members: pa.Table,
    product_table: str = "staging.data.listings",
) -> dict[str, TraitMatrix]:
    """Return the traits of each category's `members`, in their order.

    Args:
        members: With the columns `garment_id` and `category`.
        product_table: The table that gives each product's department.
    """
    traits = ledger.fetch_arrow(
        _TRAITS,
        products=product_table,
        garments=garments,
        selection=pa.table(
            {"garment_id": members["garment_id"], "row_index": np.arange(len(members))}
        ),
        colour_families=build_text_table(("colour", "colour_family"), COLOUR_FAMILIES.items()),
    )
    has_trait = np.zeros((len(members), len(traits)), bool)
    for column, row_indexes in enumerate(traits["row_indexes"]):
        has_trait[row_indexes.values.to_numpy(), column] = True
    labels = {
        (row["attribute"], row["value"]): row["label"]
        for row in traits.drop_columns("row_indexes").to_pylist()
    }
    matrices = {}
    for category in CATEGORIES:
        if len(rows := has_trait[pc.equal(members["category"], category).to_numpy()]):
            is_used = rows.any(0)
            used_labels = dict(compress(labels.items(), is_used))
            matrices[category] = TraitMatrix(category, used_labels, rows[:, is_used])
    return matrices


def join_indistinct_styles(
    matrix: TraitMatrix, style_ids: np.ndarray, known_ids: Collection[int], histories: NameHistories
) -> np.ndarray:
    """Return `style_ids`, with each new style joined to another that would have the same name.

    Args:
        known_ids: The styles of earlier runs. They keep their ids, since users may refer to them.
    """
    style_ids = style_ids.copy()
    while True:
        groups = defaultdict(list)
        for style_id, traits in choose_name_traits(matrix, style_ids, histories).items():
            groups[matrix.format_name(traits)].append(style_id)
        if not (joins := list(_iter_joins(groups.values(), known_ids))):
            return style_ids
        for style_id, target_id in joins:
            style_ids[style_ids == style_id] = target_id


def _iter_joins(
    groups: Collection[list[int]], known_ids: Collection[int]
) -> Iterator[tuple[int, int]]:
    for oldest_id, *other_ids in map(sorted, groups):
        yield from ((style_id, oldest_id) for style_id in other_ids if style_id not in known_ids)
