"""Palette extraction and colour naming, in a buyer's colour names."""

import colorsys
from bisect import bisect
from collections.abc import Iterable
from functools import cache

import cv2
import numpy as np

from warehouse.records import Swatch

_CLUSTER_COUNT = 5
_MIN_SHARE = 0.05
_LAB_WEIGHTS = np.array([0.45, 1, 1], np.float32)
"""Folds and shadows change lightness, so lightness counts for less than hue."""
_MERGE_DISTANCE = 10
_NEUTRAL_WEIGHTS = {"white": 0.5, "grey": 0.6}
"""A red and white check is called red, even where there is more white."""

_HUE_BOUNDARIES = (14, 40, 68, 184, 240, 312, 343)
_HUES = ("red", "orange", "yellow", "green", "blue", "purple", "pink", "red")


def extract_palette(pixels: np.ndarray) -> tuple[Swatch, ...]:
    """Return one swatch per colour name, the dominant one first.

    Args:
        pixels: The garment's RGB values, shape (pixel_count, 3).
    """
    clusters_by_name: dict[str, list[np.ndarray]] = {}
    for cluster in _cluster_pixels(pixels):
        clusters_by_name.setdefault(classify_colour(_estimate_colour(cluster)), []).append(cluster)
    swatches = [
        Swatch(
            "#" + bytes(_estimate_colour(clusters[0])).hex(),
            name,
            round(sum(map(len, clusters)) / len(pixels), 3),
        )
        for name, clusters in clusters_by_name.items()
    ]
    swatches.sort(key=lambda swatch: -swatch.share * _NEUTRAL_WEIGHTS.get(swatch.name, 1))
    return tuple(swatch for swatch in swatches if swatch.share >= _MIN_SHARE)


def _cluster_pixels(pixels: np.ndarray) -> list[np.ndarray]:
    """Cluster by k-means in CIELAB, merge close centres, and return the largest first."""
    if len(pixels) < _CLUSTER_COUNT:
        return [pixels]
    points = convert_to_lab(pixels) * _LAB_WEIGHTS
    cv2.setRNGSeed(1)
    criteria = (cv2.TERM_CRITERIA_MAX_ITER, 6, 0.0)
    _, labels, centres = cv2.kmeans(
        points, _CLUSTER_COUNT, None, criteria, 1, cv2.KMEANS_PP_CENTERS
    )
    order = np.argsort(-np.bincount(labels[:, 0], minlength=_CLUSTER_COUNT), kind="stable")
    is_near = np.linalg.norm(centres[:, None] - centres[order], axis=2) < _MERGE_DISTANCE
    merged = order[is_near.argmax(1)][labels[:, 0]]
    return sorted((pixels[merged == label] for label in np.unique(merged)), key=len, reverse=True)


def _estimate_colour(cluster: np.ndarray) -> np.ndarray:
    # The eye discounts shadows on pale cloth, and highlights on dark.
    by_brightness = cluster[np.argsort(cluster.sum(1), kind="stable")]
    start = int(len(cluster) * (0.1 + 0.5 * cluster.mean() / 255))
    return by_brightness[start : start + len(cluster) * 2 // 5 + 1].mean(0).round().astype(np.uint8)


def parse_hex_colours(codes: Iterable[str]) -> np.ndarray:
    """Return the RGB values of codes such as "#800020", shape (code_count, 3)."""
    return np.frombuffer(bytes.fromhex("".join(codes).replace("#", "")), np.uint8).reshape(-1, 3)


def convert_to_lab(rgb: np.ndarray) -> np.ndarray:
    """Convert RGB values from 0 to 255 to CIELAB, shape (colour_count, 3)."""
    return cv2.cvtColor(rgb.reshape(1, -1, 3).astype(np.float32) / 255, cv2.COLOR_RGB2Lab)[0]


def classify_colour(rgb: np.ndarray) -> str:
    """Return the name of an RGB colour: a key of `taxonomy.COLOUR_FAMILIES`."""
    lightness, a, b = convert_to_lab(rgb)[0].tolist()
    chroma = float(np.hypot(a, b))
    hue = colorsys.rgb_to_hsv(*(rgb / 255))[0] * 360
    hue_name = _HUES[bisect(_HUE_BOUNDARIES, hue)]
    # Cream is perceived as white and stone as grey, but a slight blue or green tint is noticed.
    min_chroma = 10 if hue_name in ("orange", "yellow") and lightness > 50 else 5.5
    min_chroma += 2 * (lightness > 92)
    if chroma < min_chroma:
        return "black" if lightness < 33 else "grey" if lightness < 84 else "white"
    return _refine_hue_name(hue_name, lightness, chroma)


@cache
def classify_hex(code: str) -> str:
    """Return `classify_colour` of a code such as "#800020"."""
    return classify_colour(parse_hex_colours([code])[0])


def _refine_hue_name(hue_name: str, lightness: float, chroma: float) -> str:
    is_warm = hue_name in ("orange", "yellow")
    shades = {
        "navy": hue_name == "blue" and lightness < 27,
        "burgundy": hue_name in ("red", "pink") and lightness < 29 and chroma > 15,
        "brown": (hue_name == "orange" and lightness < 56 and chroma < 55)
        or (hue_name == "red" and lightness < 50 and chroma < 22),
        "olive": hue_name == "yellow" and lightness < 58,
        "beige": is_warm and chroma < (39 if hue_name == "orange" else 31),
        "pink": hue_name == "red" and lightness > 60,
        "purple": hue_name == "pink" and lightness < 40,
    }
    return next((name for name, applies in shades.items() if applies), hue_name)
