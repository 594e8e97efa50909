"""How well popularity prediction learns from a retailer's own sales, on H&M's.

python -m benchmarks.sales_prediction ARTICLES_DIRECTORY SALES.parquet WORKSPACE

The articles are read as the user's own catalogue, and one week's units as their sales. Predictions
are cross-validated in folds that keep the colourways of a design together.
"""

import sys
import zipfile
from dataclasses import replace
from pathlib import Path

import duckdb
import numpy as np
import pyarrow as pa
from scipy.stats import spearmanr

from benchmarks.prediction import predict_with_trendloom
from rank.planning.sales import import_sales
from rank.popularity.features import TrainingSet, load_training_sets, prepare_examples
from rank.popularity.validation import FOLD_COUNT
from tests.support.pipeline import analyse_tables
from warehouse.published import open_published
from warehouse.workspace import Workspace

_LISTINGS = """
SELECT
    article_id AS sku, prod_name AS name, product_code AS family, image, price,
    concat_ws(' > ', index_group_name, section_name, replace(product_type_name, '/', ' '))
        AS category
FROM read_csv($articles)
LEFT JOIN (
    SELECT article_id, round(1000 * max(mean_price), 2) AS price
    FROM read_parquet($sales) GROUP BY ALL
) USING (article_id)
"""
_SALES = """
SELECT article_id AS sku, date, units FROM read_parquet($sales)
SEMI JOIN read_csv($articles) USING (article_id)
"""
_UNITS = "SELECT product_id, sum(units) FROM entered.sales GROUP BY product_id"
_REPEAT_COUNT = 3


def build_workspace(root: Path, articles: Path, sales: str) -> Workspace:
    directory = root / "catalogue"
    with zipfile.ZipFile(articles / "images.zip") as archive:
        archive.extractall(directory)
    paths = {"articles": str(articles / "articles.csv.gz"), "sales": sales}
    duckdb.sql(_LISTINGS, params=paths).write_csv(str(directory / "hm.csv"))
    duckdb.sql(_SALES, params=paths).write_csv(str(directory / "sales.csv"))
    import_sales(analyse_tables(root, [directory / "hm.csv"]), directory / "sales.csv")
    return analyse_tables(root, [])


def measure_correlation(training: TrainingSet, units: dict[str, int]) -> float:
    """Return the mean Spearman correlation of out-of-fold predictions with units sold."""
    examples = training.build_examples()
    examples = replace(examples, brands=examples.families)
    truth = [units[product_id] for product_id in training.table["product_id"].to_pylist()]
    correlations = []
    for repeat in range(_REPEAT_COUNT):
        predictions = np.empty(len(truth))
        for mask in examples.get_grouping().assign_folds(repeat) == np.arange(FOLD_COUNT)[:, None]:
            predictions[mask] = predict_with_trendloom(examples, mask)[0]
        correlations.append(spearmanr(predictions, truth).statistic)
    return float(np.mean(correlations))


def print_scores(workspace: Workspace) -> None:
    with open_published(workspace) as database:
        prepare_examples(database)
        listings, photos = load_training_sets(database, "demand")
        units = dict(database.connection.sql(_UNITS).fetchall())
    no_labels = pa.array([[]] * len(listings), pa.list_(pa.string()))
    table = listings.table.drop_columns("shop_labels").append_column("shop_labels", no_labels)
    for label, training in {
        "photo": photos,
        "listing without the shop's category": replace(listings, table=table),
        "listing": listings,
    }.items():
        print(f"{label:<38}{measure_correlation(training, units):.3f} on {len(training)} products")


if __name__ == "__main__":
    articles_directory, sales_path, workspace_root = sys.argv[1:]
    print_scores(build_workspace(Path(workspace_root), Path(articles_directory), sales_path))
