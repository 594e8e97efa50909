"""Cold-start queries for the primary garment of a photo that is not in the workspace."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa

from encode.inspection import create_kind_predictor
from encode.model_selection import load_published_pipeline
from recommend.twins.catalog import Catalog, SimilarItem, get_catalog
from recommend.twins.features import ATTRIBUTE_SCHEMA, Entities
from recommend.twins.queries import load_profile
from warehouse.errors import TrendloomError
from warehouse.publication import open_publication
from warehouse.records import Problem
from warehouse.scope import Scope
from warehouse.taxonomy import COLOUR_FAMILIES
from warehouse.workspace import Workspace


@dataclass(frozen=True, slots=True)
class PhotoPrediction:
    """The predicted rating of a photo. The field names are CSV headers."""

    name: str
    category: str
    stars: int
    expected_stars: float
    own_stars: None = None


def predict_photo_rating(workspace: Workspace, user: str, photo: Path) -> PhotoPrediction:
    """Predict the rating of `user` for the photo's primary garment."""
    profile = load_profile(workspace, user)
    vectors, category = _encode_photo(profile.catalog, photo)
    [stars], [expected_stars] = profile.predict_stars(vectors)
    return PhotoPrediction(str(photo), category, stars, expected_stars)


def list_items_similar_to_photo(
    workspace: Workspace, photo: Path, limit: int = 10, scope: Scope | None = None
) -> list[SimilarItem]:
    """Return the items nearest to the photo's primary garment in content and audience."""
    catalog = get_catalog(workspace)
    [embedding] = catalog.recommender.embed_items(_encode_photo(catalog, photo)[0])
    return catalog.find_similar(embedding, limit, catalog.match_available(scope))


def _encode_photo(catalog: Catalog, photo: Path) -> tuple[np.ndarray, str]:
    """Return the primary garment's item vector, of shape (1, width), and its category."""
    workspace = catalog.workspace
    with open_publication(workspace) as publication:
        pipeline = load_published_pipeline(workspace, publication)
    if pipeline.embedding_version != catalog.encoder_version:
        raise TrendloomError("The encoder has changed. Run `trendloom run`, then retry.")
    if not catalog.recommender.item_encoder.embedding_axes.size:
        raise TrendloomError(f"The model has no items with photos, so it cannot score {photo}.")
    [result] = pipeline.process_files([photo])
    if isinstance(result, Problem):
        raise TrendloomError(f"{result.subject}: {result.cause}")
    if not result.garments:
        raise TrendloomError(f"No garment was found in {photo}.")
    category, appearance = result.garments[0].detection.category, result.garments[0].appearance
    kind = create_kind_predictor(workspace, pipeline)(result.garments[0])
    colour = COLOUR_FAMILIES[appearance.palette[0].name]
    rows = [
        {"owner": "", "trait": trait, "term": f"{trait}={value}", "amount": 1}
        for trait, value in (("category", category), ("kind", kind), ("colour", colour))
        if value
    ]
    attributes = pa.Table.from_pylist(rows, ATTRIBUTE_SCHEMA)
    item = Entities(pa.array([""]), attributes, appearance.embedding[None])
    return catalog.recommender.compute_item_vectors(item), category
