"""Dresses and skirts."""

from trendloom.demo.drawing.canvas import Canvas
from trendloom.demo.drawing.shapes import (
    connect_paths,
    mirror_lines,
    parse_pairs,
    parse_paths,
    parse_symmetric,
)
from trendloom.demo.drawing.tops import HORN, draw_back_neck


def _draw_full_skirt(canvas: Canvas, hem: float) -> None:
    outline = f"M0,36 L14.4,36 C21,48 28,{hem - 26} 33,{hem - 5} Q18,{hem + 1} 0,{hem}"
    canvas.add_pieces(parse_symmetric(outline))
    canvas.add_folds("M2,38 L13,38", f"M4,{hem + 12} L31,{hem + 6}", 4, width=3, depth=1.5)
    canvas.add_folds("M1,37 L13,37", "M2,58 L19,54", 6, width=1, depth=1)


def _draw_waistband(canvas: Canvas) -> None:
    canvas.add_folds("M4,36 L12,36", "M6,22 L15,22", 3, width=1.2, depth=0.9)
    canvas.add_pieces(
        parse_symmetric("M0,35.4 L14.6,35 14.9,38.4 0,39"), print_angle=90, shadow_depth=0.28
    )


def draw_wrap_dress(canvas: Canvas) -> None:
    canvas.add_pieces(
        parse_pairs("M16,2.6 C23,3 27,12 29.6,21 Q25,25.6 18.6,25 L15,18"), print_angle=25
    )
    canvas.add_folds("M19,6 L18,16", "M28,23 L21,26", 3, width=1.3, depth=1.2)
    draw_back_neck(canvas, "M0,2 Q5,2 8,0 L9,22 0,22")
    _draw_full_skirt(canvas, 108)
    canvas.add_pieces(
        parse_symmetric("M0,18 Q6,9 8,0 L17,3 C16,10 17,16 18.6,20 Q17,29 14.4,37 L0,37")
    )
    canvas.shade_lines(parse_paths("M0,18 Q-5,27 -12,35"), 0.35, width=0.25)
    _draw_waistband(canvas)
    ties = (
        "M-10,37 Q-15,48 -14,62 L-11,60 Q-12,48 -9,37",
        "M-10,37 Q-7,46 -6,57 L-3.6,55 Q-5,45 -9,36",
    )
    canvas.add_pieces(parse_paths(*ties), shadow_depth=0.36, print_angle=30)


def draw_sundress(canvas: Canvas) -> None:
    canvas.add_pieces(parse_pairs("M9.4,0 L12.4,0.3 Q12,9 13.6,17 L10,17 Q9,9 9.4,0"))
    canvas.add_pieces(parse_symmetric("M0,73 L29,69 35,90 Q18,97 0,96"))
    canvas.add_folds("M1,76 L28,72", "M2,101 L35,94", 8, width=1.5, depth=1.4)
    canvas.add_pieces(parse_symmetric("M0,36 L14.4,36 Q23,50 29.4,72 Q15,77.6 0,77"))
    canvas.add_folds("M1,37 L13,37", "M3,84 L28,79", 5, width=2, depth=1.3)
    canvas.add_pieces(
        parse_symmetric("M0,16.4 Q8,16.4 13.6,14 Q15,18 17.4,20 Q16.6,29 14.4,37 L0,37")
    )
    _draw_waistband(canvas)
    canvas.add_buttons("M0,19.5 L0,32", 4, HORN)


def draw_slip_dress(canvas: Canvas) -> None:
    canvas.add_pieces(parse_pairs("M10,0 L11,0 11.6,16 10.6,16"))
    canvas.add_pieces(parse_symmetric("M0,19.6 L11,18 11,26 0,26"), brightness=0.7)
    side = "C17,30 14.6,35 15,41 C16,50 20,56 20.4,66 Q21.4,90 25,110 Q13,114 0,113"
    canvas.add_pieces(parse_symmetric(f"M0,22.4 Q7,19.6 11,13 Q13.6,18.6 17,21.4 {side}"))
    canvas.add_seams(parse_pairs("M0,30 Q9,31.6 16.2,28"))
    canvas.add_folds("M3,52 L16,56", "M4,124 L22,120", 3, width=3, depth=1.7)
    canvas.add_folds("M15,36 L17,50", "M2,46 L4,64", 3, width=1.6, depth=1)


def _draw_skirt_waist(canvas: Canvas) -> None:
    canvas.add_pieces(parse_symmetric("M0,0 L16.4,-0.4 16.4,3 0,3"), brightness=0.66)
    canvas.add_pieces(
        parse_symmetric("M0,1.6 Q9,1.6 16.6,-0.2 L17.2,3.8 Q9,5.6 0,5.6"),
        shadow_depth=0.3,
        print_angle=45,
    )


def draw_pleated_skirt(canvas: Canvas) -> None:
    waist, hem = "M0,4 L17,3.4", "M0,78 Q17,78 32,72"
    canvas.add_pieces(parse_symmetric("M0,3 L17,3 Q25,34 32,72 Q17,78 0,78"))
    pleats = mirror_lines(connect_paths(waist, hem, int(canvas.rng.integers(11, 16)))[:-1])
    canvas.shade_lines([pleat + 0.4 for pleat in pleats], 0.13, width=0.8)
    canvas.shade_lines(pleats, 0.24)
    canvas.add_folds("M3,10 L14,10", "M6,88 L27,82", 3, width=3.4, depth=0.9)
    _draw_skirt_waist(canvas)


def draw_mini_skirt(canvas: Canvas) -> None:
    canvas.add_pieces(parse_symmetric("M0,3 L17,3 C21,12 23,28 25.4,42 Q13,45.4 0,45"))
    canvas.add_folds("M6,10 L16,10", "M8,50 L21,48", 2, width=2.8)
    canvas.add_seams([*parse_symmetric("M25,39.8 Q13,43 0,42.6"), *parse_pairs("M9,5 L10,15")])
    canvas.shade_lines(parse_paths("M1.6,5 L1.6,45"), 0.35, width=0.2)
    _draw_skirt_waist(canvas)
    canvas.add_buttons("M0,9 L0,38", 5, HORN, radius=0.8)
