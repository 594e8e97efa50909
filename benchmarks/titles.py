"""Measures how often text alone gives the right category, in Turkish, French and Dutch.

python -m benchmarks.titles DATA_DIRECTORY [tune|test]

A title is in the tuning part if its MD5 starts with 0 to 7, and else in the test part. French and
Dutch labels are the shops' own categories, which the parser is not shown. Turkish labels, in
`title_labels.toml`, are model-labelled and exist only for the test part.
"""

import hashlib
import re
import sys
import tomllib
from collections import Counter, defaultdict
from functools import cache
from pathlib import Path
from typing import NamedTuple

import duckdb
import numpy as np

from encode.semantic.model import load_model
from encode.semantic.vocabulary import load_vocabulary
from encode.title_parser import TitleParser
from encode.titles.classifier import classify_titles
from encode.titles.english import NOT_WORN

_LABELS = tomllib.loads(Path(__file__).with_name("title_labels.toml").read_text("utf-8"))
_FRENCH_SHOPS = ("sandro", "pullandbear", "minelli", "suny", "nestorevintage", "baucis", "wasted")
"""The shops that write in French. The others' titles are mostly English or the names of shoes."""
_MAX_TITLE_COUNT = 1000
_MODEL_ONLY_COUNT = 150


class Example(NamedTuple):
    """A title and the category that it must get."""

    title: str
    shop: str
    category: str


def hash_title(title: str) -> str:
    return hashlib.md5(title.encode(), usedforsecurity=False).hexdigest()[:8]


def load_examples(directory: Path, part: str) -> dict[str, list[Example]]:
    """Return the distinct labelled titles of each set, in the order of their hashes."""

    def select_examples(language: str, rows: list[tuple[str, str, str]]) -> list[Example]:
        categories = {
            label.strip(): category
            for category, labels in _LABELS[language].items()
            for label in labels.split(",")
        }
        examples = {
            title: Example(title, shop, categories[key])
            for title, shop, label in sorted(rows)
            if (key := label.strip().lower()) in categories
            and (hash_title(title) < "8") == (part == "tune")
        }
        return [examples[title] for title in sorted(examples, key=hash_title)]

    def read_rows(path: str, columns: str) -> list[tuple[str, ...]]:
        rows = duckdb.sql(f"SELECT DISTINCT {columns} FROM '{directory / path}'").fetchall()
        return list(filter(all, rows))

    vakko = read_rows("history/vakko_daily/observations.parquet", "title")
    french = read_rows("listings/multilingual/fr_colorsfact.csv.gz", "title, host, category")
    french_examples = select_examples("french", [(t, host, label) for t, host, label in french])
    # Zalando's URL spells the title: brand, name, type, colour, and then an article number.
    dutch = [
        (re.sub(r".*/|-\w+-\w+\.html$", "", url).replace("-", " "), "zalando", label)
        for url, label in read_rows("listings/multilingual/nl_zalando.csv.gz", "url, category")
    ]
    return {
        "Turkish": select_examples("turkish", [(t, "vakko", hash_title(t)) for (t,) in vakko]),
        "French": [e for e in french_examples if any(shop in e.shop for shop in _FRENCH_SHOPS)],
        "French file, all shops": french_examples,
        "Dutch": select_examples("dutch", dutch)[:_MAX_TITLE_COUNT],
    }


@cache
def predict_category(text: str) -> str:
    model = load_model()
    [predicted] = classify_titles(model, np.array([model.embed_text(text)]))
    return predicted.category if predicted else NOT_WORN


def report_accuracy(name: str, examples: list[Example], parser: TitleParser) -> None:
    """Print the accuracy of the word lists, of the model, and of both as a run combines them."""
    titles_by_shop = defaultdict(list)
    for example in examples:
        titles_by_shop[example.shop].append(example.title)
    languages = {s: parser.translator.detect_language(t) for s, t in titles_by_shop.items()}
    parsed = [parser.parse_title(e.title, None, languages[e.shop]) for e in examples]
    methods = {
        "word lists": [title.category or NOT_WORN for title in parsed],
        "model": [
            predict_category(e.title.replace("İ", "i")) for e in examples[:_MODEL_ONLY_COUNT]
        ],
        "both": [title.category or predict_category(title.design_name) for title in parsed],
    }
    for method, categories in methods.items():
        pairs = zip((example.category for example in examples), categories, strict=False)
        errors = Counter(
            f"{expected} as {actual}" for expected, actual in pairs if expected != actual
        )
        accuracy = 1 - errors.total() / len(categories)
        print(f"{name}, {method}: {accuracy:.3f} of {len(categories)}", errors.most_common(4))


if __name__ == "__main__":
    title_parser = TitleParser(load_vocabulary())
    for set_name, rows in load_examples(Path(sys.argv[1]), [*sys.argv, "test"][2]).items():
        if rows:
            report_accuracy(set_name, rows, title_parser)
