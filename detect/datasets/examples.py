"""Labelled photos, and readers for YOLO-format and catalogue directories."""

import csv
import zlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import yaml
from PIL import Image

from warehouse.errors import TrendloomError
from warehouse.photos import UnreadablePhotoError, decode_photo, list_photo_files
from warehouse.records import Mask, Pixels
from warehouse.taxonomy import CATEGORIES, parse_class_category, parse_garment_kind

BODY_REGION = 255
"""In `Example.regions`: hair, skin and whatever else is worn."""

UPPER_BODY = [CATEGORIES.index(name) for name in ("top", "outerwear", "dress")]
LOWER_BODY = [CATEGORIES.index(name) for name in ("trousers", "shorts", "skirt")]

_MAX_SIDE = 512
_SPLIT_ALIASES = {"train": "train", "val": "valid", "valid": "valid", "test": "test"}

type Segmenter = Callable[[Sequence[Pixels]], Sequence[Mask]]


class MissingSplitError(TrendloomError):
    """A directory has no labelled photos in the requested split."""


@dataclass(frozen=True)
class Example:
    """A photo with its garment annotations."""

    pixels: Pixels
    boxes: np.ndarray
    """Shape (garment_count, 4): x1, y1, x2, y2 in pixels."""
    classes: np.ndarray
    """Shape (garment_count,): indices into `CATEGORIES`."""
    regions: np.ndarray | None = None
    """Shape (height, width): 0 for the backdrop, i + 1 for garment i, or `BODY_REGION`."""
    is_worn: bool = True
    kinds: Sequence[str | None] = ()
    """Each garment's kind, if its label has one. Empty if the dataset has no such labels."""


def build_masked_example(
    pixels: Pixels, mask: Mask, class_id: int, kind: str | None = None
) -> Example:
    """Return an example of one unworn garment, with the bounding box of `mask`."""
    rows, columns = np.nonzero(mask)
    box = np.array([[columns.min(), rows.min(), columns.max() + 1, rows.max() + 1]], float)
    return Example(pixels, box, np.array([class_id]), mask.astype(np.uint8), False, [kind])


def read_yolo_dataset(directory: Path, split: str) -> list[Example]:
    """Read one split, assigned by `splits.csv` or by directory (images/val, val/images).

    A photo without a split belongs to `train` only, so it is never scored as held-out data.
    """
    splits_by_filename = {}
    if (directory / "splits.csv").exists():
        splits_by_filename = {
            row["image"]: row["split"]
            for row in _read_csv_rows(directory / "splits.csv", "image", "split")
        }
    paths = []
    for path in list_photo_files(directory):
        parts = path.relative_to(directory).parts
        names = (splits_by_filename.get(path.name, ""), *parts)
        photo_split = next(
            (_SPLIT_ALIASES[name] for name in names if name in _SPLIT_ALIASES), "train"
        )
        if "images" in parts and photo_split == _SPLIT_ALIASES.get(split):
            paths.append(path)
    classes = _read_class_ids(directory)
    original_labels = _read_original_labels(directory)
    examples = []
    for path in paths:
        pixels = _load_pixels(path)
        label_parts = [
            "labels" if part == "images" else part for part in path.relative_to(directory).parts
        ]
        label_path = directory.joinpath(*label_parts).with_suffix(".txt")
        label_ids, boxes = _read_labels(label_path, len(classes))
        photo_labels = original_labels.get(path.name, [])
        examples.append(
            Example(
                pixels,
                boxes * (pixels.shape[1::-1] * 2),
                classes[label_ids],
                _read_regions(directory / "masks" / f"{path.stem}.png", photo_labels),
                kinds=[_parse_kind(label) for label in photo_labels],
            )
        )
    if not any(len(example.boxes) for example in examples):
        raise MissingSplitError(
            f"{directory} has no labelled photos in the split {split!r}. It needs photos in "
            f"images/{split}/ (or in images/, assigned by splits.csv), each with a text file of "
            "the same name under labels/. Photos without a split belong to 'train'."
        )
    return examples


def _load_pixels(path: Path) -> Pixels:
    try:
        return decode_photo(path, _MAX_SIDE).pixels
    except UnreadablePhotoError as error:
        raise TrendloomError(f"{path}: {error}") from error


def _read_labels(path: Path, class_count: int) -> tuple[np.ndarray, np.ndarray]:
    try:
        table = np.array(path.read_text().split() if path.exists() else [], float).reshape(-1, 5)
    except ValueError as error:
        raise TrendloomError(f"{path}: each line must be 'class x y width height'.") from error
    label_ids, centres, sizes = table[:, 0].astype(int), table[:, 1:3], table[:, 3:]
    if (table < 0).any() or (label_ids >= class_count).any() or (table[:, 1:] > 1.01).any():
        raise TrendloomError(
            f"{path}: classes must be below {class_count}, and positions from 0 to 1."
        )
    return label_ids, np.hstack([centres - sizes / 2, centres + sizes / 2])


def _read_class_ids(directory: Path) -> np.ndarray:
    names: Sequence[str] = CATEGORIES
    if (path := directory / "classes.txt").exists():
        names = path.read_text("utf-8-sig").strip().splitlines()
    elif (path := directory / "data.yaml").exists():
        try:
            yaml_names = yaml.safe_load(path.read_bytes())["names"]
            names = [str(yaml_names[class_id]) for class_id in range(len(yaml_names))]
        except (yaml.YAMLError, LookupError, TypeError) as error:
            raise TrendloomError(f"{path} needs `names`: the classes, from number 0.") from error
    return np.array([_get_class_id(name, path) for name in names])


def _get_class_id(name: str, path: Path) -> int:
    category = parse_class_category(name)
    if category is None:
        raise TrendloomError(f"{path}: {name!r} is none of {', '.join(CATEGORIES)}.")
    return CATEGORIES.index(category)


def _parse_kind(label: str) -> str | None:
    match = parse_garment_kind(label)
    return match.kind if match else None


def _read_original_labels(directory: Path) -> dict[str, list[str]]:
    labels: dict[str, list[str]] = {}
    if (directory / "original_labels.csv").exists():
        for row in _read_csv_rows(directory / "original_labels.csv", "image", "original_label"):
            labels.setdefault(row["image"], []).append(row["original_label"])
    return labels


def _read_regions(mask_path: Path, labels: list[str]) -> np.ndarray | None:
    if not mask_path.exists():
        return None
    values = (mask_path.parents[1] / "mask_labels.txt").read_text().split()
    mask = np.asarray(Image.open(mask_path))
    regions = np.where(mask > 0, BODY_REGION, 0).astype(np.uint8)
    for region_id, label in enumerate(labels, 1):
        regions[mask == values.index(label)] = region_id
    return regions


def read_catalogue_dataset(directory: Path, split: str, segment: Segmenter) -> list[Example]:
    """Read one split of the single-garment photos in `labels.csv`, and segment each."""
    labels_path = directory / "labels.csv"
    rows = [
        row
        for row in _read_csv_rows(labels_path, "image_file", "category")
        if get_catalogue_split(row["image_file"]) == split
    ]
    photos = [_load_pixels(directory / row["image_file"]) for row in rows]
    examples = []
    for row, mask, pixels in zip(rows, segment(photos) if photos else (), photos, strict=True):
        if 0.08 < mask.mean() < 0.9:  # Otherwise segmentation has failed.
            class_id = _get_class_id(row["category"], labels_path)
            examples.append(
                build_masked_example(pixels, mask, class_id, _parse_kind(row["category"]))
            )
    if not examples:
        raise MissingSplitError(f"{labels_path} lists no usable photos in the split {split!r}.")
    return examples


def get_catalogue_split(name: str) -> str:
    """Return the split of a catalogue's file. An eighth, by hash of `name`, is `test`."""
    return "test" if zlib.crc32(name.encode()) % 8 == 0 else "train"


def _read_csv_rows(path: Path, *columns: str) -> list[dict[str, str]]:
    reader = csv.DictReader(path.read_text("utf-8-sig").splitlines(), restval="")
    if not set(columns) <= set(reader.fieldnames or ()):
        raise TrendloomError(f"{path} needs the comma-separated columns {', '.join(columns)}.")
    return [row for row in reader if row[columns[0]]]
