"""Saves and loads the recommender as `twins.npz`, a file of plain arrays."""

import json
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import numpy as np
import pyarrow as pa

from recommend.twins.features import FeatureEncoder
from recommend.twins.model import GlobalParameters, PriorScales
from recommend.twins.recommender import FittedItems, FittedUsers, Recommender
from recommend.twins.similarity import ScoreProjection
from recommend.twins.tuning import ValidationResult
from warehouse.errors import TrendloomError
from warehouse.files import atomic_write
from warehouse.workspace import Workspace

# An array's key is "<prefix>.<suffix>". The keys are a released format, so they never change.
_PREFIXES: dict[str, tuple[str, type]] = {
    "model": ("model", GlobalParameters),
    "user_encoder": ("user_features", FeatureEncoder),
    "item_encoder": ("item_features", FeatureEncoder),
    "user_projection": ("taste", ScoreProjection),
    "item_projection": ("audience", ScoreProjection),
    "items": ("rated", FittedItems),
    "users": ("crowd", FittedUsers),
}
_SUFFIXES: dict[type, dict[str, str]] = {
    GlobalParameters: {
        "prior_scales": "spreads",
        "dimensions": "dimensions",
        "thresholds": "thresholds",
        "interactions": "shared",
    },
    FeatureEncoder: {
        "terms": "terms",
        "traits": "traits",
        "means": "centres",
        "scales": "scales",
        "embedding_mean": "code_centre",
        "embedding_axes": "code_axes",
    },
    ScoreProjection: {"mean": "centre", "axes": "axes"},
    FittedItems: {"ids": "ids", "vectors": "vectors"},
    FittedUsers: {
        "vectors": "vectors",
        "thresholds": "thresholds",
        "ids": "ids",
        "taste_embeddings": "tastes",
    },
}


@dataclass(frozen=True)
class SavedModel:
    """A recommender with the versions of its inputs."""

    recommender: Recommender
    encoder_version: str
    user_checksums: np.ndarray
    """Of each user's ratings and attributes, shape (user_count,)."""


def get_model_path(workspace: Workspace) -> Path:
    """Return the path of the model file, which exists once a run has had ratings."""
    return workspace.model_directory / "twins.npz"


def save_model(saved: SavedModel, path: Path) -> None:
    """Write the file atomically."""
    arrays: dict[str, Any] = {
        f"{prefix}.{suffix}": _encode_value(getattr(getattr(saved.recommender, part), field))
        for part, (prefix, part_type) in _PREFIXES.items()
        for field, suffix in _SUFFIXES[part_type].items()
    }
    with atomic_write(path) as temporary_path:
        np.savez(
            temporary_path,
            allow_pickle=False,
            check=json.dumps(saved.recommender.validation),
            encoder=saved.encoder_version,
            marks=saved.user_checksums,
            **arrays,
        )


def load_model(path: Path) -> SavedModel:
    """Read the file, or raise `TrendloomError` if it is corrupt."""
    try:
        with np.load(path) as arrays:
            return SavedModel(_decode_recommender(arrays), str(arrays["encoder"]), arrays["marks"])
    except (BadZipFile, EOFError, KeyError, ValueError) as error:
        raise TrendloomError(f"{path} is damaged. `trendloom train twins` replaces it.") from error


def _decode_recommender(arrays: Any) -> Recommender:
    parts = {}
    for part, (prefix, part_type) in _PREFIXES.items():
        keys = {field: f"{prefix}.{suffix}" for field, suffix in _SUFFIXES[part_type].items()}
        parts[part] = part_type(
            **{field: _decode_value(arrays[key]) for field, key in keys.items()}
        )
    scales = PriorScales(*parts["model"].prior_scales.tolist())
    parts["model"] = replace(parts["model"], prior_scales=scales)
    validation = json.loads(arrays["check"].item())
    return Recommender(validation=validation and ValidationResult(*validation), **parts)


def _encode_value(value: Any) -> np.ndarray:
    """Store strings as JSON bytes, since NumPy would pad every id to the longest."""
    if isinstance(value, pa.Array):
        return np.frombuffer(json.dumps(value.to_pylist()).encode(), np.uint8)
    return np.asarray(value)


def _decode_value(array: np.ndarray) -> Any:
    if array.dtype == np.uint8:
        return pa.array(json.loads(array.tobytes()), pa.string())
    return array if array.ndim else array.item()
