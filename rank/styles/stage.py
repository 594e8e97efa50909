"""The stage that assigns garments to styles with stable ids."""

from dataclasses import asdict
from datetime import date
from functools import cache
from itertools import count

import pyarrow as pa
import pyarrow.compute as pc

from encode.pooling import pool_embeddings
from encode.shapes import EMBEDDING_SIZE
from rank.styles.clustering import compare_methods
from rank.styles.identity import compute_typicality, update_styles
from rank.styles.naming import join_indistinct_styles, load_name_histories, load_trait_matrices
from warehouse import progress
from warehouse.arrays import select_rows, to_matrix
from warehouse.database import Database, load_script
from warehouse.taxonomy import CATEGORIES, ClusteringMethod

_KNOWN_STYLE_IDS = load_script(__file__, "known_style_ids")
_REFERENCED_STYLE_IDS = load_script(__file__, "referenced_style_ids")
_MEMBERS = load_script(__file__, "members")
_MEMBER_EMBEDDINGS = load_script(__file__, "member_embeddings")
_STORE_SCORES = load_script(__file__, "store_scores")
_STORE_STYLES = load_script(__file__, "store_styles")

_SCHEMA = pa.schema({"member": pa.string(), "style_id": pa.int32(), "typicality": pa.float32()})


def assign_styles(
    ledger: Database,
    garments: pa.Table,
    method: ClusteringMethod,
    model_version: str,
    run_date: date,
) -> pa.Table:
    """Cluster the counted garments of each category, and store style identities in the ledger.

    Returns:
        One row per garment: `member`, `style_id` and `typicality`.
    """
    fit_version = model_version if method == "k-means" else f"{model_version}/{method}"
    tables = [_SCHEMA.empty_table()]
    known_ids = set(ledger.fetch_column(_KNOWN_STYLE_IDS))
    referenced_ids = ledger.fetch_column(_REFERENCED_STYLE_IDS)
    new_ids = count(max(known_ids, default=0) + 1)
    histories = load_name_histories(ledger, model_version)
    all_members = ledger.fetch_arrow(_MEMBERS, garments=garments, fit_version=fit_version)
    all_views = ledger.fetch_arrow(_MEMBER_EMBEDDINGS, garments=garments)
    load_matrices = cache(lambda: load_trait_matrices(ledger, garments, all_members))
    for category in progress.track_progress("Grouping styles", CATEGORIES, len(CATEGORIES)):
        if not (members := select_rows(all_members, "category", category)):
            continue
        views = select_rows(all_views, "category", category)
        views = views.sort_by([("photo_id", "ascending"), ("turn", "ascending")])
        embeddings = pool_embeddings(
            to_matrix(views["embedding"], EMBEDDING_SIZE),
            pc.index_in(views["member"], members["member"]).to_numpy(),
        )
        assignment = update_styles(
            embeddings,
            members["style_id"].to_numpy(),
            was_fitted=members["was_fitted"].to_numpy(),
            new_ids=new_ids,
            method=method,
            protected_ids=referenced_ids,
        )
        if assignment.was_refitted and (scores := list(compare_methods(category, embeddings))):
            new_scores = pa.Table.from_pylist([asdict(score) for score in scores])
            ledger.execute(
                _STORE_SCORES, new_scores=new_scores, category=category, run_date=run_date
            )
        style_ids = assignment.style_ids
        if not known_ids.issuperset(style_ids.tolist()):
            matrix = load_matrices()[category]
            style_ids = join_indistinct_styles(matrix, style_ids, known_ids, histories)
        values = [members["member"], style_ids, compute_typicality(embeddings, style_ids)]
        tables.append(pa.table(values, _SCHEMA.names).cast(_SCHEMA))
        ledger.execute(
            _STORE_STYLES,
            new_members=tables[-1],
            was_refitted=assignment.was_refitted,
            category=category,
            fit_version=fit_version,
            run_date=run_date,
        )
    return pa.concat_tables(tables)
