"""Scores the extractor on Zyte's product extraction benchmark, beside the published outputs.

    python benchmarks/extraction.py DIRECTORY [--errors] [--strip-markup]

The method is the benchmark's own: any labelled value is right, a wrong answer is both a false
positive and a false negative, and an unknown is a false negative.
"""

import argparse
import gzip
import json
import re
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from spiders.extract import read_page
from spiders.page import Page

Predictions = dict[str, dict[str, Any]]
"""By page, then by field."""

FIELDS: dict[str, Callable[[Any], object]] = {"price": float, "availability": str, "sku": str}
MARKUP = re.compile(
    r"ld\+json|\b(?:item(?:prop|type|scope)|typeof)\b"
    r"|(?:og|product):(?:price|product|sale|avail|orig)",
    re.IGNORECASE,
)
PUBLISHED = ("Zyte", "Diffbot", "extruct")


def load_predictions(path: Path) -> Predictions:
    return json.loads(gzip.decompress(path.read_bytes()))


def extract_fields(path: Path, url: str, *, strip_markup: bool) -> dict[str, Any]:
    """Return the benchmark's fields for one saved page."""
    html = gzip.decompress(path.read_bytes()).decode(errors="replace")
    listings = read_page(Page(url, MARKUP.sub("x", html) if strip_markup else html)).listings
    if not listings:
        return {}
    product = listings[0]
    availability = {True: "InStock", False: "OutOfStock", None: None}[product.in_stock]
    return {"price": product.price, "availability": availability, "sku": product.sku}


def find_errors(
    truth: Predictions, predictions: Predictions, field: str
) -> dict[str, tuple[bool, bool]]:
    """Return (is_false_positive, is_false_negative) for each page with a wrong `field`."""
    errors = {}
    for page, labels in truth.items():
        expected = set(map(FIELDS[field], labels.get(field, [])))
        prediction = predictions[page].get(field)
        if expected if prediction is None else FIELDS[field](prediction) not in expected:
            errors[page] = (prediction is not None, bool(expected))
    return errors


def compute_f1(truth: Predictions, predictions: Predictions, field: str) -> float:
    errors = find_errors(truth, predictions, field)
    true_positive_count = sum(
        page not in errors and bool(labels.get(field)) for page, labels in truth.items()
    )
    return 2 * true_positive_count / (2 * true_positive_count + sum(map(sum, errors.values())))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("directory", type=Path)
    parser.add_argument("--errors", action="store_true", help="list the pages read wrongly")
    parser.add_argument("--strip-markup", action="store_true", help="remove structured data first")
    arguments = parser.parse_args()
    directory = arguments.directory

    truth = load_predictions(directory / "ground-truth.json.gz")
    started = time.process_time()
    trendloom = {
        page: extract_fields(
            directory / f"html/{page}.html.gz",
            truth[page]["url"],
            strip_markup=arguments.strip_markup,
        )
        for page in truth
    }
    seconds_per_page = (time.process_time() - started) / len(truth)
    systems = {
        name: load_predictions(directory / f"published-output-{name}.json.gz") for name in PUBLISHED
    }

    print(f"F1 on {len(truth)} pages ({seconds_per_page * 1000:.0f} ms of CPU a page)")
    print(" " * 10 + "".join(f"{field:>14}" for field in FIELDS))
    for name, predictions in ({"Trendloom": trendloom} | systems).items():
        print(
            f"{name:10}"
            + "".join(f"{compute_f1(truth, predictions, field):14.3f}" for field in FIELDS)
        )
    for field in FIELDS if arguments.errors else ():
        for page in find_errors(truth, trendloom, field):
            print(
                field,
                page[:8],
                trendloom[page].get(field),
                truth[page].get(field),
                truth[page]["url"],
            )


if __name__ == "__main__":
    main()
