"""Distillation targets for the embedding's form dimensions, from DINOv2."""

from collections.abc import Sequence

import cv2
import numpy as np
from sklearn.decomposition import PCA
from sklearn.preprocessing import normalize

from detect.networks.dinov2 import compute_image_features
from encode.shapes import FORM_SIZE
from encode.training.samples import Sample
from warehouse.letterbox import letterbox_image
from warehouse.records import Pixels
from warehouse.taxonomy import CATEGORIES, GARMENT_KINDS

_KIND_WEIGHT = 0.55


def compute_form_targets(samples: Sequence[Sample]) -> np.ndarray:
    """Return unit vectors, shape (sample_count, FORM_SIZE). Every sample needs a garment mask."""
    features = normalize(
        compute_image_features([_isolate_in_greyscale(sample) for sample in samples])
    )
    features = _regress_out_nuisance(features, samples)
    pca = PCA(FORM_SIZE, random_state=0).fit(features)
    # Whiten partially: otherwise the category, which is already known, dominates the variance.
    forms = normalize(pca.transform(features) / pca.explained_variance_**0.15)
    return normalize(forms + _KIND_WEIGHT * _embed_labels(samples))


def _embed_labels(samples: Sequence[Sample]) -> np.ndarray:
    """Return one orthogonal direction per kind, which pulls garments of a kind together."""
    axes = np.linalg.qr(np.random.default_rng(0).normal(size=(FORM_SIZE, len(GARMENT_KINDS))))[0]
    return normalize([sample.allowed_kinds for sample in samples]) @ axes.T


def _isolate_in_greyscale(sample: Sample) -> Pixels:
    # The teacher sees no backdrop, wearer or hue, so the student learns to ignore them.
    grey = cv2.cvtColor(sample.crop, cv2.COLOR_RGB2GRAY)
    alpha = cv2.GaussianBlur(np.asarray(sample.garment_mask, np.float32), (3, 3), 0)
    isolated = (grey * alpha + 255 * (1 - alpha)).astype(np.uint8)
    side = max(isolated.shape)
    return np.repeat(letterbox_image(isolated, side, side, padding=255)[0][..., None], 3, axis=2)


def _regress_out_nuisance(features: np.ndarray, samples: Sequence[Sample]) -> np.ndarray:
    """Subtract each category's effects of being worn and of blur, fitted by ridge regression."""
    category = np.eye(len(CATEGORIES))[[sample.category for sample in samples]]
    is_worn = np.array([[sample.is_worn] for sample in samples])
    blur = np.log([[min(sample.side / 128, 1)] for sample in samples])
    nuisance = np.hstack([category * is_worn, category * blur])
    design_matrix = np.hstack([category, nuisance])
    penalty = np.diag([1e-6] * category.shape[1] + [1] * nuisance.shape[1])
    coefficients = np.linalg.solve(
        design_matrix.T @ design_matrix + penalty, design_matrix.T @ features
    )
    return features - nuisance @ coefficients[category.shape[1] :]
