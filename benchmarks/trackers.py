"""Scores trackers against H&M's labels, with neutral titles and with H&M's own.

python -m benchmarks.trackers DATA DIRECTORY [--split tune]   # DIRECTORY keeps the two workspaces

"After 20 answers" is scored twice. `unanswered`: the answers are about the borderline products of
the whole catalogue, and the products without an answer are scored. `unseen`: the answers are about
products of the other half only. Either way, only the products of the split are scored.
"""

import argparse
import csv
import shutil
import zipfile
from copy import replace
from pathlib import Path

import numpy as np
import pyarrow as pa
from sklearn.metrics import f1_score

from benchmarks.semantic_data import is_in_split, read_rows
from benchmarks.semantic_labels import HM_QUERIES, is_relevant
from benchmarks.tracker_concepts import ABSENT_CONCEPTS, CONCEPTS, FURTHER_CONCEPTS
from flows.context import open_run
from flows.pipeline import analyse_and_publish
from ingest.collect import collect_source
from ingest.sources import select_sources
from rank.trackers.membership import MIN_MEMBER_PROBABILITY, Membership, compute_membership
from rank.trackers.store import Tracker
from warehouse.privacy import disable_telemetry
from warehouse.publication import Publication, open_publication
from warehouse.scope import Scope
from warehouse.workspace import Workspace

_ROUND_COUNT, _ANSWERS_PER_ROUND = 4, 5
_TITLE_FORMATS = {"neutral": "Article {article_id}", "own": "{prod_name}"}

type _Articles = list[dict[str, str]]


def build_workspace(data: Path, directory: Path, titles: str, articles: _Articles) -> Workspace:
    """Analyse the articles, unless that has been done. The two workspaces share inference."""
    workspace = Workspace(directory / titles)
    if workspace.published_path.exists():
        return workspace
    with zipfile.ZipFile(data / "images.zip") as archive:
        archive.extractall(directory)
        paths = {Path(name).name: name for name in archive.namelist()}
    with (table_path := directory / f"{titles}.csv").open("w", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["sku", "name", "family", "image"])
        for row in articles:
            title = _TITLE_FORMATS[titles].format(**row)
            writer.writerow([row["article_id"], title, row["product_code"], paths[row["image"]]])
    if cache_directory := next(directory.glob("*/cache"), None):
        shutil.copytree(cache_directory, workspace.cache_directory, dirs_exist_ok=True)
    [selection] = select_sources(workspace, [str(table_path)], {})
    with open_run(workspace) as run:
        collect_source(run, selection, None)
        analyse_and_publish(run)
    return workspace


class Evaluation:
    """Simulates a user who answers by H&M's labels."""

    def __init__(
        self, workspace: Workspace, publication: Publication, articles: _Articles, split: str
    ) -> None:
        self._workspace, self._publication = workspace, publication
        query = "SELECT product_id, sku FROM products ORDER BY product_id"
        skus = dict(publication.database.connection.sql(query).fetchall())
        articles_by_sku = {row["article_id"]: row for row in articles}
        self._labels = {product_id: articles_by_sku[sku] for product_id, sku in skus.items()}
        self._is_scored = np.array(
            [is_in_split(row["product_code"], split) for row in self._labels.values()]
        )

    def find_members(self, text: str, answers: dict[str, bool]) -> Membership:
        tracker = Tracker(0, text, text, Scope(), (), answers, 0)
        return compute_membership(self._workspace, self._publication, tracker)

    def count_members(self, text: str) -> int:
        return int(self._predict(self.find_members(text, {}))[self._is_scored].sum())

    def score_concept(self, text: str, conditions: dict[str, str]) -> list[float]:
        """Return F1: from words; `unanswered` before and after the answers; and `unseen`."""
        truth = {key: is_relevant(labels, conditions) for key, labels in self._labels.items()}
        expected, initial = np.array([*truth.values()]), self.find_members(text, {})
        reviewed = self._review(text, truth, np.ones_like(self._is_scored))
        is_unanswered = self._is_scored & reviewed.products["answer"].is_null().to_numpy()
        cases = [
            (initial, self._is_scored),
            (initial, is_unanswered),
            (reviewed, is_unanswered),
            (self._review(text, truth, ~self._is_scored), self._is_scored),
        ]
        return [
            f1_score(expected[mask], self._predict(membership)[mask], zero_division=0)
            for membership, mask in cases
        ]

    def _review(self, text: str, truth: dict[str, bool], is_offered: np.ndarray) -> Membership:
        answers: dict[str, bool] = {}
        for _ in range(_ROUND_COUNT):
            membership = self.find_members(text, answers)
            offered = replace(membership, products=membership.products.filter(pa.array(is_offered)))
            product_ids = offered.select_borderline(_ANSWERS_PER_ROUND)["product_id"].to_pylist()
            answers |= {product_id: truth[product_id] for product_id in product_ids}
        return self.find_members(text, answers)

    @staticmethod
    def _predict(membership: Membership) -> np.ndarray:
        return membership.products["probability"].to_numpy() >= MIN_MEMBER_PROBABILITY


def report_scores(evaluation: Evaluation) -> None:
    concept_sets = {
        "20 concepts": CONCEPTS,
        "in German": {german: conditions for _, german, conditions in HM_QUERIES},
        "20 finer concepts": FURTHER_CONCEPTS,
    }
    print(f"{'':20} words  unanswered: before, after  unseen")
    for title, concepts in concept_sets.items():
        scores = np.mean([evaluation.score_concept(*item) for item in concepts.items()], axis=0)
        print("{:20} {:.3f} {:19.3f}  {:.3f}   {:.3f}".format(title, *scores))
    print("Members of absent concepts:", {t: evaluation.count_members(t) for t in ABSENT_CONCEPTS})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("directory", type=Path)
    parser.add_argument("--split", choices=("tune", "test"), default="test")
    arguments = parser.parse_args()
    data = arguments.data / "catalogue/hm_articles"
    articles = read_rows(data / "articles.csv.gz")
    for titles in _TITLE_FORMATS:
        print(f"With {titles} titles")
        workspace = build_workspace(data, arguments.directory.resolve(), titles, articles)
        with open_publication(workspace) as publication:
            report_scores(Evaluation(workspace, publication, articles, arguments.split))


if __name__ == "__main__":
    disable_telemetry()
    main()
