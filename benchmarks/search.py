"""Times search among 100,000 products, in process CPU time.

python -m benchmarks.search WORKSPACE   # any workspace with photos; its products are multiplied
"""

import resource
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.replication import replicate_rows
from rank.search.queries import search_products
from warehouse.database import connect
from warehouse.privacy import disable_telemetry
from warehouse.publication import open_publication
from warehouse.scope import Scope
from warehouse.workspace import Workspace

_PRODUCT_COUNT = 100_000
_QUERIES = ("red dress", "black v-neck", "men", "tshirt", "gestreiftes blaues Hemd", "qwxz plorp")
_UNIQUE_COLUMNS = {
    "products": ("product_id", "family_id", "sku", "name"),
    "ranking": ("product_id", "garment_id"),
    "prices": ("product_id",),
    "photos": ("product_id",),
    "garments": ("product_id", "garment_id"),
    "product_attributes": ("product_id",),
    "semantic_embeddings": ("garment_id",),
}


def replicate_products(workspace: Workspace) -> int:
    """Copy the products under new ids and titles, and return how many are then listed."""
    count_listed = "SELECT count(*) FROM data.products WHERE presence != 'delisted'"
    with connect(workspace.published_path) as connection:
        copy_count = _PRODUCT_COUNT // connection.sql(count_listed).fetchall()[0][0]
        replicate_rows(connection, _UNIQUE_COLUMNS, copy_count)
        return connection.sql(count_listed).fetchall()[0][0]


def time_search(original: Workspace, workspace: Workspace) -> None:
    shutil.copy(original.published_path, workspace.published_path)
    print(f"{replicate_products(workspace):,} products")
    command = [Path(sys.executable).with_name("trendloom"), "--workspace", workspace.root, "search"]
    subprocess.run([*command, _QUERIES[0]], check=True, stdout=subprocess.DEVNULL)
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    print(f"The command: {usage.ru_utime + usage.ru_stime:.1f} s, {usage.ru_maxrss >> 10} MB")
    with open_publication(workspace) as publication:
        for text in ("a first query", *_QUERIES):
            start = time.process_time()
            matches = search_products(publication, Scope(), text, limit=24)
            print(f"{text:26} {time.process_time() - start:5.2f} s, {len(matches)} results")


if __name__ == "__main__":
    disable_telemetry()
    with tempfile.TemporaryDirectory() as directory:
        time_search(Workspace(Path(sys.argv[1])), Workspace(Path(directory)))
