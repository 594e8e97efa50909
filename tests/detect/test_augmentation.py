import numpy as np
import pytest

from detect.augmentation.garment_edits import stretch_garment
from detect.augmentation.geometric import (
    HEIGHT,
    WIDTH,
    flip_view,
    get_full_box,
    overlay_views,
    tile_views,
    warp_example,
)
from detect.augmentation.sketch import CANVAS_SIZE
from detect.augmentation.synthetic_garments import SYNTHETIC_CLASS_IDS, synthesize_garment
from detect.augmentation.view_sampler import ViewSampler
from detect.datasets.examples import Example, build_masked_example

TOP = 0


def make_red_example(box, shape=(HEIGHT, WIDTH)):
    x1, y1, x2, y2 = box
    pixels = np.full((*shape, 3), 255, np.uint8)
    pixels[y1:y2, x1:x2] = (255, 0, 0)
    return build_masked_example(pixels, pixels[..., 1] == 0, TOP, "t-shirt")


def find_red_box(view):
    rows, columns = np.nonzero((view.pixels[..., 0] > 200) & (view.pixels[..., 1] < 100))
    return [columns.min(), rows.min(), columns.max() + 1, rows.max() + 1]


@pytest.mark.parametrize("seed", range(5))
def test_box_is_transformed_with_its_garment(seed):
    rng = np.random.default_rng(seed)
    example = stretch_garment(make_red_example((60, 40, 90, 60)), 50, 1.4)
    view = flip_view(warp_example(example, get_full_box(example), 0.9, rng, max_degrees=4))
    assert np.allclose(view.boxes[0], find_red_box(view), atol=2.5)


def test_boxes_shrink_to_their_visible_part():
    hidden, behind, front = (make_red_example((x, 50, x + 80, 150)) for x in (55, 10, 50))
    view = overlay_views([hidden, behind, front])
    assert view.boxes.tolist() == [[10, 50, 50, 150], [50, 50, 130, 150]]
    assert tile_views([(view, np.array([48, 0, 100, 120]))]).boxes.tolist() == [[50, 50, 100, 120]]


@pytest.mark.parametrize("class_id", SYNTHETIC_CLASS_IDS)
def test_synthetic_garment_fits_the_canvas(class_id):
    rng, texture = np.random.default_rng(0), np.full((CANVAS_SIZE, CANVAS_SIZE, 3), 90, np.uint8)
    for _ in range(10):
        x1, y1, x2, y2 = synthesize_garment(class_id, texture, rng).boxes[0]
        assert 0 < x1 < x2 - 30 < CANVAS_SIZE - 30 and 0 <= y1 < y2 - 15 <= CANVAS_SIZE - 15


@pytest.mark.parametrize("has_catalogue", [False, True])
def test_synthetic_garments_require_a_catalogue(has_catalogue):
    unworn = make_red_example((30, 30, 130, 150), (200, 160))
    worn = Example(unworn.pixels, unworn.boxes, unworn.classes, unworn.regions)
    background = Example(unworn.pixels, np.zeros((0, 4)), np.zeros(0, int))
    sampler, rng = (
        ViewSampler([worn, background] + [unworn] * has_catalogue),
        np.random.default_rng(0),
    )
    class_ids = set()
    for view in (sampler.sample_view(rng) for _ in range(150)):
        assert view.pixels.shape == (HEIGHT, WIDTH, 3) and len(view.boxes) == len(view.classes)
        assert (view.boxes >= 0).all() and (view.boxes <= [WIDTH, HEIGHT] * 2).all()
        assert (view.boxes[:, 2:] > view.boxes[:, :2]).all()
        class_ids.update(view.classes)
    assert (class_ids != {TOP}) == has_catalogue
