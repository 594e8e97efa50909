"""Weakly supervised segmentation of single-garment photos: a linear probe, then GrabCut."""

from collections.abc import Sequence

import cv2
import numpy as np
from sklearn.linear_model import LogisticRegression

from warehouse.records import Mask, Pixels

_FOREGROUND_THRESHOLD = 0.9
_BACKGROUND_THRESHOLD = 0.08


def segment_garments(photos: Sequence[Pixels], patch_features: np.ndarray) -> list[Mask]:
    """Return one garment mask per photo.

    Args:
        patch_features: DINOv2 features, shape (photo_count, grid_size, grid_size, feature_count).
    """
    probabilities = _predict_foreground(photos, patch_features)
    return [
        _refine_mask(photo, probability)
        for photo, probability in zip(photos, probabilities, strict=True)
    ]


def _predict_foreground(photos: Sequence[Pixels], patch_features: np.ndarray) -> np.ndarray:
    # On a plain backdrop, colour alone separates the foreground. A linear probe is fitted on
    # those pseudo-labels for the plainest fifth of the photos, and applied to all.
    photo_count, grid_size, _, feature_count = patch_features.shape
    grids = np.array(
        [cv2.resize(p, (grid_size, grid_size), interpolation=cv2.INTER_AREA) for p in photos]
    )
    borders = np.concatenate([grids[:, [0, -1]], grids[:, :, [0, -1]].swapaxes(1, 2)], 1)
    borders = borders.reshape(photo_count, -1, 3)
    backdrops = np.median(borders, axis=1)
    distances = np.linalg.norm(grids - backdrops[:, None, None], axis=3)
    middle = slice(grid_size // 3, -(grid_size // 3))
    contrast = np.quantile(distances[:, middle, middle], 0.4, axis=(1, 2))
    clutter = np.quantile(np.linalg.norm(borders - backdrops[:, None], axis=2), 0.9, axis=1)
    plainest = np.argsort((clutter + 10) / (contrast + 1))[: max(1, photo_count // 5)]
    is_foreground = distances[plainest] > contrast[plainest, None, None] / 2
    features = patch_features[plainest].reshape(-1, feature_count).astype(np.float32)
    probe = LogisticRegression(alpha=2000, max_iter=300).fit(features, is_foreground.ravel())
    probabilities = [
        probe.predict_proba(photo.reshape(-1, feature_count))[:, 1] for photo in patch_features
    ]
    return np.reshape(probabilities, (photo_count, grid_size, grid_size)).astype(np.float32)


def _refine_mask(photo: Pixels, patch_probabilities: np.ndarray) -> Mask:
    height, width = photo.shape[:2]
    downscaled = cv2.resize(photo, None, fx=0.6, fy=0.6, interpolation=cv2.INTER_AREA)
    probability = cv2.resize(
        patch_probabilities, downscaled.shape[1::-1], interpolation=cv2.INTER_LINEAR
    )
    labels = np.where(probability > 0.5, cv2.GC_PR_FGD, cv2.GC_PR_BGD).astype(np.uint8)
    labels[probability > _FOREGROUND_THRESHOLD] = cv2.GC_FGD
    labels[probability < _BACKGROUND_THRESHOLD] = cv2.GC_BGD
    if 0.02 < (probability > 0.5).mean() < 0.98:  # GrabCut needs samples of both classes.
        cv2.setRNGSeed(0)
        mixture_models = np.zeros((1, 65)), np.zeros((1, 65))
        cv2.grabCut(downscaled, labels, (0, 0, 0, 0), *mixture_models, 1, cv2.GC_INIT_WITH_MASK)
    foreground = np.isin(labels, (cv2.GC_FGD, cv2.GC_PR_FGD)).astype(np.uint8)
    foreground = cv2.morphologyEx(foreground, cv2.MORPH_OPEN, np.ones((3, 3), np.uint8))
    contours, _ = cv2.findContours(foreground, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    max_area = max(map(cv2.contourArea, contours), default=0)
    # Several contours may remain: a pair of shoes has two.
    parts = [part for part in contours if cv2.contourArea(part) > max_area / 4]
    filled = cv2.drawContours(np.zeros_like(foreground), parts, -1, (255,), cv2.FILLED)
    return cv2.resize(cv2.GaussianBlur(filled, (5, 5), 0), (width, height)) > 160
