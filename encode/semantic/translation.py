"""Translate a query word into the English words that products are described by."""

from functools import cache, lru_cache

import numpy as np

from encode.semantic.lexical import split_words
from encode.semantic.model import SemanticModel
from encode.semantic.vocabulary import load_vocabulary
from warehouse.taxonomy import COLOUR_FAMILIES, DEPARTMENTS, VERTICALS

_MIN_MARGIN = 0.085
"""Over the mean cosine to all target words. Brands and random letters stay below it."""
_TIE_TOLERANCE = 0.012


@lru_cache(maxsize=4096)
def translate_word(model: SemanticModel, word: str) -> tuple[str, ...]:
    """Return the colours, garments, patterns or fabrics that `word` means, the nearest first."""
    return translate_embedding(model, model.embed_text(word))


def translate_embedding(model: SemanticModel, embedding: np.ndarray) -> tuple[str, ...]:
    """Return `translate_word` of the word that has `embedding`."""
    targets = _list_target_words()
    cosines = model.embed_prompts(targets) @ embedding
    if cosines.max() - cosines.mean() < _MIN_MARGIN:
        return ()
    nearest = np.argsort(-cosines)[: (cosines > cosines.max() - _TIE_TOLERANCE).sum()]
    return tuple(targets[index] for index in nearest)


@cache
def _list_target_words() -> list[str]:
    vocabulary = load_vocabulary()
    values = [
        name
        for attribute in ("kind", "pattern", "fabric")
        for name, value in vocabulary[attribute].values.items()
        if not value.is_generic
    ]
    # The index joins at most two words into one term.
    words = dict.fromkeys([*COLOUR_FAMILIES, *VERTICALS, *DEPARTMENTS, *values])
    return [word for word in words if len(split_words(word)) <= 2]
