"""Trousers and shorts, which differ only below the hip."""

from trendloom.demo.drawing.canvas import Canvas
from trendloom.demo.drawing.shapes import parse_pairs, parse_paths, parse_symmetric
from trendloom.demo.drawing.tops import BRASS, HORN


def _draw_seat(canvas: Canvas) -> None:
    """Draw the waistband, fly and pockets."""
    canvas.add_folds("M3,22 L2,29", "M18,17 L17,30", 3, width=1.1, depth=0.8)
    is_denim = canvas.fabric.is_denim
    pocket = "M10.6,5 Q11,12.4 20.4,12.6" if is_denim else "M15,5 L21,18"
    canvas.shade_lines(parse_pairs(pocket), 0.16, width=0.3)
    canvas.add_seams(
        [*parse_pairs(pocket), *parse_paths("M0,5 L0,28", "M4,5.6 L4,17 Q4,20.6 0.4,21.4")]
    )
    canvas.add_pieces(parse_symmetric("M0,-0.6 Q9,-0.6 18.4,-0.2 L18.4,3 0,3"), brightness=0.62)
    canvas.add_pieces(
        parse_symmetric("M0,2 Q10,2 18.6,-0.2 L19.2,3.8 Q10,6 0,6"), shadow_depth=0.26
    )
    canvas.add_seams(parse_symmetric("M18.8,2.6 Q10,4.8 0,4.8"))
    canvas.add_pieces(
        parse_pairs("M8.6,1.2 L9.9,1 10.1,6.4 8.8,6.6", "M16,0.2 L17.1,0 17.6,5.2 16.5,5.4"),
        shadow_depth=0.3,
    )
    canvas.add_buttons("M0.8,4 L0.8,4.1", 1, BRASS if is_denim else HORN, radius=0.85)


def _draw_legs(canvas: Canvas, *, outer: float, inner: float, hem: float) -> None:
    """Draw legs whose hems run from x = `inner` to x = `outer`, at y = `hem`."""
    knee, outer_knee, inner_knee = (28 + hem) / 2, (23.5 + outer) / 2, inner * 0.7
    outside = f"C22,11 23.2,19 23.4,28 Q{outer_knee},{knee} {outer},{hem - 0.8}"
    inside = f"L{inner},{hem} Q{inner_knee},{knee} 0.6,29 L0,28"
    canvas.add_pieces(parse_symmetric(f"M0,3 L19,3 {outside} {inside}"))
    middle = (outer + inner) / 2
    canvas.fade_denim(parse_pairs(f"M8,14 L17,14 {middle + 3},{knee + 8} {middle - 3},{knee + 8}"))
    canvas.add_folds("M7,30 L18,24", f"M{inner + 4},{hem + 4} L{outer - 4},{hem}", 2, width=2.6)
    if hem > 60:
        creases = f"M{inner_knee},56 L{inner},{hem - 9}", f"M{outer_knee - 3},61 L{outer},{hem - 4}"
        canvas.add_folds(*creases, 4, width=1.4, depth=0.5)
    side = f"M21.6,14 Q22.6,20 22.6,28 Q{outer_knee - 0.8},{knee} {outer - 0.8},{hem - 1}"
    canvas.add_seams(parse_pairs(f"M{inner},{hem - 2.6} L{outer},{hem - 3.4}", side))
    _draw_seat(canvas)


def draw_straight_trousers(canvas: Canvas) -> None:
    _draw_legs(canvas, outer=22.6, inner=5.6, hem=104)


def draw_skinny_trousers(canvas: Canvas) -> None:
    _draw_legs(canvas, outer=18.6, inner=7.4, hem=102)


def draw_wide_trousers(canvas: Canvas) -> None:
    _draw_legs(canvas, outer=29.6, inner=2.6, hem=104)


def draw_shorts(canvas: Canvas) -> None:
    _draw_legs(canvas, outer=26.6, inner=3.4, hem=47)
