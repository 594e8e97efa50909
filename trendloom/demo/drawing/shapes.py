"""Outlines and lines, written as SVG paths in centimetres.

x is measured from the garment's centre line and y down from its top, so most paths describe
only the right half.
"""

import re
from functools import cache

import numpy as np
from numpy.typing import NDArray

type Polyline = NDArray[np.float64]
"""Points, shape (point_count, 2)."""

_MIRROR = np.array([-1, 1])
_BEZIER_STEPS = np.linspace(0, 1, 13)[1:, None]


@cache
def parse_path(path: str) -> Polyline:
    """Return points along an SVG path of absolute M, L, Q and C commands."""
    parts: list[Polyline] = []
    for command, numbers in re.findall(r"([MLQC])([^A-Z]+)", path):
        points = np.array(numbers.replace(",", " ").split(), float).reshape(-1, 2)
        if command in "QC":
            curve = np.vstack([parts[-1][-1], points])[:, None]
            while len(curve) > 1:  # De Casteljau's algorithm.
                curve = curve[:-1] * (1 - _BEZIER_STEPS) + curve[1:] * _BEZIER_STEPS
            points = curve[0]
        parts.append(points)
    return np.vstack(parts)


def parse_paths(*paths: str) -> list[Polyline]:
    """Return one polyline for each path."""
    return [parse_path(path) for path in paths]


def mirror_lines(lines: list[Polyline]) -> list[Polyline]:
    """Return each line followed by its mirror image in the centre line."""
    return [side for line in lines for side in (line, line * _MIRROR)]


def parse_pairs(*paths: str) -> list[Polyline]:
    """Return each path on both sides of the garment."""
    return mirror_lines(parse_paths(*paths))


def parse_symmetric(*half_paths: str) -> list[Polyline]:
    """Return each half path joined, at its end, to its mirror image."""
    return [np.vstack([half, half[::-1] * _MIRROR]) for half in parse_paths(*half_paths)]


def resample_line(line: Polyline, count: int) -> Polyline:
    """Return `count` points at equal arc lengths along `line`."""
    arc_lengths = np.r_[0, np.hypot(*np.diff(line, axis=0).T).cumsum()]
    sample_lengths = np.linspace(0, arc_lengths[-1], count)
    return np.stack([np.interp(sample_lengths, arc_lengths, axis) for axis in line.T], axis=1)


def connect_paths(start: str, end: str, count: int) -> list[Polyline]:
    """Return `count` segments from path `start` to path `end`: ribs, pleats or zip teeth."""
    return list(
        np.stack(
            [resample_line(parse_path(start), count), resample_line(parse_path(end), count)], axis=1
        )
    )


def make_circles(centres: Polyline, radius: float) -> list[Polyline]:
    """Return a circle around each of `centres`, shape (count, 2)."""
    angles = np.linspace(0, 2 * np.pi, 33)
    return list(centres[:, None] + radius * np.stack([np.cos(angles), np.sin(angles)], axis=1))
