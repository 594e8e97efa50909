"""Plants changes of colour, shape and print on real packshots, and scores the verdicts.

python -m benchmarks.momentum_photos DATA_DIRECTORY WORK_DIRECTORY [MARKETS [FIRST_SEED]]

The pipeline groups and describes each catalogue once, from its photos alone, in a workspace under
WORK_DIRECTORY. Each market draws its products from those photos and runs the momentum stage.
"""

import sys
import zipfile
from collections import Counter, defaultdict
from dataclasses import dataclass
from pathlib import Path

import duckdb
import numpy as np
import pandas as pd

from rank.momentum.stage import compute_momentum
from tests.support.fixtures import save_table
from tests.support.histories import SimulatedMarket
from tests.support.pipeline import analyse_tables
from warehouse.published import open_published
from warehouse.workspace import Workspace

_MANGO_FAMILIES = (
    "Dresses", "T-shirt", "Shirt", "Sweater", "Trousers", "Jeans", "Skirts", "Jackets", "Coats",
    "Bags", "Footwear",
)  # fmt: skip
_HM_PRINTS = (
    "All over pattern", "Stripe", "Check", "Dot", "Front print", "Placement print", "Lace",
    "Colour blocking",
)  # fmt: skip
_MANGO_GROUP_COUNT, _MAX_MANGO_GROUP_SIZE = 40, 130
_MIN_PLANTED_SHARE, _MAX_PLANTED_SHARE = 0.02, 0.1
_MIN_PRECISION = 0.5
"""The fraction of a subject's products that must have changed as its verdict says."""

_CATALOGUE_TABLES = {
    "real_garments": """
        SELECT sku AS image, g.category, g.kind, g.style_id, g.embedding
        FROM data.garments AS g JOIN data.products USING (product_id) WHERE is_counted
    """,
    "real_attributes": """
        SELECT sku AS image, attribute, value
        FROM data.product_attributes JOIN data.products USING (product_id)
    """,
}
_USE_PHOTOS = """
CREATE TEMP TABLE drawn AS SELECT 'p' || product AS product_id, * FROM drawn_images;
CREATE OR REPLACE TABLE data.garments AS
SELECT g.* EXCLUDE (category, kind, style_id, embedding), r.* EXCLUDE (image)
FROM data.garments AS g JOIN drawn USING (product_id) JOIN real_garments AS r USING (image);
CREATE OR REPLACE TABLE data.products AS
SELECT p.* EXCLUDE (category, kind), g.category, g.kind
FROM data.products AS p LEFT JOIN data.garments AS g USING (product_id);
DROP VIEW data.product_attributes;
CREATE TABLE data.product_attributes AS
SELECT product_id, attribute, value FROM drawn JOIN real_attributes USING (image);
CREATE OR REPLACE TABLE data.styles AS
SELECT DISTINCT style_id, category, 'Style ' || style_id AS name, NULL::DATE AS born_on
FROM data.garments;
"""
_FLAGGED_SUBJECTS = """
SELECT topic, status, list(product_id[2:]::INTEGER)
FROM data.verdicts_on(
    ['style', 'category', 'trait'], [0], data.scope_of(NULL, NULL, NULL, NULL)
)
JOIN data.subject_products USING (topic, subject)
WHERE status != 'steady'
GROUP BY topic, subject, status
"""
_FLAGGED_PRODUCTS = "SELECT product_id FROM product_momentum WHERE status != 'steady'"

type Flag = tuple[str, str, list[int]]
"""A flagged subject's topic, status and product indices."""


@dataclass(frozen=True)
class Experiment:
    """A partition of a catalogue's photos by the retailer's labels."""

    groups: list[list[str]]
    is_plantable: np.ndarray
    tables: dict[str, object]


def analyse_catalogue(directory: Path, images: pd.Series, root: Path) -> dict[str, object]:
    """Return the pipeline's description of `images`, reusing the workspace at `root` if any."""
    if not Workspace(root).published_path.exists():
        with zipfile.ZipFile(directory / "images.zip") as archive:
            names = {Path(name).name: name for name in archive.namelist()}
            rows = [
                {"sku": image, "image": archive.extract(names[image], root.parent / "images")}
                for image in images
            ]
        analyse_tables(root, [save_table(root.with_suffix(".csv"), rows)])
    with open_published(Workspace(root)) as database:
        return {
            name: database.connection.sql(query).to_arrow_table()
            for name, query in _CATALOGUE_TABLES.items()
        }


def load_experiments(data_directory: Path, work_directory: Path) -> dict[str, Experiment]:
    directory = data_directory / "outfits"
    mango = pd.read_csv(directory / "items.csv")
    mango = mango[mango.family.isin(_MANGO_FAMILIES)].assign(label=mango.family + mango.colour)
    mango = mango[mango.label.isin(mango.label.value_counts().index[:_MANGO_GROUP_COUNT])]
    mango = mango.groupby("label").head(_MAX_MANGO_GROUP_SIZE)
    mango_tables = analyse_catalogue(directory, mango.image, work_directory / "mango")
    directory = data_directory / "catalogue/hm_articles"
    hm = pd.read_csv(directory / "articles.csv.gz")
    hm_tables = analyse_catalogue(directory, hm.image, work_directory / "hm")

    def create_experiment(items, column, tables, labels=None) -> Experiment:
        shares = items[column].value_counts(normalize=True)
        is_plantable = shares.between(_MIN_PLANTED_SHARE, _MAX_PLANTED_SHARE)
        is_plantable &= shares.index.isin(labels or shares.index)
        groups = [items.image[items[column] == label].tolist() for label in shares.index]
        return Experiment(groups, is_plantable.to_numpy(), tables)

    return {
        "colour": create_experiment(mango, "label", mango_tables),
        "shape": create_experiment(hm, "product_type_name", hm_tables),
        "print": create_experiment(hm, "graphical_appearance_name", hm_tables, _HM_PRINTS),
    }


def analyse_market(
    experiment: Experiment, seed: int, is_changing: bool
) -> tuple[duckdb.DuckDBPyConnection, np.ndarray, dict[int, str]]:
    """Return the staging database, each product's group, and the changed groups' statuses."""
    sizes = np.array([len(images) for images in experiment.groups])
    market = SimulatedMarket(seed, styles=len(sizes))
    market.shares = sizes / sizes.sum()
    expected = market.plant_random_trends(experiment.is_plantable) if is_changing else {}
    staging = market.build_staging()
    connection = staging.connection
    groups = connection.sql("SELECT style FROM raw_products ORDER BY product").fetchnumpy()["style"]
    images = np.empty(len(groups), object)
    for group, members in enumerate(experiment.groups):
        images[groups == group] = np.resize(market.rng.permutation(members), sum(groups == group))
    drawn_images = pd.DataFrame({"product": range(len(groups)), "image": images})
    for name, table in (experiment.tables | {"drawn_images": drawn_images}).items():
        connection.register(name, table)
    connection.execute(_USE_PHOTOS)
    compute_momentum(staging)
    return connection, groups, expected


def score_flags(flags: list[Flag], groups: np.ndarray, expected: dict[int, str]) -> Counter[str]:
    """Count the changes that have half their products in subjects with the expected status."""
    counts = Counter(planted=len(expected), flags=len(flags))
    changes = np.array([expected.get(group, "") for group in groups])
    covered = defaultdict(lambda: np.zeros(len(groups), bool))
    for topic, status, products in flags:
        is_correct = changes[products] == status
        counts["bystanders"] += bool(is_correct.mean() < 0.1)
        is_precise = is_correct.mean() >= _MIN_PRECISION
        for measure, applies in {
            "styles": topic == "style",
            "styles and pools": topic in ("style", "pool"),
            "precise styles and pools": topic in ("style", "pool") and is_precise,
            "all subjects": True,
            "precise subjects": is_precise,
        }.items():
            covered[measure][products] |= is_correct & applies
    for measure, is_covered in covered.items():
        counts[measure] = sum(int(is_covered[groups == group].mean() >= 0.5) for group in expected)
    return counts


def main(
    data_directory: Path, work_directory: Path, market_count: int = 25, first_seed: int = 10_000
) -> None:
    for name, experiment in load_experiments(data_directory, work_directory).items():
        counts = Counter()
        for seed in range(first_seed, first_seed + market_count):
            connection, groups, expected = analyse_market(experiment, seed, is_changing=True)
            flags = connection.sql(_FLAGGED_SUBJECTS).fetchall()
            counts.update(score_flags(flags, groups, expected))
            connection, _, _ = analyse_market(experiment, seed, is_changing=False)
            counts["unchanged markets with a flag"] += bool(
                connection.sql(_FLAGGED_SUBJECTS).fetchall()
                or connection.sql(_FLAGGED_PRODUCTS).fetchall()
            )
        print(name, *(f"  {measure}: {count}" for measure, count in counts.items()), sep="\n")


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]), *map(int, sys.argv[3:]))
