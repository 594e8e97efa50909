import numpy as np

from detect.postprocessing import drop_duplicate_boxes, rank_detections, refine_category
from warehouse.records import Detection
from warehouse.taxonomy import GARMENT_KINDS


def make_outfit(left):
    heights = {"hat": (0.02, 0.1), "top": (0.2, 0.5), "trousers": (0.48, 0.9), "shoes": (0.9, 0.97)}
    return [Detection(name, 0.9, (left, y1, left + 0.2, y2)) for name, (y1, y2) in heights.items()]


def test_adjacent_people_get_separate_wearer_ids():
    unworn_bag = Detection("bag", 0.9, (0.93, 0.8, 0.99, 0.9))
    wearers = {
        (detection.box[0], detection.wearer)
        for detection in rank_detections([*make_outfit(0), *make_outfit(0.18), unworn_bag])
    }
    assert wearers == {(0.18, 1), (0, 2), (0.93, None)}


def test_truncated_garment_ranks_below_a_complete_one():
    top = Detection("top", 0.8, (0.25, 0.15, 0.75, 0.55))
    jeans = Detection("trousers", 0.95, (0.25, 0.53, 0.75, 1))
    assert [detection.category for detection in rank_detections([jeans, top])] == [
        "top",
        "trousers",
    ]


def test_duplicate_box_keeps_the_most_confident_category():
    box = (0.2, 0.2, 0.8, 0.8)
    [kept] = drop_duplicate_boxes([Detection("dress", 0.4, box), Detection("top", 0.6, box)])
    assert kept.category == "top"


def test_encoder_overrides_only_an_uncertain_category():
    kind_probabilities = np.array(
        [{("outerwear", "jacket"): 0.8, ("top", None): 0.2}.get(kind, 0) for kind in GARMENT_KINDS]
    )
    for top, outerwear, expected in ((0.5, 0.3, "outerwear"), (0.95, 0.01, "top")):
        detection = Detection(
            "top", top, (0, 0, 1, 1), category_probabilities=(top, outerwear, *[0.0] * 8)
        )
        assert refine_category(detection, kind_probabilities).category == expected
