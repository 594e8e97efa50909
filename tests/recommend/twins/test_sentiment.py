import re
import subprocess
import sys

import pytest
from huggingface_hub import try_to_load_from_cache

from recommend.twins.sentiment import (
    DEFAULT_SENTIMENT_MODEL,
    compute_expected_stars,
    map_labels_to_stars,
    predict_review_stars,
)
from warehouse.errors import TrendloomError


@pytest.mark.parametrize(
    ("logits", "stars"),
    [
        ({"POSITIVE": 4.5, "NEGATIVE": -4.2}, 5),
        ({"POSITIVE": 1.5, "NEGATIVE": -1.5}, 4),
        ({"NEGATIVE": 0.1, "POSITIVE": 0}, 3),
        ({"positive": -4, "neutral": -4, "negative": 8}, 1),
        ({"1 star": 0, "2 stars": 6, "3 stars": 0, "4 stars": 0, "5 stars": 0}, 2),
        ({"Very Positive": 0, "Positive": 6, "Neutral": 0, "Negative": 0, "Very Negative": 0}, 4),
    ],
)
def test_labels_of_any_sentiment_model_map_to_stars(logits, stars):
    assert compute_expected_stars(logits, map_labels_to_stars(list(logits))) == stars


def test_non_sentiment_labels_are_rejected():
    with pytest.raises(TrendloomError, match="not those of a sentiment model"):
        map_labels_to_stars(["LABEL_0", "LABEL_1"])


@pytest.mark.slow
def test_missing_extra_gives_the_install_command():
    code = (
        "import sys; sys.modules['transformers'] = None\n"
        "from recommend.twins.sentiment import predict_review_stars\n"
        "list(predict_review_stars(['Lovely.']))"
    )
    result = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert re.search(r"TrendloomError: .*\[sentiment\]", result.stderr)


@pytest.mark.slow
@pytest.mark.skipif(
    not try_to_load_from_cache(DEFAULT_SENTIMENT_MODEL, "config.json"),
    reason="the sentiment model, of 640 MB, is not downloaded",
)
def test_the_default_model_reads_lukewarm_and_foreign_reviews():
    expected = {
        "It's okay": 3,
        "Awful, fell apart after one wash.": 1,
        "Geht so, nichts Besonderes.": 3,
        "Robe magnifique !": 5,
    }
    assert list(predict_review_stars(list(expected))) == list(expected.values())
