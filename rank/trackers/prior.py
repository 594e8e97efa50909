"""The log-odds that each product is a member, from a tracker's words and photos alone.

Each condition is scored against its alternatives, never against other products, so a tracker can
be empty. The constants for photos were chosen on the tuning half of `benchmarks/trackers.py`.
"""

from collections.abc import Sequence

import numpy as np
from scipy.special import expit, logit

from encode.colours import classify_hex
from encode.titles.languages import ENGLISH, load_languages
from rank.trackers.conditions import FREE_WORDS, Condition, ParsedWords, TrackerQuery
from rank.trackers.examples import ExampleGarment
from rank.trackers.index import TrackerIndex
from warehouse.taxonomy import COLOUR_FAMILIES

_STATED, _UNSTATED, _CONTRADICTED = 5, -5.5, -8
"""The log-odds of a condition that a product's labels confirm, omit or contradict."""
_CLASSIFIER_WEIGHT = 0.7
_SHADE_WEIGHT, _PALETTE_WEIGHT, _COLOUR_BIAS = 0.4, 1, 1.5
_MIN_PHOTO_CONTRAST = 4
"""In logits: by how much a caption must suit a photo better with a condition's words."""
_TITLE_SCALE, _MIN_TITLE_CONTRAST = 60, 0.15
_CAPTION_WEIGHT, _CAPTION_BIAS = 0.7, 0.3
_MATCHING_CAPTION_LOGIT = 16
"""The typical score of a caption for a photo that it describes."""
_ADJUSTMENT_RANGE = (-4.5, 3)
"""Too narrow for resemblance alone to overrule `_STATED` or `_UNSTATED`."""
_STYLE_SCALE = 25
_MIN_STYLE_SIMILARITY, _MIN_SHIPPED_SIMILARITY = 0.85, 0.78


def compute_prior_logits(
    index: TrackerIndex, query: TrackerQuery, examples: Sequence[ExampleGarment]
) -> np.ndarray:
    """Return the log-odds of membership, shape (product_count,)."""
    logits = np.max([_score_words(index, words, examples) for words in query.alternatives], axis=0)
    return np.min([logits, *(-_score_words(index, each, ()) for each in query.exclusions)], axis=0)


def _score_words(
    index: TrackerIndex, words: ParsedWords, examples: Sequence[ExampleGarment]
) -> np.ndarray:
    """With words, the examples only order the products that meet their conditions."""
    if not words.conditions:
        return _score_examples(index, examples)
    logits = np.min([_score_condition(index, words, each) for each in words.conditions], axis=0)
    semantic, adjustments = index.semantic, np.zeros(len(index))
    if index.model:
        [caption] = index.model.embed_prompts([f"a photo of {words.english}."])
        scores = semantic.photos @ caption * index.model.manifest.logit_scale
        adjustments += _CAPTION_WEIGHT * _subtract_member_mean(
            scores, logits, semantic.has_photo, _MATCHING_CAPTION_LOGIT
        )
        scores = semantic.titles @ index.model.embed_prompts([words.english])[0] * _TITLE_SCALE / 2
        mask = semantic.has_title & ~semantic.has_photo
        adjustments += _subtract_member_mean(scores, logits, mask)
    if examples:
        scores = _score_examples(index, examples) / 2
        adjustments += _subtract_member_mean(scores, logits, index.products.embeddings.any(1))
    return logits + np.clip(adjustments + _CAPTION_BIAS, *_ADJUSTMENT_RANGE)


def _subtract_member_mean(
    scores: np.ndarray, logits: np.ndarray, mask: np.ndarray, prior_score: float | None = None
) -> np.ndarray:
    """Return `scores` relative to those of the likely members, and 0 outside `mask`.

    The mean includes one imaginary member with `prior_score`, by default the highest score.
    Otherwise, where no product is a likely member, the least unlikely would be raised into one.
    """
    if not mask.any():
        return np.zeros(len(scores))
    values = np.append(scores[mask], prior_score or scores[mask].max())
    weights = np.append(expit(logits[mask]) ** 2, 1)
    return mask * (scores - np.average(values, weights=weights))


def _score_examples(index: TrackerIndex, examples: Sequence[ExampleGarment]) -> np.ndarray:
    """Score the resemblance to the nearest example of a product's own category."""
    threshold = _MIN_STYLE_SIMILARITY if index.model else _MIN_SHIPPED_SIMILARITY
    logits = np.full(len(index), float(_CONTRADICTED))
    embeddings = index.products.embeddings
    for example in examples:
        scores = _STYLE_SCALE * (embeddings @ example.embedding - threshold)
        scores = np.where(embeddings.any(1), scores, _UNSTATED)
        mask = index.products.match_column("category", example.category)
        np.maximum(logits, scores, out=logits, where=mask)
    return logits


def _score_condition(index: TrackerIndex, words: ParsedWords, condition: Condition) -> np.ndarray:
    attribute, value, _ = condition
    if attribute == "category":
        return np.where(index.products.match_column(attribute, value), _STATED, _CONTRADICTED)
    if attribute == "department":
        return _score_department(index, value)
    if attribute == FREE_WORDS:
        is_stated = index.match_words(value) | index.match_words(words.text)
        return np.where(is_stated, _STATED, _contrast_captions(index, words, condition))
    values = _list_colours(value) if attribute == "colour" else [value]
    has_value = index.match_attribute(attribute, *values)
    logits = np.where(has_value, _STATED, _UNSTATED)
    if index.semantic.has_photo.any():
        photo_logits = _score_photos(index, words, condition, has_value)
        logits = np.where(index.semantic.has_photo, photo_logits, logits)
    # A title outweighs a photo.
    if attribute == "colour" or not index.vocabulary[attribute].is_multiple:
        logits[index.match_attribute(attribute, is_from_title=True)] = _CONTRADICTED
    logits[index.match_attribute(attribute, *values, is_from_title=True)] = _STATED
    if attribute == "fabric":
        logits[_match_blends(index, value)] = _STATED
    return logits


def _match_blends(index: TrackerIndex, fabric: str) -> np.ndarray:
    """Return a mask of the titles that name `fabric` beside the one stored: "silk cashmere"."""
    subtypes = load_languages()[ENGLISH].subtypes
    names = [fabric, *(name for name, parent in subtypes.items() if parent == fabric)]
    is_named = np.any([index.match_words(name) for name in names], axis=0)
    is_imitation = index.match_attribute("fabric", f"faux {fabric}")
    return is_named & index.match_attribute("fabric", is_from_title=True) & ~is_imitation


def _score_department(index: TrackerIndex, department: str) -> np.ndarray:
    """Unisex products count for women and for men. If no product has a department, all count."""
    departments = ["women", "men"] if department == "unisex" else [department]
    departments += ["unisex"] * (department != "kids")
    is_unknown = index.products.items["department"].null_count == len(index)
    is_match = index.products.match_column("department", *departments) | is_unknown
    return np.where(is_match, _STATED, _CONTRADICTED)


def _score_photos(
    index: TrackerIndex, words: ParsedWords, condition: Condition, has_value: np.ndarray
) -> np.ndarray:
    attribute, value, _ = condition
    if attribute == "colour":
        shades, colours = index.vocabulary["shade"].values, _list_colours(value)
        probabilities = np.zeros(len(index))
        for shade, shade_probabilities in index.get_photo_probabilities("shade").items():
            if (code := shades[shade].hex) and classify_hex(code) in colours:
                probabilities += shade_probabilities
        palette_logits = np.where(has_value, _PALETTE_WEIGHT, -_PALETTE_WEIGHT)
        return _SHADE_WEIGHT * _to_logits(probabilities) + palette_logits + _COLOUR_BIAS
    if value in index.get_photo_probabilities(attribute):
        return _CLASSIFIER_WEIGHT * _to_logits(index.get_photo_probabilities(attribute)[value])
    return _contrast_captions(index, words, condition)


def _contrast_captions(index: TrackerIndex, words: ParsedWords, condition: Condition) -> np.ndarray:
    """Score how much better `words` suit a product's photo or title than the remainder does."""
    logits = np.full(len(index), float(_UNSTATED))
    if not (model := index.model):
        return logits
    semantic = index.semantic
    noun = "" if words.conditions[0].attribute == "category" else " clothing"
    phrases = [f"{phrase}{noun}".strip() for phrase in (words.english, condition.remainder)]
    caption, base_caption = model.embed_prompts([f"a photo of {phrase}." for phrase in phrases])
    contrasts = semantic.photos @ (caption - base_caption) * model.manifest.logit_scale
    title, base_title = model.embed_prompts(phrases)
    title_logits = _TITLE_SCALE * (semantic.titles @ (title - base_title) - _MIN_TITLE_CONTRAST)
    logits = np.where(semantic.has_title, title_logits, logits)
    return np.where(semantic.has_photo, contrasts - _MIN_PHOTO_CONTRAST, logits)


def _list_colours(colour: str) -> list[str]:
    """Return `colour` and its darker names: "blue" includes navy, but "brown" is not beige."""
    family = [name for name, parent in COLOUR_FAMILIES.items() if parent == colour]
    return [colour, *(name for name in family if name != "beige")]


def _to_logits(probabilities: np.ndarray) -> np.ndarray:
    return logit(probabilities.astype(float).clip(1e-4, 1 - 1e-4))
