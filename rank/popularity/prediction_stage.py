"""The stage that predicts the ratings and the demand that are not known, and ranks the products."""

import hashlib
from contextlib import suppress
from dataclasses import asdict, astuple, fields
from pathlib import Path
from zipfile import BadZipFile

import numpy as np
import pyarrow as pa

from rank.popularity.features import (
    Outcome,
    TrainingSet,
    join_feature_columns,
    load_training_sets,
    prepare_examples,
    restore_scale,
)
from rank.popularity.predictor import (
    MIN_EXAMPLES,
    Examples,
    PopularityModel,
    can_cross_validate,
    fit_model,
)
from rank.popularity.validation import Skill
from warehouse.database import Database, load_script
from warehouse.files import atomic_write

_CREATE_TABLES = load_script(__file__, "create_tables")
_STORE_SKILL = load_script(__file__, "store_skill")
_STORE_PHOTO_MODEL = load_script(__file__, "store_photo_model")
_UNKNOWN_ITEMS = load_script(__file__, "unknown_items")
_STORE_PREDICTIONS = load_script(__file__, "store_predictions")
_UPDATE_RANKING = load_script(__file__, "update_ranking")
_RANKING_VIEWS = load_script(Path(__file__).with_name("ranking_views.sql"))

_BATCH_SIZE = 8192
_CACHE_VERSION = 3
"""Increment this when a code change alters the model fitted to the same examples."""


def predict_popularity(
    staging: Database, cache_directory: Path, encoder_version: str, *, refit: bool
) -> None:
    """Write `data.predictions`, `data.model_skill` and `data.photo_models`; update the ranking.

    A listing is predicted by the photo model if the listing model has no skill.
    """
    staging.execute(_CREATE_TABLES)
    for outcome, product_count in prepare_examples(staging).items():
        if product_count < MIN_EXAMPLES:
            continue
        for training in load_training_sets(staging, outcome):
            cache_path = cache_directory / f"popularity-{outcome}-from-{training.evidence}.npz"
            if refit:
                cache_path.unlink(missing_ok=True)
            _fit_and_predict(staging, outcome, training, cache_path, encoder_version)
    staging.execute(_UPDATE_RANKING)
    staging.execute(_RANKING_VIEWS)


def _fit_and_predict(
    staging: Database,
    outcome: Outcome,
    training: TrainingSet,
    cache_path: Path,
    encoder_version: str,
) -> None:
    skill = group_count = None
    if training and can_cross_validate(examples := training.build_examples()):
        model, skill = _load_or_fit(examples, cache_path, encoder_version)
        group_count = int(examples.get_grouping().groups.max()) + 1
        if skill.is_significant and training.categories:
            _store_predictions(staging, outcome, training, model)
    staging.execute(
        _STORE_SKILL,
        outcome=outcome,
        evidence=training.evidence,
        examples=len(training),
        groups=group_count,
        spearman=skill and skill.spearman,
        spread=skill and skill.spread,
        chance=skill and skill.chance,
        has_skill=bool(skill and skill.is_significant),
    )


def _load_or_fit(
    examples: Examples, path: Path, encoder_version: str
) -> tuple[PopularityModel, Skill]:
    digest = hashlib.sha256()
    for array in vars(examples).values():
        digest.update(np.ascontiguousarray(array).data)
    key = f"{encoder_version}/{_CACHE_VERSION}/{digest.hexdigest()}"
    with suppress(FileNotFoundError, EOFError, ValueError, BadZipFile), np.load(path) as cached:
        if cached["key"] == key:
            arrays = (cached[field.name] for field in fields(PopularityModel))
            return PopularityModel(*arrays), Skill(*cached["skill"].tolist())
    model, skill = fit_model(examples)
    with atomic_write(path) as temporary_path:
        np.savez(temporary_path, key=key, skill=astuple(skill), **asdict(model))
    return model, skill


def _store_predictions(
    staging: Database, outcome: Outcome, training: TrainingSet, model: PopularityModel
) -> None:
    keys = {"outcome": outcome, "evidence": training.evidence, "categories": training.categories}
    if training.evidence == "photo":
        arrays = {name: array.tolist() for name, array in asdict(model).items()}
        staging.execute(_STORE_PHOTO_MODEL, **keys, **arrays)
    all_items = join_feature_columns(staging, staging.fetch_arrow(_UNKNOWN_ITEMS, **keys))
    for start in range(0, len(all_items), _BATCH_SIZE):
        items = all_items.slice(start, _BATCH_SIZE)
        sources = training.encode_sources(items)
        features = np.hstack(training.build_features(items), dtype=np.float32)
        edges = model.predict_edges(features, sources)
        estimate, low, high = restore_scale(outcome, model.convert_edges(edges, sources))
        predictions = {
            "product_id": items["product_id"],
            "garment_id": items["garment_id"],
            "edge": edges,
            "is_for_own_source": sources >= 0,
            "estimate": estimate,
            "low": low,
            "high": high,
        }
        staging.execute(_STORE_PREDICTIONS, new_predictions=pa.table(predictions), **keys)
