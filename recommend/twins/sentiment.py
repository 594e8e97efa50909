"""Predicts the stars of text reviews with a pretrained sentiment model."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np
lazy import transformers

from warehouse.errors import TrendloomError

DEFAULT_SENTIMENT_MODEL = "nlptown/bert-base-multilingual-uncased-sentiment"

_MAX_TOKENS = 512
_TEMPERATURE = 3
"""For models of under five labels, which are overconfident and would predict only 1 or 5."""
_POLARITIES = ("neg", "neu", "pos")


def predict_review_stars(
    reviews: Sequence[str], model: str = DEFAULT_SENTIMENT_MODEL
) -> Iterator[int]:
    """Yield 1 to 5 for each review. `model` is a Hugging Face model id or a directory."""
    try:
        transformers.logging.disable_progress_bar()
    except ImportError as error:
        raise TrendloomError(
            "Reviews without stars need a sentiment model. "
            "In a checkout, run: .venv/bin/pip install '.[sentiment]'"
        ) from error
    try:
        classify = transformers.pipeline("text-classification", model, trust_remote_code=False)
    except (OSError, ValueError) as error:
        cause = str(error).splitlines()[0]
        raise TrendloomError(f"The sentiment model {model} cannot be loaded: {cause}") from error
    stars_by_label = map_labels_to_stars(list((classify.model.config.id2label or {}).values()))
    for review in reviews:
        scores = classify(
            review, top_k=None, function_to_apply="none", truncation=True, max_length=_MAX_TOKENS
        )
        yield compute_expected_stars(
            {score["label"]: score["score"] for score in scores}, stars_by_label
        )


def map_labels_to_stars(labels: Sequence[str]) -> dict[str, float]:
    """Space a model's labels, such as "negative" or "4 stars", evenly from 1 to 5."""
    ranks = {label: _rank_label(label.lower()) for label in labels}
    if len(labels) < 2 or None in ranks.values():
        raise TrendloomError(
            f"The labels {', '.join(labels[:5])} are not those of a sentiment model, "
            "which run from negative to positive or count stars."
        )
    ordered = sorted(labels, key=lambda label: ranks[label] or 0)
    return dict(zip(ordered, np.linspace(1, 5, len(labels)).tolist(), strict=True))


def compute_expected_stars(logits: Mapping[str, float], stars_by_label: Mapping[str, float]) -> int:
    """Return the labels' stars, averaged by softmax probability and rounded."""
    scores = np.array([logits[label] for label in stars_by_label]) / (
        _TEMPERATURE if len(stars_by_label) < 5 else 1
    )
    return round(np.average(list(stars_by_label.values()), weights=np.exp(scores - scores.max())))


def _rank_label(label: str) -> int | None:
    if label[:1].isdigit():
        return int(label.split()[0])
    polarity = label.removeprefix("very ")[:3]
    if polarity not in _POLARITIES:
        return None
    return (_POLARITIES.index(polarity) - 1) * (2 if label.startswith("very ") else 1)
