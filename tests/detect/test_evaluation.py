from detect.evaluation import compute_average_precisions
from warehouse.records import Detection


def test_average_precision_counts_a_duplicate_as_a_false_positive():
    first, second = (0, 0, 0.4, 0.4), (0.5, 0.5, 1, 1)
    truth = [[Detection("top", 1, first), Detection("top", 1, second), Detection("hat", 1, first)]]
    predictions = [
        [
            Detection("top", confidence, box)
            for confidence, box in ((0.9, first), (0.8, first), (0.7, second))
        ]
    ]
    scores = compute_average_precisions(predictions, truth)
    assert scores["hat"] == 0 and abs(scores["top"] - (51 + 50 * 2 / 3) / 101) < 1e-9
