"""The example photos of trackers. They are embedded again whenever the models change."""

import hashlib
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import numpy as np

from rank.trackers.store import ExamplePhoto
from warehouse.database import load_query
from warehouse.files import atomic_write
from warehouse.photo_store import open_photo_store
from warehouse.photos import read_photo_file
from warehouse.publication import Publication
from warehouse.taxonomy import CATEGORIES
from warehouse.workspace import Workspace
lazy from rank.popularity.photo_scoring import detect_query_garments
lazy from rank.search.queries import embed_query_photo


class ExampleGarment(NamedTuple):
    """A garment that members should resemble."""

    category: str
    embedding: np.ndarray
    """The style embedding, shape (EMBEDDING_SIZE,)."""


_PUBLISHED_GARMENT = load_query(__file__, "published_garment", ExampleGarment)


def store_example_photo(
    workspace: Workspace, publication: Publication, photo: Path | bytes, text: str
) -> ExamplePhoto:
    """Store a photo. Its example is the garment that `text` names, else the most prominent.

    Raises:
        TrendloomError: It cannot be decoded, or shows no garment.
    """
    content = read_photo_file(photo) if isinstance(photo, Path) else photo
    garment = embed_query_photo(workspace, publication, content, text)
    return ExamplePhoto(open_photo_store(workspace).add(content), garment.category)


def embed_example_photo(
    workspace: Workspace, publication: Publication, photo: ExamplePhoto
) -> ExampleGarment:
    """Return the example from the publication, else from the cache, else by inference."""
    if garment := publication.database.fetch_optional(_PUBLISHED_GARMENT, **photo._asdict()):
        return ExampleGarment(garment.category, np.array(garment.embedding, np.float32))
    key = hashlib.sha256(repr((publication.get_model_versions(), photo)).encode()).hexdigest()
    path = workspace.cache_directory / "trackers" / f"{key}.npz"
    if path.exists():
        with np.load(path) as arrays:
            return ExampleGarment(str(arrays["category"]), arrays["embedding"])
    content = open_photo_store(workspace).read(photo.photo_id)
    # Only the detector's own categories can be imposed on a photo.
    category = photo.category if photo.category in CATEGORIES else None
    detected, *_ = detect_query_garments(workspace, publication, content, category)
    garment = ExampleGarment(detected.detection.category, detected.appearance.embedding)
    # The workspace may be read-only.
    with suppress(OSError), atomic_write(path) as temporary_path, temporary_path.open("wb") as file:
        np.savez(file, category=garment.category, embedding=garment.embedding)
    return garment
