"""Tops and outerwear. Each function draws its pieces in back-to-front order."""

from trendloom.demo.drawing.canvas import Canvas
from trendloom.demo.drawing.fabrics import mix_colours
from trendloom.demo.drawing.shapes import (
    connect_paths,
    make_circles,
    parse_pairs,
    parse_path,
    parse_paths,
    parse_symmetric,
)

PEARL, HORN, BRASS = (240, 236, 226), (72, 52, 40), (176, 146, 98)
_SUNSET_COLOURS = ((232, 116, 74), (240, 186, 84), (214, 92, 104), (108, 176, 170))


def draw_back_neck(canvas: Canvas, half_path: str = "M0,1.6 Q5,1.6 8.6,0 L9,12 0,14") -> None:
    """Draw the inside of the back panel, with its label."""
    canvas.add_pieces(parse_symmetric(half_path), brightness=0.8)
    x, y = parse_path(half_path)[0]
    canvas.paint_shapes(
        parse_symmetric(f"M{x},{y + 2.4} L1.7,{y + 2.4} 1.7,{y + 4} 0,{y + 4}"), PEARL
    )


def _draw_short_sleeves(canvas: Canvas) -> None:
    canvas.add_pieces(
        parse_pairs("M21,4.6 C26,6.5 31.4,16 36.5,25 Q31,29.5 24.5,31 L20,24"), print_angle=28
    )
    canvas.add_folds("M25,11 L24,24", "M33,25 L28,29", 2, width=1.6)
    canvas.add_seams(parse_pairs("M35.3,22.8 Q30,27.2 24,28.7"))


def _draw_long_sleeves(canvas: Canvas, *, is_ribbed: bool) -> None:
    canvas.add_pieces(parse_pairs("M27.6,60 L35,59.4 34.8,68.4 Q31.5,69.4 28.2,68.8"))
    if is_ribbed:
        canvas.add_ribbing("M28.4,62 L34.4,62", "M28.8,68.6 L34.3,68.4", 8)
    sleeve = (
        "M21,4.6 C26.6,6 29.4,15 32,28 C35,41 37,53 35.4,62 Q31,63.6 27,62.6 C25,52 24,40 20,26"
    )
    canvas.add_pieces(parse_pairs(sleeve), print_angle=9)
    canvas.add_folds("M24,27 L26,52", "M32,33 L35,59", 4, width=1.4)
    canvas.add_folds("M26,12 L29,50", "M28,34 L31,63", 2, width=1.8)


def _draw_body(canvas: Canvas, hem: str, *, neck: str = "M0,9 C5,9 8.4,5 8.6,0") -> None:
    canvas.add_pieces(
        parse_symmetric(f"{neck} Q15,2.6 22,5 C21,13 21.5,21 24,26 {hem}"), shadow_depth=0.24
    )
    canvas.add_folds("M22,22 L23,34", "M12,40 L16,56", 2, width=2.2)
    canvas.add_folds("M6,24 L18,40", "M4,64 L17,68", 2, width=3.8, depth=0.7)
    canvas.add_folds("M23,50 L22,60", "M10,57 L6,63", 2, width=1.3, depth=0.55)


def _draw_crew_neck(canvas: Canvas) -> None:
    canvas.add_pieces(
        parse_symmetric("M0,1.4 Q5,1.4 8.6,-0.3 L8.2,1.8 Q5,3.2 0,3.2"),
        colour=canvas.base_colour,
        brightness=0.92,
    )
    band = "M0,8 C4.6,8 7.4,4.6 7.8,-0.2 L10,0.4 C9.6,6.4 6,10.2 0,10.2"
    canvas.add_pieces(parse_symmetric(band), colour=canvas.base_colour, shadow_depth=0.14)
    canvas.add_ribbing("M0,8 C4.6,8 7.4,4.6 7.8,0", "M0,10.2 C6,10.2 9.6,6.4 10,0.6", 16)


def _draw_collar(canvas: Canvas) -> None:
    canvas.add_pieces(
        parse_symmetric("M0,-1.4 Q4,-1.4 7.2,-2 L8,2.4 Q4,2.2 0,2.6"),
        brightness=0.9,
        print_angle=90,
    )
    collar_leaf = "M7.2,-2 C7,3 4,6.6 0.2,8.8 Q3.6,10.6 6.8,14.6 C9.6,10 11,5 10.2,1.4 Q9,-1 7.2,-2"
    canvas.add_pieces(parse_pairs(collar_leaf), print_angle=50, shadow_depth=0.34, brightness=1.04)


def _draw_ribbed_hem(canvas: Canvas, top: float) -> None:
    canvas.add_pieces(
        parse_symmetric(f"M0,{top - 3} L21.8,{top - 3} 21.2,{top + 6} Q10,{top + 7} 0,{top + 7}"),
        colour=canvas.base_colour,
    )
    canvas.add_ribbing(f"M0.4,{top} L21,{top}", f"M0.4,{top + 7} L20.6,{top + 6}", 24)


def _draw_sunset(canvas: Canvas) -> None:
    """Draw a chest print: a sun behind mountains or over the sea."""
    rng = canvas.rng
    radius, (sun_index, land_index) = rng.uniform(8, 11), rng.permutation(len(_SUNSET_COLOURS))[:2]
    canvas.paint_shapes(make_circles(parse_path("M0,28"), radius), _SUNSET_COLOURS[sun_index])
    if rng.random() < 0.5:
        left, right = rng.uniform(23, 30, 2)
        peaks = parse_paths(f"M-13,38.6 L-5,{left:.1f} 0,33 5,{right:.1f} 13,38.6")
        canvas.paint_shapes(peaks, _SUNSET_COLOURS[land_index])
        canvas.paint_shapes(peaks, canvas.base_colour, width=0.5)
    else:
        canvas.paint_shapes(
            connect_paths("M-12,28 L-12,38", "M12,28 L12,38", 6), canvas.base_colour, width=0.7
        )
    canvas.paint_shapes(
        connect_paths("M-11,41.5 L-6,43.6", "M11,41.5 L6,43.6", 2), canvas.accent_colour, width=0.5
    )


def _draw_jersey_body(canvas: Canvas) -> None:
    draw_back_neck(canvas)
    _draw_body(canvas, "C23.4,40 23.6,56 24.6,69.4 Q12,71 0,70.8")
    canvas.add_seams(parse_symmetric("M24.2,67 Q12,68.6 0,68.4"))


def draw_t_shirt(canvas: Canvas) -> None:
    _draw_short_sleeves(canvas)
    _draw_jersey_body(canvas)
    _draw_crew_neck(canvas)
    if canvas.fabric.has_graphic:
        _draw_sunset(canvas)


def draw_long_sleeved_t_shirt(canvas: Canvas) -> None:
    _draw_long_sleeves(canvas, is_ribbed=False)
    _draw_jersey_body(canvas)
    _draw_crew_neck(canvas)


def draw_polo(canvas: Canvas) -> None:
    _draw_short_sleeves(canvas)
    canvas.paint_shapes(
        parse_pairs("M35.6,24.3 Q30.5,28.4 24.5,30"), canvas.accent_colour, width=0.35
    )
    _draw_jersey_body(canvas)
    canvas.add_pieces(parse_symmetric("M0,8.6 L1.7,8.6 1.7,24 0,24"))
    canvas.add_buttons("M0,11.5 L0,20.5", int(canvas.rng.integers(2, 4)), PEARL)
    _draw_collar(canvas)
    canvas.paint_shapes(
        parse_pairs("M6.7,13.4 C9,9.6 10.2,5 9.6,1.8"), canvas.accent_colour, width=0.25
    )


def draw_shirt(canvas: Canvas) -> None:
    _draw_long_sleeves(canvas, is_ribbed=False)
    draw_back_neck(canvas)
    _draw_body(canvas, "C23,40 23,54 24,66 C18,67 15,74 0,74")
    canvas.add_seams(parse_pairs("M9,4 L21.6,8"))
    if canvas.rng.random() < 0.7:
        canvas.add_pieces(parse_paths("M7,21 L17,21 17,31.5 12,33.5 7,31.5"), shadow_depth=0.16)
    canvas.add_pieces(parse_symmetric("M0,8.6 L1.7,8.6 1.7,74 0,74"))
    canvas.add_buttons("M0,11.5 L0,66", 7, PEARL)
    _draw_collar(canvas)


def _draw_bloused_body(canvas: Canvas) -> None:
    _draw_long_sleeves(canvas, is_ribbed=True)
    draw_back_neck(canvas)
    _draw_ribbed_hem(canvas, 61)
    _draw_body(canvas, "C24,38 25,54 22.2,61 Q11,62.4 0,62")
    canvas.add_folds("M4,62 L19,61", "M5,52 L21,50", 4, width=1.3, depth=0.7)


def draw_sweater(canvas: Canvas) -> None:
    _draw_bloused_body(canvas)
    _draw_crew_neck(canvas)


def draw_hoodie(canvas: Canvas) -> None:
    _draw_bloused_body(canvas)
    canvas.add_pieces(parse_symmetric("M0,40 L11,40 Q12,49 17,52 L16,60 0,60.6"), shadow_depth=0.16)
    canvas.add_seams(parse_pairs("M9.8,40.4 Q10.8,49.6 16.4,53"))
    canvas.add_pieces(parse_symmetric("M0,-12 C8,-12 13,-7 14,1 C14,8 6,12 0,13"), brightness=0.62)
    canvas.add_seams(parse_paths("M0,-11 L0,9"))
    rim = "M0,-12.4 C9,-12.6 14,-7 15,1 C15.4,8 7,13 -1,13.6 C2,8 8.6,4 8.8,-2 C8.6,-7 4,-9 0,-9"
    canvas.add_pieces(parse_pairs(rim), shadow_depth=0.3, brightness=1.04)
    for side in (-1, 1):
        end = f"{side * canvas.rng.uniform(3, 6):.1f},{canvas.rng.uniform(26, 32):.1f}"
        cord = parse_paths(f"M{side * 4},10 Q{side * 3},20 {end}")
        canvas.shade_lines([cord[0] + 0.4], 0.25, width=0.6)
        canvas.paint_shapes(cord, canvas.accent_colour, width=0.55)


def draw_bomber(canvas: Canvas) -> None:
    _draw_bloused_body(canvas)
    is_tipped, has_flaps, has_badge = canvas.rng.random(3) < 0.5
    pocket = "M9,44 L19,43.4 19,47.4 9,48" if has_flaps else "M13,40 L14.6,39.5 18.6,52.5 17,53"
    canvas.add_pieces(parse_pairs(pocket), shadow_depth=0.3)
    if has_badge:
        canvas.paint_shapes(
            make_circles(parse_path("M12,21"), 2.2), canvas.accent_colour, width=0.5
        )
    if is_tipped:
        tipping = parse_pairs("M0,65.4 Q10,65.4 21,64.4", "M28.4,66 L34.6,65.6")
        canvas.paint_shapes(tipping, canvas.accent_colour, width=0.6)
    canvas.shade_lines(parse_paths("M0,9 L0,68"), 0.4, width=1.5)
    canvas.paint_shapes(
        connect_paths("M-0.4,10 L-0.4,67.5", "M0.4,10 L0.4,67.5", 80), BRASS, width=0.2
    )
    collar = "M0,-1 Q5,-1 8,-2 Q11,0 11,3 C9,8 5,11 0.4,12 C2,8 7,5 7,1.4 Q4,2.4 0,2.4"
    canvas.add_pieces(
        parse_pairs(collar),
        colour=mix_colours(canvas.base_colour, (20, 20, 24), 0.4),
        shadow_depth=0.3,
    )
    canvas.paint_shapes(parse_paths("M0,13 L0.4,16"), BRASS, width=0.8)


def draw_jacket(canvas: Canvas) -> None:
    _draw_long_sleeves(canvas, is_ribbed=False)
    draw_back_neck(canvas)
    _draw_body(canvas, "C24,38 23.6,50 22.8,60 L0,61")
    canvas.fade_denim(parse_pairs("M5,12 L18,12 18,54 5,54", "M26,16 L29,16 33,54 29,54"))
    canvas.add_pieces(parse_symmetric("M0,58.4 L23,57.6 23,62.6 0,63.6"))
    canvas.add_seams(
        parse_pairs(
            "M2,17.6 L21.4,17", "M9.6,30 L8,58", "M14.6,30 L14.4,57.6", "M0,62.4 L22.6,61.6"
        )
    )
    canvas.add_pieces(parse_pairs("M6.6,20 L17.6,20 17.2,30 12.1,32.4 7,30"), shadow_depth=0.2)
    canvas.add_pieces(parse_pairs("M6.2,18.6 L18,18.4 18,22.6 12.1,25 6.2,22.8"), shadow_depth=0.34)
    canvas.add_buttons("M-12.1,22.6 L12.1,22.6", 2, BRASS, radius=0.8)
    canvas.add_pieces(parse_symmetric("M0,8.6 L2,8.6 2,63.6 0,63.6"), shadow_depth=0.28)
    canvas.add_seams(parse_pairs("M1.8,10 L1.8,62.6"))
    canvas.add_buttons("M0,14 L0,61", 6, BRASS, radius=0.85)
    _draw_collar(canvas)


def draw_coat(canvas: Canvas) -> None:
    _draw_long_sleeves(canvas, is_ribbed=False)
    draw_back_neck(canvas, "M0,1.6 Q5,1.6 8.6,0 L9,34 0,34")
    _draw_body(canvas, "C22,38 21,42 22,50 Q25,78 27,103 Q14,105.4 0,105", neck="M0,26 L8.6,0")
    canvas.add_folds("M5,50 L18,50", "M7,108 L23,106", 3, width=3.2, depth=0.8)
    canvas.shade_lines(parse_paths("M0,26 L8,38 8.6,105"), 0.4, width=0.3)
    canvas.add_pieces(parse_pairs("M12,58 L21,59.6 21,63.8 11.6,62.4"), shadow_depth=0.34)
    canvas.add_pieces(parse_symmetric("M0,-1.6 Q4,-1.6 7.4,-2.2 L8,2.4 0,2.6"), brightness=0.9)
    canvas.add_pieces(
        parse_pairs("M7.4,-2.2 Q11,0 15,9 L10.6,12 5.6,10.6 Q7.6,4 7.4,-2.2"), shadow_depth=0.34
    )
    canvas.add_pieces(
        parse_pairs("M5.6,10 L10.4,12.4 16,13.4 Q10,26 -1.6,35 L0,25"),
        shadow_depth=0.34,
        brightness=1.04,
    )
    for x in (-5.4, 5.4):
        canvas.add_buttons(f"M{x},38 L{x},62", 3, HORN, radius=1.1)
    if canvas.rng.random() < 0.6:
        canvas.add_pieces(parse_symmetric("M0,43 L21.8,42.4 22,46.6 0,47.4"), shadow_depth=0.3)
        canvas.paint_shapes(parse_symmetric("M0,42.4 L2.6,42.4 2.6,48 0,48"), HORN, width=0.6)
