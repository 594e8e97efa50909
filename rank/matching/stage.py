"""The stage that matches each own product with the closest products of every rival shop."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa

from encode.semantic.model import SemanticModel
from rank.matching.decisions import read_published_decisions
from rank.matching.features import load_modalities
from rank.matching.queries import MATCHES_PER_SHOP, create_match_tables
from rank.matching.scoring import ScoredPairs, find_close_pairs
from warehouse.database import Database, load_query, load_script
from warehouse.scope import WHOLE_MARKET


@dataclass(frozen=True, slots=True)
class _SearchGroup:
    """The products of one rival shop, category and department, and the own ones to match."""

    rival_rows: list[int]
    own_rows: list[int]
    max_rejections: int


_PRODUCTS = load_script(__file__, "products")
_SEARCH_GROUPS = load_query(__file__, "search_groups", _SearchGroup)
_STORE_CANDIDATES = load_script(__file__, "store_candidates")
_VIEWS = load_script(Path(__file__).with_name("views.sql"))

_CANDIDATES_PER_SHOP = MATCHES_PER_SHOP + 3
"""The surplus replaces matches that the user rejects before the next run."""
_NO_PAIRS = ScoredPairs(np.empty(0, np.int64), np.empty(0, np.int64), np.empty(0))


def match_rival_products(staging: Database, model: SemanticModel | None) -> None:
    """Write `data.match_candidates`, and the views of matches and price positions."""
    products = staging.fetch_arrow(_PRODUCTS)
    columns = zip(_NO_PAIRS, *_search_groups(staging, products, model), strict=True)
    pairs = pa.table(list(map(np.concatenate, columns)), names=ScoredPairs._fields)
    staging.execute(_STORE_CANDIDATES, pairs=pairs, limit=_CANDIDATES_PER_SHOP)
    create_match_tables(staging, read_published_decisions(staging), WHOLE_MARKET)
    staging.execute(_VIEWS)


def _search_groups(
    staging: Database, products: pa.Table, model: SemanticModel | None
) -> Iterator[ScoredPairs]:
    if groups := staging.fetch_all(_SEARCH_GROUPS):
        modalities = load_modalities(staging, products, model)
        for group in groups:
            own_rows, rival_rows = np.array(group.own_rows), np.array(group.rival_rows)
            count = _CANDIDATES_PER_SHOP + group.max_rejections
            yield from find_close_pairs(modalities, own_rows, rival_rows, count)
