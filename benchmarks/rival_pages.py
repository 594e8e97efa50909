"""Times the queries behind the pages of matches, rivals and launches at 100,000 products.

python -m benchmarks.rival_pages WORKSPACE   # the demo's; its products are multiplied
"""

import shutil
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.replication import replicate_rows
from rank.matching.queries import load_match_details, summarize_matches
from rank.rivals import queries
from warehouse.database import connect
from warehouse.publication import Publication, open_publication
from warehouse.scope import Scope
from warehouse.workspace import Workspace

_PRODUCT_COUNT = 100_000
_UNIQUE_COLUMNS = {
    "products": ("product_id", "family_id"),
    "shop_products": ("product_id", "family_id"),
    "own_products": ("product_id",),
    "prices": ("product_id",),
    "garments": ("product_id",),
    "product_attributes": ("product_id",),
    "match_candidates": ("product_id", "rival_product_id"),
}


def replicate_products(workspace: Workspace) -> None:
    with connect(workspace.published_path) as connection:
        copy_count = _PRODUCT_COUNT // len(connection.table("data.shop_products"))
        replicate_rows(connection, _UNIQUE_COLUMNS, copy_count)
        print(f"{len(connection.table('data.match_candidates')):,} candidate matches")


def time_queries(workspace: Workspace) -> None:
    def load_matches_page(publication: Publication, scope: Scope) -> None:
        product_ids = [*summarize_matches(publication, scope).kinds_by_matched_id][:6]
        load_match_details(workspace, publication, scope, product_ids)

    def filter_matches(publication: Publication, _scope: Scope) -> None:
        summarize_matches(publication, Scope(department="women"))

    functions = (
        load_matches_page,
        filter_matches,
        queries.list_shop_profiles,
        queries.list_shop_attributes,
        queries.list_shop_exclusives,
        queries.list_launch_traits,
    )
    with open_publication(workspace) as publication:
        for function in functions:
            seconds = []
            for _ in range(2):
                start = time.process_time()
                function(publication, Scope())
                seconds.append(time.process_time() - start)
            print(f"{function.__name__:22} first {seconds[0]:.2f} s, again {seconds[1]:.2f} s")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as directory:
        copy = Workspace(Path(shutil.copytree(sys.argv[1], Path(directory) / "workspace")))
        replicate_products(copy)
        time_queries(copy)
