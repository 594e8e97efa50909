"""The demand signal against the real stock movements of a shop, with its stock counts hidden.

python -m benchmarks.demand OBSERVATIONS.parquet [development|test]

The file has one row per product and day, with units in stock by size as JSON. Settings were chosen
on the development half. The halves are split by title, so that colourways stay together.
"""

import hashlib
import sys
import tempfile
from pathlib import Path

import duckdb
import numpy as np
from scipy.stats import spearmanr

from tests.support.pipeline import analyse_tables
from warehouse.published import open_published
from warehouse.workspace import Workspace

_HIDE_COUNTS = """
SELECT
    date, position, product_id, title, price, compare_at_price, rating, rating_count,
    size_stock.regexp_replace(': [1-9][0-9]*', ': true', 'g')
        .regexp_replace(': -?[0-9]+', ': false', 'g') AS size_stock
FROM read_parquet($path) WHERE inventory IS NOT NULL
"""
_OUTCOMES = """
SELECT
    product_id AS sku,
    any_value(title) AS title,
    max(day) - min(day) AS days,
    sum(greatest(previous - inventory, 0)) / days AS units,
    units / greatest(max(inventory), 1) AS sell_through,
    max(inventory) > 0 AS was_stocked,
    bool_or(compare_at_price > price) IS TRUE AS was_discounted
FROM (
    SELECT
        *, date::DATE AS day,
        lag(inventory) OVER (PARTITION BY product_id ORDER BY date) AS previous
    FROM read_parquet($path) WHERE inventory IS NOT NULL
)
GROUP BY product_id
HAVING days >= 7
"""
_SIGNALS = """
SELECT
    sku, demand, demand_low, demand_high, -best_position AS position,
    (SELECT count(*) FROM size_events WHERE product_id = p.product_id AND event = 'sell-out')
    / (last_seen - first_seen) AS sell_out_rate
FROM demand JOIN products AS p USING (product_id)
"""


def is_test_title(title: str) -> bool:
    return hashlib.md5(title.encode()).digest()[-1] % 2 == 1


def print_scores(workspace: Workspace, path: str, split: str) -> None:
    with open_published(workspace) as database:
        signals = database.connection.sql(_SIGNALS).df()
    rows = duckdb.sql(_OUTCOMES, params={"path": path}).df().merge(signals, on="sku")
    rows = rows[rows.title.map(is_test_title) == (split == "test")]
    parts = {
        split: rows,
        "ever in stock": rows[rows.was_stocked],
        "never discounted": rows[~rows.was_discounted],
    }
    for label, part in parts.items():
        print(f"{len(part)} products ({label}). Spearman with sell-through and with units:")
        for name in ("demand", "sell_out_rate", "position"):
            scores = (spearmanr(part[name], part[key])[0] for key in ("sell_through", "units"))
            print(f"  {name:<14}", *(f"{score:6.2f}" for score in scores))
    truth = rows.sell_through * rows.demand.median() / rows.sell_through.median()
    coverage = np.mean((rows.demand_low <= truth) & (truth <= rows.demand_high))
    print(
        f"The 95% interval holds the sell-through, scaled to the same median, for {coverage:.0%}."
    )


def main(path: str, split: str = "test") -> None:
    with tempfile.TemporaryDirectory() as directory:
        table = Path(directory) / "shop.csv"
        duckdb.sql(_HIDE_COUNTS, params={"path": path}).write_csv(str(table))
        print_scores(analyse_tables(Path(directory) / "workspace", [table]), path, split)


if __name__ == "__main__":
    main(*sys.argv[1:])
