"""Scores the shipped models on shop photos that they were not trained on, with no help from titles.

    python -m benchmarks.vision_accuracy DATA

DATA holds the training sets of the model cards, Amazon India's search results of 2020
(`listings/`), Myntra's catalogue photos (`catalogue/myntra_products`) and MANGO's packshots from
the UPC Datathon 2023 (`outfits/`). No weights learnt from the last three, but settings were chosen
on a fifth of each, so the figures are also printed without those fifths.
"""

import argparse
import zipfile
import zlib
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np

from benchmarks.semantic_data import read_rows
from benchmarks.semantic_labels import MANGO_CATEGORIES
from detect.datasets.examples import get_catalogue_split
from detect.yolo import YoloDetector
from encode.attribute_heads import fit_attribute_head
from encode.attributes import predict_kinds
from encode.autoencoder import Autoencoder
from encode.inference import Garment, InferencePipeline
from warehouse.photos import decode_photo
from warehouse.privacy import disable_telemetry
from warehouse.records import Detection
from warehouse.taxonomy import COLOUR_FAMILIES, parse_garment_kind
from warehouse.threads import map_in_threads

type CsvRow = dict[str, str]

_MYNTRA_CATEGORIES = {
    "Topwear": ("top", "outerwear"),
    "Bottomwear": ("trousers", "shorts", "skirt"),
    "Dress": ("dress",),
    "Bags": ("bag",),
    "Headwear": ("hat",),
    **dict.fromkeys(("Shoes", "Flip Flops", "Sandal"), ("shoes",)),
}
_MYNTRA_COLOURS = COLOUR_FAMILIES | {
    **dict.fromkeys(("silver", "grey melange"), "grey"),
    **dict.fromkeys(("tan", "khaki", "copper"), "brown"),
    "navy blue": "blue",
    "teal": "blue",
    "maroon": "red",
    "magenta": "pink",
    "cream": "white",
    "gold": "yellow",
}


def infer_top_garments(
    pipeline: InferencePipeline, photos: Iterable[Path | bytes]
) -> list[Garment]:
    """Return each photo's most prominent garment, or else the whole photo with no category."""

    def infer_top_garment(photo: Path | bytes) -> Garment:
        pixels = decode_photo(photo).pixels
        whole_photo = Detection("none", 0, (0, 0, 1, 1))
        garments = pipeline.process_photo(pixels)
        return (
            garments[0]
            if garments
            else Garment(whole_photo, pipeline.autoencoder.encode(pixels, whole_photo.box, "top"))
        )

    return list(map_in_threads(infer_top_garment, photos))


def print_metric(label: str, hits: Sequence[bool] | np.ndarray) -> None:
    print(f"{label:<68}{np.mean(hits):.3f}  (n = {len(hits):,})", flush=True)


def print_metric_with_holdout(
    label: str, hits: Sequence[bool] | np.ndarray, products: Iterable[str]
) -> None:
    print_metric(label, hits)
    is_held_out = [zlib.crc32(product.encode()) % 5 > 0 for product in products]
    print_metric("  without the fifth that settings were chosen on", np.array(hits)[is_held_out])


def score_amazon(pipeline: InferencePipeline, data_directory: Path) -> None:
    photos = sorted(data_directory.glob("listings/amazon*/images/*.jpg"))
    is_top = [
        garment.detection.category == "top" for garment in infer_top_garments(pipeline, photos)
    ]
    print_metric_with_holdout(
        "Amazon: the most prominent is a top", is_top, [photo.stem for photo in photos]
    )


def score_myntra(pipeline: InferencePipeline, data_directory: Path) -> None:
    directory = data_directory / "catalogue" / "myntra_products"
    rows = [
        row for row in read_rows(directory / "labels.csv") if row["category"] in _MYNTRA_CATEGORIES
    ]
    garments = infer_top_garments(pipeline, [directory / row["image_file"] for row in rows])
    pairs = list(zip(rows, garments, strict=True))
    products = [row["product_id"] for row in rows]
    is_correct = [
        garment.detection.category in _get_allowed_categories(row) for row, garment in pairs
    ]
    print_metric_with_holdout("Myntra: category", is_correct, products)
    colours = [
        COLOUR_FAMILIES[garment.appearance.palette[0].name]
        == _MYNTRA_COLOURS.get(row["colour"].lower())
        for row, garment in pairs
    ]
    print_metric_with_holdout("Myntra: colour family", colours, products)
    for attribute in ("pattern", "sleeve", "neckline"):
        labelled = [(row, garment) for row, garment in pairs if row[f"{attribute}_from_text"]]
        head = fit_attribute_head(
            np.array([garment.appearance.embedding for _, garment in labelled]),
            [row[f"{attribute}_from_text"] for row, _ in labelled],
            [row["name"] for row, _ in labelled],
        )
        if head:
            label = f"Myntra: {attribute}, learnt from other names (guessing: {head.baseline:.3f})"
            print(f"{label:<68}{head.accuracy:.3f}  (n = {head.example_count:,})")


def _get_allowed_categories(row: CsvRow) -> tuple[str, ...]:
    """Return the categories in Myntra's broader one, narrowed by the product name if possible."""
    allowed, named = _MYNTRA_CATEGORIES[row["category"]], parse_garment_kind(row["name"])
    return (named.category,) if named and named.category in allowed else allowed


def score_mango(pipeline: InferencePipeline, data_directory: Path) -> None:
    rows = [
        row
        for row in read_rows(data_directory / "outfits" / "items.csv")
        if row["family"] in MANGO_CATEGORIES
    ]
    with zipfile.ZipFile(data_directory / "outfits" / "images.zip") as archive:
        names = {Path(name).name: name for name in archive.namelist()}
        garments = infer_top_garments(pipeline, (archive.read(names[row["image"]]) for row in rows))
    column = {name: np.array([row[name] for row in rows]) for name in rows[0]}
    embeddings = np.array([garment.appearance.embedding for garment in garments])
    similarities = embeddings @ embeddings.T
    similarities[column["product"][:, None] == column["product"]] = -1
    nearest = np.argpartition(-similarities, 10)[:, :10]
    is_same = {name: values[nearest] == values[:, None] for name, values in column.items()}
    is_correct = [
        garment.detection.category == MANGO_CATEGORIES[row["family"]]
        for row, garment in zip(rows, garments, strict=True)
    ]
    metrics = {
        "category": np.array(is_correct),
        "neighbours of the same family and colour": (is_same["family"] & is_same["colour"]).mean(1),
        "neighbours of the same backdrop year": is_same["year"].mean(1),
    }
    for label, hits in metrics.items():
        print_metric_with_holdout(f"MANGO: {label}", hits, column["product"])
    error_counts = Counter(
        MANGO_CATEGORIES[row["family"]]
        for row, hit in zip(rows, is_correct, strict=True)
        if not hit
    )
    print(f"  in the wrong category: {dict(error_counts.most_common())}")


def score_cc0(pipeline: InferencePipeline, data_directory: Path) -> None:
    directory = data_directory / "catalogue" / "clothing_dataset_cc0"
    rows = [
        row
        for row in read_rows(directory / "labels.csv")
        if get_catalogue_split(row["image_file"]) == "test"
    ]
    garments = infer_top_garments(pipeline, [directory / row["image_file"] for row in rows])
    labels = [parse_garment_kind(row["category"]) for row in rows]
    labelled_kinds = {label.kind for label in labels if label}
    hits = []
    for label, garment in zip(labels, garments, strict=True):
        category = garment.detection.category
        kinds = (
            category != "none"
            and predict_kinds(category, garment.appearance.kind_probabilities[None])[0]
        )
        # "Pants" is right as jeans too; an unknown kind is wrong wherever the label has one.
        kind = kinds[0] if kinds is not False and kinds[0] in labelled_kinds else None
        hits.append((category, kind) == label)
    print_metric("CC0, held out: category and kind", hits)


SCORERS = {
    scorer.__name__.removeprefix("score_"): scorer
    for scorer in (score_amazon, score_myntra, score_cc0, score_mango)
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--only", choices=SCORERS, action="append")
    arguments = parser.parse_args()
    disable_telemetry()
    pipeline = InferencePipeline(YoloDetector(), Autoencoder())
    for name in arguments.only or SCORERS:
        SCORERS[name](pipeline, arguments.data)
