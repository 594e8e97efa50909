"""Scores a new photo or sketch against the latest publication. No model is fitted."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from encode.inference import Garment, InferencePipeline, NoGarmentError
from encode.model_selection import load_published_pipeline
from rank.listing.near_identical import NearIdenticalProducts, summarize_near_identical
from rank.popularity.features import build_photo_features, restore_scale
from rank.popularity.predictor import ANY_SOURCE, PopularityModel
from rank.popularity.queries import get_prediction_skill, list_model_skills
from rank.styles.look_alikes import LookAlike, NearestStyle, find_look_alikes, find_nearest_style
from warehouse.database import load_script
from warehouse.photos import decode_photo
from warehouse.publication import Publication
from warehouse.records import Box, Detection, Pixels
from warehouse.scope import Scope
from warehouse.taxonomy import CATEGORIES, GARMENT_KINDS
from warehouse.workspace import Workspace
lazy from encode.semantic.categories import find_foreground

_PHOTO_MODEL = load_script(__file__, "photo_model")

_MIN_CONFIDENCE = 0.3
_MIN_SIMILARITY = 0.6
"""Blank images and noise stay below this cosine similarity to any garment."""
_FULL_IMAGE_BOX: Box = (0, 0, 1, 1)

_pipeline_cache: dict[str, InferencePipeline] = {}


@dataclass(frozen=True, slots=True)
class PopularityPrediction:
    """The predicted popularity in the average source, with its 95% interval."""

    popularity: float
    popularity_low: float
    popularity_high: float


@dataclass(frozen=True, slots=True)
class DemandPrediction:
    """The predicted demand as a multiple of a typical product's, with its 95% interval."""

    demand: float
    demand_low: float
    demand_high: float


@dataclass(frozen=True, kw_only=True)
class GarmentScore:
    """The result for one garment in a photo. Field names are the keys of `score --json`."""

    category: str
    colour: str
    box: Box
    """As fractions of the upright image."""
    confidence: float | None
    """None if nothing was detected, so that the whole image was encoded as one garment."""
    prediction: PopularityPrediction | None
    verdict: str
    """A sentence about the reliability of the prediction, or the reason that there is none."""
    style: NearestStyle | None
    look_alikes: list[LookAlike]
    near_identical: NearIdenticalProducts
    demand: DemandPrediction | None


def score_photo(
    workspace: Workspace,
    publication: Publication,
    photo: Path | bytes,
    scope: Scope,
    limit: int = 5,
    category: str | None = None,
) -> list[GarmentScore]:
    """Score each garment in `photo`, most prominent first. There is always at least one.

    Args:
        scope: Restricts only the look-alikes and the near-identical products.
        limit: The maximum number of look-alikes per garment.
        category: If given, garments of other categories are ignored.

    Raises:
        TrendloomError: As `detect_query_garments`.
    """
    garments = detect_query_garments(workspace, publication, photo, category)
    return [_score_garment(publication, garment, scope, limit) for garment in garments]


def detect_query_garments(
    workspace: Workspace, publication: Publication, photo: Path | bytes, category: str | None = None
) -> list[Garment]:
    """Return at least one garment of `category`: those detected, or else the whole image.

    Raises:
        UnreadablePhotoError: If `photo` cannot be decoded.
        NoGarmentError: If it is blank, or the semantic model finds no garment in it. `category`
            overrules the model, which may not recognise a sketch.
    """
    pipeline = get_inference_pipeline(workspace, publication)
    pixels = decode_photo(photo).pixels
    is_checked = pipeline.semantic_model is not None
    detected = pipeline.process_photo(pixels, None if is_checked else _MIN_CONFIDENCE)
    if not detected and ((is_checked and not category) or not find_foreground(pixels)):
        raise NoGarmentError
    garments = [garment for garment in detected if category in (None, garment.detection.category)]
    return garments or [_encode_full_image(pipeline, pixels, category)]


def get_inference_pipeline(workspace: Workspace, publication: Publication) -> InferencePipeline:
    """Return the models that match `publication`, cached because loading them is slow."""
    pipeline = load_published_pipeline(workspace, publication)
    if pipeline.version not in _pipeline_cache:
        _pipeline_cache.clear()
    return _pipeline_cache.setdefault(pipeline.version, pipeline)


def _encode_full_image(
    pipeline: InferencePipeline, pixels: Pixels, category: str | None
) -> Garment:
    """Encode under each possible category, and choose one by the summed kind probabilities."""
    categories = [category] if category else CATEGORIES
    appearances = {
        name: pipeline.autoencoder.encode(pixels, _FULL_IMAGE_BOX, name) for name in categories
    }
    probabilities = np.sum(
        [appearance.kind_probabilities for appearance in appearances.values()], axis=0
    )
    best_category = max(
        categories,
        key=lambda name: probabilities[[kind.category == name for kind in GARMENT_KINDS]].sum(),
    )
    return pipeline.encode_garment(pixels, Detection(best_category, 0, _FULL_IMAGE_BOX))


def _score_garment(
    publication: Publication, garment: Garment, scope: Scope, limit: int
) -> GarmentScore:
    detection, appearance = garment.detection, garment.appearance
    style = find_nearest_style(publication, appearance.embedding, detection.category)
    bounds, verdict = _predict_outcomes(publication, garment)
    is_outlier = not style or style.likeness < _MIN_SIMILARITY
    if is_outlier and not detection.confidence:
        bounds, style = {}, None
        verdict = "No garment was detected, and the picture is like none here."
    elif is_outlier and bounds:
        verdict += " But no garment here is much like this one, so the test may not speak for it."
    return GarmentScore(
        category=detection.category,
        colour=appearance.palette[0].name,
        box=detection.box,
        confidence=detection.confidence or None,
        prediction=PopularityPrediction(*bounds["rating"]) if "rating" in bounds else None,
        demand=DemandPrediction(*bounds["demand"]) if "demand" in bounds else None,
        verdict=verdict,
        style=style,
        look_alikes=find_look_alikes(
            publication, appearance.embedding, detection.category, scope, limit
        ),
        near_identical=summarize_near_identical(publication, scope, appearance.embedding),
    )


def _predict_outcomes(
    publication: Publication, garment: Garment
) -> tuple[dict[str, list[float]], str]:
    """Return each justified outcome's estimate and bounds, and sentences on their reliability."""
    skills = [
        skill
        for skill in list_model_skills(publication)
        if skill.evidence == "photo" and skill.has_skill
    ]
    if not skills:
        return {}, get_prediction_skill(publication)["photo"].verdict
    category, sources = garment.detection.category, np.array([ANY_SOURCE])
    semantic = np.zeros(0) if garment.semantic_embedding is None else garment.semantic_embedding
    features = np.hstack(
        build_photo_features(
            garment.appearance.embedding[None], semantic[None], np.array([category])
        )
    )
    bounds = {}
    for skill in skills:
        [arrays] = publication.database.fetch_arrow(_PHOTO_MODEL, outcome=skill.outcome).to_pylist()
        if category in arrays.pop("categories"):
            model = PopularityModel(**{name: np.array(values) for name, values in arrays.items()})
            edges = model.predict_edges(features, sources)
            bounds[skill.outcome] = restore_scale(
                skill.outcome, model.convert_edges(edges, sources)[:, 0]
            ).tolist()
    verdict = " ".join(skill.verdict for skill in skills if skill.outcome in bounds)
    return bounds, verdict or f"Too few designs here are of the category {category} to predict it."
