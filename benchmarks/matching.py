"""Accuracy of matches on real photos.

python -m benchmarks.matching DATA SCRATCH [tune]   # SCRATCH keeps the embedded workspaces

Every photo is a product, and searches all others of its category as a run would. Queries are split
into `tune` and `test` by a checksum of H&M's product code or Zara's style number.
"""

import csv
import sys
import zipfile
from pathlib import Path

import numpy as np

from benchmarks.semantic_data import is_in_split, read_rows
from encode.model_selection import load_published_model
from flows.context import open_run
from flows.pipeline import analyse_and_publish
from ingest.collect import collect_source
from ingest.sources import select_sources
from rank.matching.features import Modality, load_modalities
from rank.matching.scoring import find_close_pairs
from warehouse.privacy import disable_telemetry
from warehouse.publication import open_publication
from warehouse.workspace import Workspace

_PRODUCTS = """
    SELECT row_number() OVER (ORDER BY sku) - 1 AS row_index, product_id, sku, category
    FROM products ORDER BY sku
"""


def build_workspace(workspace: Workspace, archive_path: Path, listings: list[list[str]]) -> None:
    """Publish `listings`, each a SKU, a title and a photo's file name in the archive."""
    with zipfile.ZipFile(archive_path) as archive:
        archive.extractall(workspace.root / "source")
    table_path = workspace.root / "source" / "listings.csv"
    with table_path.open("w", newline="") as file:
        csv.writer(file).writerows([["sku", "name", "image"], *listings])
    [selection] = select_sources(workspace, [str(table_path)], {})
    with open_run(workspace) as run:
        collect_source(run, selection, None)
        analyse_and_publish(run)


def measure_hit_rates(
    modalities: list[Modality], categories: np.ndarray, labels: np.ndarray, is_query: np.ndarray
) -> str:
    """Return how often another product with the query's label is first, and in the first five."""
    is_query = is_query & ((labels[:, None] == labels).sum(1) > 1)
    scores = np.zeros((len(labels), len(labels)))
    for category in set(categories) - {None}:
        rows = np.flatnonzero(categories == category)
        for pairs in find_close_pairs(modalities, rows[is_query[rows]], rows, 6):
            scores[pairs.query_rows, pairs.candidate_rows] = pairs.scores
    np.fill_diagonal(scores, 0)
    nearest = np.argsort(-scores, kind="stable")[:, :5]
    hits = (labels[nearest] == labels[:, None]) & (np.take_along_axis(scores, nearest, 1) > 0)
    first, top_five = hits[is_query, 0].mean(), hits[is_query].any(1).mean()
    return f"first {first:.3f}, top five {top_five:.3f}, {is_query.sum()} queries"


def report_accuracy(
    workspace: Workspace, labels_by_sku: dict[str, tuple[str, str]], split: str
) -> None:
    """Print the hit rates. A label is a product and its family."""
    with open_publication(workspace) as publication:
        database = publication.database
        products = database.connection.sql(_PRODUCTS).to_arrow_table()
        photos, titles = load_modalities(database, products, load_published_model(publication))
    labels, families = np.array([labels_by_sku[sku] for sku in products["sku"].to_pylist()]).T
    is_query = np.array([is_in_split(family, split) for family in families])
    categories = np.array(products["category"].to_pylist(), object)
    variants = {
        "photos": ([photos], categories, is_query),
        "photos, queries with a garment": ([photos], categories, is_query & photos.vectors.any(1)),
        "photos, in any category": ([photos], np.full(len(labels), "any"), is_query),
    }
    if titles.vectors.any():
        variants["photos and titles"] = [photos, titles], categories, is_query
    for name, (modalities, groups, mask) in variants.items():
        print(
            f"{workspace.root.name}, {name}:", measure_hit_rates(modalities, groups, labels, mask)
        )


def run_benchmark(data: Path, scratch: Path, split: str = "test") -> None:
    hm, zara = Workspace(scratch / "hm"), Workspace(scratch / "zara")
    articles = read_rows(data / "catalogue/hm_articles/articles.csv.gz")
    views = read_rows(data / "catalogue/zara_views/photos.csv.gz")
    if not hm.published_path.exists():
        listings = [[row["article_id"], row["prod_name"], row["image"]] for row in articles]
        build_workspace(hm, data / "catalogue/hm_articles/images.zip", listings)
    if not zara.published_path.exists():
        listings = [[Path(row["image"]).stem, "", row["image"]] for row in views]
        build_workspace(zara, data / "catalogue/zara_views/images.zip", listings)
    view_labels = {Path(row["image"]).stem: (row["product"], row["style"]) for row in views}
    report_accuracy(zara, view_labels, split)
    article_labels = {row["article_id"]: (row["product_code"],) * 2 for row in articles}
    report_accuracy(hm, article_labels, split)


if __name__ == "__main__":
    disable_telemetry()
    run_benchmark(Path(sys.argv[1]), Path(sys.argv[2]).absolute(), *sys.argv[3:])
