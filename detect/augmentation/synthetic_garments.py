"""Synthetic packshots, for the cuts that shops sell and home photos lack.

Every category except hats is drawn, so that a synthetic look does not leak the category.
"""

from collections.abc import Callable

import numpy as np
from numpy.random import Generator

from detect.augmentation.sketch import Sketch, mirror_polygon
from detect.datasets.examples import Example
from warehouse.records import Pixels
from warehouse.taxonomy import CATEGORIES

_TRIM_COLOURS = ((205, 170, 90), (200, 200, 205), (25, 22, 22), (90, 60, 40), (235, 230, 220))
_REFLECTIONS = (np.array([1, 1]), np.array([-1, 1]))


def synthesize_garment(class_id: int, texture: Pixels, rng: Generator) -> Example:
    """Draw a random garment of `class_id`, which is one of `SYNTHETIC_CLASS_IDS`."""
    sketch = Sketch(texture, rng)
    _RENDERERS[CATEGORIES[class_id]](sketch)
    return sketch.render_example(class_id)


def _draw_top(sketch: Sketch) -> None:
    uniform, random_fraction = sketch.rng.uniform, sketch.rng.random
    sleeve_length = sketch.rng.choice(
        [0, uniform(0.12, 0.3), uniform(0.5, 0.68)], p=[0.35, 0.15, 0.5]
    )
    length = uniform(0.4, 0.72) if sleeve_length else uniform(0.3, 0.62)
    _draw_bodice(sketch, length, uniform(0.15, 0.22), float(sleeve_length))
    if sleeve_length > 0.4 and random_fraction() < 0.35:
        _draw_hood_and_pouch(sketch, length)
    elif random_fraction() < (0.4 if sleeve_length else 0.1):
        sketch.draw_panel(_make_rectangle(0.012, 0.08, length), corner_radius=0)
        _draw_collar(sketch, 0.08)
        _draw_buttons(sketch, 0, 0.08, length, 0.006)
    elif random_fraction() < 0.4:
        sketch.draw_seam(mirror_polygon([(0.25, length - 0.04)]))
    sketch.add_folds(uniform(0.01, 0.06))


def _draw_dress(sketch: Sketch) -> None:
    uniform, random_fraction = sketch.rng.uniform, sketch.rng.random
    sleeve_length = sketch.rng.choice(
        [0, uniform(0.12, 0.3), uniform(0.5, 0.62)], p=[0.5, 0.2, 0.3]
    )
    length = uniform(0.8, 1.38)
    _draw_bodice(sketch, length, uniform(0.17, 0.22 + 0.15 * length), float(sleeve_length))
    if random_fraction() < 0.4:
        sketch.draw_seam(mirror_polygon([(0.25, uniform(0.3, 0.42))]))
    if random_fraction() < 0.15:
        _draw_collar(sketch, 0.08)
        _draw_buttons(sketch, 0, 0.08, length * uniform(0.4, 1), 0.006)
    sketch.add_folds(uniform(0.02, 0.1))


def _draw_outerwear(sketch: Sketch) -> None:
    uniform, random_fraction = sketch.rng.uniform, sketch.rng.random
    length = uniform(0.42, 0.75) if random_fraction() < 0.6 else uniform(0.8, 1.2)
    is_tailored = random_fraction() < (0.9 if length > 0.75 else 0.5)
    _draw_bodice(sketch, length, uniform(0.19, 0.22 + 0.06 * length), uniform(0.56, 0.68))
    opening, overlap = uniform(0.15, 0.4), uniform(0, 0.05) * is_tailored
    lining = (
        sketch.rng.uniform(0.1, 1) * np.array(_sample_trim_colour(sketch))
        if random_fraction() < 0.3
        else None
    )
    sketch.draw_panel(
        mirror_polygon([(0.07, 0.01), (0.003, opening)]), corner_radius=0, colour=lining
    )
    gap = uniform(0.002, 0.03) if random_fraction() < 0.35 else 0.003
    sketch.draw_panel(
        mirror_polygon([(gap, opening), (gap, length)]) + np.array([overlap, 0]), corner_radius=0
    )
    if is_tailored:
        _draw_collar(sketch, opening)
    for column in {overlap, -overlap} if random_fraction() < 0.8 else ():
        _draw_buttons(sketch, column, opening, min(length, 0.75), uniform(0.009, 0.015))
    if random_fraction() < 0.65:
        top, depth = min(0.58, length - 0.16), uniform(0.02, 0.12)
        for reflection in _REFLECTIONS:
            sketch.draw_panel(
                reflection * (_make_rectangle(0.045, top, top + depth) + np.array([0.125, 0])),
                corner_radius=0,
            )
    if length > 0.75 and random_fraction() < 0.5:
        sketch.draw_panel(_make_rectangle(0.19, 0.39, 0.43), corner_radius=0)
        for end in uniform(-0.08, 0.08, 2):
            sketch.draw_panel([(-0.015, 0.4), (0.015, 0.4), (end + 0.02, 0.7), (end - 0.02, 0.7)])
    sketch.add_folds(uniform(0.01, 0.06))


def _draw_bodice(sketch: Sketch, length: float, hem: float, sleeve_length: float) -> None:
    uniform = sketch.rng.uniform
    neck, depth = uniform(0.06, 0.11), uniform(0.02, 0.14 if sleeve_length else 0.18)
    shoulder = uniform(0.18, 0.22) if sleeve_length else neck + uniform(0.012, 0.08)
    chest, drop = uniform(0.16, 0.2), (shoulder - neck) * 0.4
    waist = chest * uniform(0.78, 1.05) if length > 0.7 else (chest + hem) / 2 * uniform(0.9, 1)
    side = [(chest, 0.22), (waist, min(0.38, length - 0.05))]
    if not sleeve_length:
        side.insert(0, (min(shoulder, chest - 0.02), 0.15))
    if length > 0.7:
        side.append((min(hem, waist + uniform(0.03, 0.08)), 0.56))
    if sleeve_length:
        cuff, girth = shoulder + uniform(0.04, 0.12), uniform(0.06, 0.1)
        arm = [(shoulder - 0.03, drop), (shoulder + 0.03, drop + 0.03), (cuff, sleeve_length * 0.7)]
        arm += [
            (cuff + 0.01, sleeve_length),
            (cuff - girth, sleeve_length + 0.02),
            (chest - 0.03, 0.18),
        ]
        for reflection in _REFLECTIONS:
            sketch.draw_panel(reflection * arm, corner_radius=0.03)
    if sleeve_length or sketch.rng.random() < 0.5:  # The back of the neck shows.
        sketch.draw_interior(_make_rectangle(neck + 0.01, uniform(0.005, 0.6 * depth), 0.2))
    neckline = [(0, depth), (neck * uniform(0.5, 0.9), depth * 0.7), (neck, 0), (shoulder, drop)]
    sketch.draw_panel(
        mirror_polygon([*neckline, *side, (hem, length), (0, length + uniform(0, 0.025))])
    )


def _draw_hood_and_pouch(sketch: Sketch, length: float) -> None:
    peak = -sketch.rng.uniform(0.05, 0.15)
    sketch.draw_panel(mirror_polygon([(0.07, peak), (0.13, 0.02), (0, 0.12)]), corner_radius=0.06)
    sketch.draw_interior(mirror_polygon([(0.05, peak + 0.03), (0.08, peak / 3), (0, 0.08)]))
    end, colour = sketch.rng.uniform(0.16, 0.28), _sample_trim_colour(sketch)
    for reflection in _REFLECTIONS if sketch.rng.random() < 0.7 else ():
        cord = _make_rectangle(0.003, 0.07, end) + np.array([0.04, 0])
        sketch.draw_panel(reflection * cord, corner_radius=0, colour=colour)
    sketch.draw_panel(_make_rectangle(0.17, length - 0.04, length + 0.02), corner_radius=0)
    sketch.draw_panel(
        mirror_polygon([(0.08, length - 0.22), (0.13, length - 0.07)]), corner_radius=0
    )


def _draw_collar(sketch: Sketch, depth: float) -> None:
    collar_width = sketch.rng.uniform(0.09, 0.11 + depth / 6)
    for reflection in _REFLECTIONS:
        sketch.draw_panel(
            reflection * [(0.06, -0.02), (collar_width, min(0.1, depth)), (0, depth)],
            corner_radius=0,
        )


def _draw_buttons(sketch: Sketch, x: float, top: float, bottom: float, size: float) -> None:
    colour = _sample_trim_colour(sketch)
    for y in np.arange(top, bottom - 0.03, sketch.rng.uniform(7, 12) * size):
        button = _make_rectangle(size, y - size, y + size) + np.array([x, 0])
        sketch.draw_panel(button, colour=colour)


def _draw_trousers(sketch: Sketch, length: float) -> None:
    uniform = sketch.rng.uniform
    waist, crotch = uniform(0.14, 0.18), min(uniform(0.26, 0.36), length - 0.04)
    hip = waist + uniform(0.02, 0.05)
    outer, inner = hip + uniform(-0.04, 0.06) * min(1, length + 0.3), uniform(-0.005, 0.045)
    outer = max(outer, hip) if length < 0.7 else outer
    knee = min(hip, outer) * uniform(0.85, 1) if sketch.rng.random() < 0.3 else (hip + outer) / 2
    leg = [(0, 0.01), (waist, 0), (hip, 0.2), (knee if length > 0.7 else hip, (length + 0.2) / 2)]
    leg += [(outer, length), (inner, length + 0.01), (0, crotch)]
    has_creases, has_pockets = sketch.rng.random(2) < 0.5
    for reflection in _REFLECTIONS:
        sketch.draw_panel(reflection * leg, corner_radius=0.008)
    sketch.draw_panel(_make_rectangle(0.012, 0.02, crotch * 0.7))
    for reflection in _REFLECTIONS:
        if has_creases:
            sketch.draw_seam(
                reflection * [(waist / 2, 0.04), ((inner + outer) / 2, uniform(0.2, length))]
            )
        if has_pockets:
            sketch.draw_seam(reflection * [(waist - 0.04, 0.04), (hip, 0.15)])
    sketch.draw_panel(_make_rectangle(waist + 0.005, 0, uniform(0.025, 0.05)), corner_radius=0)
    sketch.add_folds(uniform(0.01, 0.08))


def _draw_skirt(sketch: Sketch) -> None:
    uniform = sketch.rng.uniform
    waist, length = uniform(0.14, 0.18), uniform(0.32, 1)
    hip = waist + uniform(0.03, 0.06)
    hem = hip + uniform(-0.02, 0.14)
    half = [(0, 0.012), (waist, 0), (hip, 0.19), (hem, length), (0, length + uniform(0, 0.04))]
    sketch.draw_panel(mirror_polygon(half), corner_radius=0.015)
    for position in np.linspace(-1, 1, sketch.rng.choice([0, 0, 0, 7, 20])):
        sketch.draw_seam([(position * waist, 0.03), (position * hem, length)])
    if sketch.rng.random() < 0.7:
        sketch.draw_panel(_make_rectangle(waist + 0.005, 0, uniform(0.02, 0.05)), corner_radius=0)
    sketch.add_folds(uniform(0.02, 0.12))


def _draw_bag(sketch: Sketch) -> None:
    uniform, random_fraction = sketch.rng.uniform, sketch.rng.random
    top, base = 0.7, uniform(0.3, 0.45)
    opening, bottom = base * uniform(0.8, 1.08), top + base * uniform(0.85, 1.6)
    if random_fraction() < 0.55:
        grip, rise = opening * uniform(0.35, 0.95), top - uniform(0.15, 0.68)
        handle = [(grip, top + 0.2), (grip, top), (grip * uniform(0.3, 0.9), rise)]
        sketch.draw_strap(mirror_polygon(handle), int(uniform(2, 10)))
    sag = uniform(0, 0.15) if random_fraction() < 0.25 else 0
    half = [(opening / 3, top + sag), (opening, top), (base, bottom)]
    sketch.draw_panel(
        mirror_polygon(half), corner_radius=uniform(0.01, 0.06) if random_fraction() < 0.65 else 0.2
    )
    edge = top + (bottom - top) * uniform(0.35, 0.8)
    if not sag and random_fraction() < 0.6:
        flap = [(opening, top), (opening, edge - uniform(0, 0.1)), (0.05, edge)]
        sketch.draw_panel(mirror_polygon(flap), corner_radius=uniform(0.01, 0.08))
        clasp = _make_rectangle(
            uniform(0.02, 0.08), edge - uniform(0.03, 0.08), edge + uniform(0, 0.04)
        )
        sketch.draw_panel(clasp, colour=_sample_trim_colour(sketch))
    elif random_fraction() < 0.6:
        sketch.draw_seam(mirror_polygon([(opening, top + sag + uniform(0.03, 0.15))]))
    sketch.add_folds(uniform(0, 0.03))


def _draw_sunglasses(sketch: Sketch) -> None:
    uniform = sketch.rng.uniform
    half_width, half_height, rim = 0.24, uniform(0.12, 0.23), uniform(0.012, 0.07)
    lift, taper, corner_radius = uniform(-0.02, 0.06), uniform(0.65, 1), uniform(0.05, 0.2)
    centre = np.array([half_width + uniform(0.025, 0.06), 0.5])
    shape = np.array([(-1, -1), (1, -1 - lift / half_height), (taper, 1), (-taper, 1)])
    glass = uniform(10, 150) * uniform(0.7, 1.2, 3)
    sketch.draw_panel(
        _make_rectangle(0.12, 0.5 - half_height * 0.6, 0.5 - half_height * 0.6 + rim * 1.3),
        corner_radius=0,
    )
    hinge = _make_rectangle(
        0.06, -half_height * 0.7 - lift, -half_height * 0.7 - lift + rim * 1.4
    ) + np.array([half_width, 0])
    for reflection in _REFLECTIONS:
        sketch.draw_panel(reflection * (centre + hinge))
        sketch.draw_panel(
            reflection * (centre + shape * (half_width, half_height)), corner_radius=corner_radius
        )
        sketch.draw_panel(
            reflection * (centre + shape * (half_width - rim, half_height - rim)),
            corner_radius=corner_radius,
            colour=glass,
        )
    sketch.add_folds(uniform(0, 0.08))


def _draw_shoe(sketch: Sketch) -> None:
    """Draw a side view, with the toe to the right."""
    uniform, random_fraction = sketch.rng.uniform, sketch.rng.random
    ground, heel, toe = 1.35, uniform(0.03, 0.3), uniform(0.3, 0.45)
    seat, stem = ground - heel, uniform(0.015, 0.09)
    sole = [(toe, ground - uniform(0.02, 0.07)), (toe, ground), (0.08, ground)]
    sole += [(-0.12, seat + heel * 0.15), (-0.3, seat), (-0.33, seat - 0.1)]
    post = [(-0.31, seat - 0.03), (-0.14, seat), (-0.27 + stem * 1.5, ground), (-0.29, ground)]
    sketch.draw_panel(
        post,
        corner_radius=0,
        colour=_sample_trim_colour(sketch) if random_fraction() < 0.3 else None,
    )
    if random_fraction() < 0.45:
        rim, calf = seat - uniform(0.35, 1), uniform(0, 0.06)
        upper = [(-0.27, seat - 0.25), (-0.3 - calf, rim), (calf - 0.02, rim), (-0.04, seat - 0.2)]
        upper.append((0.14, ground - 0.14))
    elif random_fraction() < 0.5:
        upper = [(-0.29, seat - 0.19), (-0.1, seat - 0.08), (0.1, ground - uniform(0.1, 0.2))]
    else:
        upper = [(-0.29, seat - 0.03), (-0.1, seat), (0.1, ground - 0.035), (toe, ground - 0.03)]
        width = int(uniform(3, 10))
        sketch.draw_strap(
            [(0.1, ground - 0.02), (0.16, ground - 0.16), (0.28, ground - 0.02)], width
        )
        sketch.draw_strap([(-0.3, seat), (-0.29, seat - 0.3), (-0.05, seat - 0.25)], width)
    sketch.draw_panel(sole + upper, corner_radius=0.04)
    sketch.add_folds(uniform(0, 0.1))


def _make_rectangle(half_width: float, top: float, bottom: float) -> np.ndarray:
    return mirror_polygon([(half_width, top), (half_width, bottom)])


def _sample_trim_colour(sketch: Sketch) -> tuple[int, int, int]:
    return _TRIM_COLOURS[sketch.rng.integers(len(_TRIM_COLOURS))]


_RENDERERS: dict[str, Callable[[Sketch], None]] = {
    "top": _draw_top,
    "outerwear": _draw_outerwear,
    "dress": _draw_dress,
    "trousers": lambda sketch: _draw_trousers(sketch, sketch.rng.uniform(0.78, 1.1)),
    "shorts": lambda sketch: _draw_trousers(sketch, sketch.rng.uniform(0.3, 0.5)),
    "skirt": _draw_skirt,
    "shoes": _draw_shoe,
    "bag": _draw_bag,
    "sunglasses": _draw_sunglasses,
}
SYNTHETIC_CLASS_IDS = [CATEGORIES.index(name) for name in _RENDERERS]
