"""Compares the shipped, style and semantic embeddings of the same crops, as features.

python -m benchmarks.semantic_features sales WORKSPACE HM_SALES   # SKUs are H&M's article ids
python -m benchmarks.semantic_features twins WORKSPACE            # the demo's
python -m benchmarks.semantic_features outfits MANGO OUTPUT       # writes a subset to evaluate

WORKSPACE must have been analysed with the semantic model.
"""

import csv
import gzip
import json
import shutil
import sys
from collections import Counter
from dataclasses import replace
from datetime import date
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from scipy.stats import spearmanr
from sklearn.linear_model import RidgeCV
from sklearn.model_selection import GroupKFold, cross_val_predict

from recommend.twins.catalog import fetch_items
from recommend.twins.features import ATTRIBUTE_SCHEMA, Entities
from recommend.twins.recommender import Recommender
from trendloom.demo.market import build_market
from trendloom.demo.ratings import simulate_shoppers
from warehouse.database import Database
from warehouse.published import open_published
from warehouse.workspace import Workspace

_OUTFIT_ITEM_COUNT, _OUTFIT_YEAR = 1200, "2023"
_EMBEDDING_NAMES = ("shipped", "style", "semantic")
_PRODUCTS = """
SELECT
    product_id, sku, family_id,
    s.crop_embedding AS shipped, g.embedding AS style, s.embedding AS semantic
FROM products
JOIN garments AS g USING (product_id)
JOIN seen.semantic_embeddings AS s
    ON s.photo_id = g.photo_id AND g.garment_id = g.use_id || '-' || s.turn
WHERE is_counted
ORDER BY product_id
"""


def fetch_products(workspace: Workspace, database: Database) -> pa.Table:
    database.attach(workspace.inference_cache_path, "seen", "READ_ONLY")
    return database.connection.sql(_PRODUCTS).to_arrow_table()


def compare_on_sales(root: str, sales_directory: str) -> None:
    """Ridge regression on the logarithm of a week's units, with folds by family."""
    workspace, sales_path = Workspace(Path(root)), Path(sales_directory, "last_week_full.parquet")
    with open_published(workspace) as database:
        products = fetch_products(workspace, database).to_pydict()
    units = Counter[int]()
    for row in pq.read_table(sales_path).to_pylist():
        units[int(row["article_id"])] += row["units"]
    outcomes = np.log1p([units[int(sku)] for sku in products["sku"]])
    for name in _EMBEDDING_NAMES:
        model, features = RidgeCV(np.geomspace(0.01, 1e3, 11)), np.array(products[name])
        predictions = cross_val_predict(
            model, features, outcomes, groups=products["family_id"], cv=GroupKFold()
        )
        correlation = spearmanr(predictions, outcomes).statistic
        print(f"{name:10} Spearman {correlation:.3f} on {len(outcomes):,} articles")


def compare_on_twins(root: str) -> None:
    workspace = Workspace(Path(root))
    with open_published(workspace) as database:
        products, (_, items) = fetch_products(workspace, database), fetch_items(database)
        ratings = database.connection.sql(
            "SELECT user_id, item_id, stars - 1 AS level FROM entered.ratings ORDER BY ALL"
        ).to_arrow_table()
    shoppers = simulate_shoppers(build_market(date.today()))
    user_ids = np.array([shopper.user for shopper in shoppers])
    users = Entities(pa.array(user_ids), ATTRIBUTE_SCHEMA.empty_table())
    for name in _EMBEDDING_NAMES[:2]:
        by_id = dict(zip(*products.select(["product_id", name]).to_pydict().values(), strict=True))
        missing = np.zeros_like(items.embeddings[0])
        embeddings = np.array([by_id.get(key, missing) for key in items.ids.to_pylist()], "f4")
        model = Recommender.fit(ratings, users, replace(items, embeddings=embeddings), 5)
        similarities = model.users.taste_embeddings @ model.users.taste_embeddings.T
        np.fill_diagonal(similarities, -np.inf)
        is_correct = user_ids[similarities.argmax(1)] == [shopper.twin for shopper in shoppers]
        print(
            f"{name:10} planted twin first: {is_correct.sum()} of {len(is_correct)}",
            model.validation,
        )


def write_outfit_subset(data_directory: str, output_directory: str) -> None:
    """Keep one year's most used items, and the outfits and test questions made of them."""
    data, output = Path(data_directory), Path(output_directory)
    output.mkdir(parents=True)
    items, rows = (
        list(csv.DictReader((data / name).read_text().splitlines()))
        for name in ("items.csv", "outfits.csv")
    )
    years = {item["item"]: item["year"] for item in items}
    counts = Counter(row["item"] for row in rows if years[row["item"]] == _OUTFIT_YEAR)
    kept = dict(counts.most_common(_OUTFIT_ITEM_COUNT)).keys()
    for name in ("items.csv", "images.zip"):
        shutil.copy(data / name, output)
    with (output / "outfits.csv").open("w", newline="") as file:
        writer = csv.DictWriter(file, list(rows[0]))
        writer.writeheader()
        writer.writerows(row for row in rows if row["item"] in kept)
    with gzip.open(data / "fitb_test.jsonl.gz") as lines, (output / "test.jsonl").open("w") as file:
        for question in map(json.loads, lines):
            question["given"] = [item for item in question["given"] if item in kept]
            if len(question["given"]) > 1 and kept >= set(question["choices"]):
                print(json.dumps(question), file=file)


if __name__ == "__main__":
    commands = {
        "sales": compare_on_sales,
        "twins": compare_on_twins,
        "outfits": write_outfit_subset,
    }
    commands[sys.argv[1]](*sys.argv[2:])
