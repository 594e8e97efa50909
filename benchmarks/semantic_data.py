"""The labelled sets of the semantic benchmarks, split by product, and an embedding cache."""

import csv
import gzip
import hashlib
import sqlite3
import zipfile
import zlib
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

from encode.semantic.model import WHOLE_IMAGE, SemanticModel
from encode.semantic.patches import Box
from warehouse.photos import decode_photo


@dataclass(frozen=True)
class Sample:
    """One photo and its labels."""

    product: str
    labels: dict[str, str]
    photo: bytes

    def decode_pixels(self) -> np.ndarray:
        return decode_photo(self.photo).pixels


class CachedModel(SemanticModel):
    """The real model, with its image embeddings stored in SQLite for repeated scoring."""

    def __init__(self, model: SemanticModel, cache_path: Path | str) -> None:
        super().__init__(model.name, model.directory)
        self._database = sqlite3.connect(cache_path, autocommit=True)
        self._database.execute("CREATE TABLE IF NOT EXISTS embeddings (key PRIMARY KEY, value)")

    def embed_image(self, pixels: np.ndarray, box: Box = WHOLE_IMAGE) -> np.ndarray:
        key = repr((self.version, hashlib.sha256(pixels.tobytes()).hexdigest(), box))
        query = "SELECT value FROM embeddings WHERE key = ?"
        if row := self._database.execute(query, [key]).fetchone():
            return np.frombuffer(row[0], np.float32)
        embedding = super().embed_image(pixels, box)
        self._database.execute("INSERT INTO embeddings VALUES (?, ?)", [key, embedding.tobytes()])
        return embedding


def is_in_split(product: str, split: str) -> bool:
    """Assign each product to `tune` or `test` by a checksum."""
    return split == ("tune", "test")[zlib.crc32(product.encode()) % 2]


def read_rows(path: Path) -> list[dict[str, str]]:
    with (gzip.open if path.suffix == ".gz" else open)(path, "rt", encoding="utf-8") as file:
        return list(csv.DictReader(file))


@cache
def _read_samples(table_path: Path, product_column: str) -> list[Sample]:
    with zipfile.ZipFile(table_path.with_name("images.zip")) as archive:
        names = {Path(name).name: name for name in archive.namelist()}
        return [
            Sample(row[product_column], row, archive.read(names[row["image"]]))
            for row in read_rows(table_path)
        ]


def read_hm(data: Path, split: str) -> list[Sample]:
    samples = _read_samples(data / "catalogue/hm_articles/articles.csv.gz", "product_code")
    return [sample for sample in samples if is_in_split(sample.product, split)]


def read_deepfashion(data: Path, split: str) -> list[Sample]:
    samples = _read_samples(data / "catalogue/deepfashion_attributes/labels.csv.gz", "image")
    return [sample for sample in samples if is_in_split(sample.product, split)]


def read_mango(data: Path, split: str, family_limit: int = 8) -> list[Sample]:
    """Return up to `family_limit` items of each family, and eight times as many of two families."""
    families: dict[str, list[Sample]] = {}
    samples = _read_samples(data / "outfits/items.csv", "product")
    for sample in sorted(samples, key=lambda sample: hashlib.sha256(sample.photo).digest()):
        if is_in_split(sample.product, split):
            families.setdefault(sample.labels["family"], []).append(sample)
    return [
        sample
        for family, members in families.items()
        for sample in members[
            : family_limit * (8 if family in ("Jewellery", "Belts and Ties") else 1)
        ]
    ]


def read_street(data: Path, split: str, photo_limit: int = 50) -> list[Sample]:
    """Return photos that the detector was not trained on: `valid` to tune, `test` to report."""
    samples = []
    for directory in (data / "street/cfpd", data / "street/ccp"):
        expected = "valid" if split == "tune" else "test"
        rows = [row for row in read_rows(directory / "splits.csv") if row["split"] == expected]
        for row in rows[:photo_limit]:
            boxes = (directory / "labels" / row["image"]).with_suffix(".txt").read_text()
            photo = (directory / "images" / row["image"]).read_bytes()
            samples.append(Sample(row["image"], {"boxes": boxes}, photo))
    return samples
