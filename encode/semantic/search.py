"""Rank products for a text query, a photo or both."""

from collections.abc import Sequence
from functools import cache, cached_property, lru_cache
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from encode.semantic.lexical import (
    ALTERNATIVE_WEIGHT,
    DEPARTMENT_BY_WORD,
    GARMENT_BY_HOMOGRAPH,
    LexicalIndex,
    extract_terms,
    find_department,
    normalize_word,
    split_words,
)
from encode.semantic.vocabulary import load_vocabulary
from encode.title_parser import TitleParser
from encode.titles.english import NOT_WORN
from encode.titles.languages import ENGLISH
from warehouse.taxonomy import parse_garment_kind
lazy from encode.semantic.model import SemanticModel
lazy from encode.semantic.translation import translate_word

_MATCHING_LOGIT = 17
"""The logit at which SigLIP considers a caption to match a photo."""
_NULL_QUERIES = (
    "clothes",
    "fashion product",
    "unknown",
    "xzq",
    "jkhdf wrtp",
    "item 90817",
    "text",
    "name",
)
"""Any caption suits some photo, so a query counts only where it suits better than all of these."""
_MAX_NULL_SIMILARITY = 0.955
_MIN_CONTRAST = 1.5
"""In logits, for a product that has none of the query's words."""
_LEXICAL_WEIGHT = 0.25
_MIN_COVERAGE = 0.6
_MAX_SCORE_GAP = 0.2
"""A product that lacks some query word is a hit only this close to the best score."""
_OTHER_CATEGORY_FACTOR = 0.75
_MAX_TRANSLATED_WORDS = 4

PRODUCT_TEXT_SCHEMA = pa.schema(
    {
        "title": pa.string(),
        # Its SKU, brand, category, colour and attribute values.
        "keywords": pa.list_(pa.string()),
        # If NULL, it is read from the title.
        "department": pa.string(),
        "category": pa.string(),
    }
)


class SearchHit(NamedTuple):
    """A product's row in the index, and its score from 0 to 1."""

    row: int
    score: float


class SearchIndex:
    """An in-memory index. Build it once for each publication; threads may share it."""

    def __init__(
        self, model: SemanticModel | None, texts: pa.Table, embeddings: np.ndarray
    ) -> None:
        """Index products.

        Args:
            model: None to match a query's text against text only.
            texts: With the columns of `PRODUCT_TEXT_SCHEMA`.
            embeddings: Each product's image embedding, or zeros if it has none, shape
                (product_count, dimension). They must be those of `model`, if it is given.
        """
        self._model = model
        self._embeddings = embeddings.astype(np.float32, copy=False)
        self._has_photo = np.einsum("ij,ij->i", self._embeddings, self._embeddings) > 0
        self._lexical = LexicalIndex(texts["title"], texts["keywords"])
        self._title_lengths = self._lexical.count_title_terms().astype(np.float32)
        self._categories, departments = (
            texts[name].fill_null("").to_numpy().astype(str) for name in ("category", "department")
        )
        named_departments = self._lexical.find_title_departments()
        self._departments = np.where(departments == "", named_departments, departments)

    def search_products(
        self,
        text: str = "",
        photo_embedding: np.ndarray | None = None,
        *,
        limit: int = 50,
        mask: np.ndarray | None = None,
    ) -> list[SearchHit]:
        """Return the best products in descending order of score, without poor matches.

        Args:
            photo_embedding: The embedding of the garment in a query photo. It orders the products
                that match `text`.
            mask: Which products are in scope, shape (product_count,).
        """
        is_hit = np.ones(len(self._embeddings), bool) if mask is None else mask.copy()
        words, parts = split_words(text), []
        # A department filters, unless no product has one; then only photos can show it.
        department = find_department(map(normalize_word, words))
        if department and (self._departments != "").any():
            accepted = ["women", "men"] if department == "unisex" else [department]
            is_hit &= np.isin(self._departments, accepted + ["unisex"] * (department != "kids"))
            words = [word for word in words if normalize_word(word) not in DEPARTMENT_BY_WORD]
            if not words and photo_embedding is None:
                parts.append(np.where(self._departments == department, 1, 0.5))
        if words:
            scores, is_hit = self._match_text(text, words, is_hit)
            parts.append(scores)
        if photo_embedding is not None:
            is_hit &= self._has_photo
            if is_hit.any():
                parts.append(self._embeddings @ photo_embedding.astype(np.float32))
        if not parts:
            return []
        scores, rows = np.mean(parts, axis=0), np.flatnonzero(is_hit)
        best = rows[np.argsort(-scores[rows], kind="stable")[:limit]]
        return list(map(SearchHit, best.tolist(), scores[best].clip(0, 1).tolist(), strict=True))

    def _match_text(
        self, text: str, words: list[str], mask: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return each product's score, and which products within `mask` are hits."""
        # In "rock band tee", "rock" is English.
        homographs = {} if parse_garment_kind(text) else GARMENT_BY_HOMOGRAPH
        text = " ".join(homographs.get(word, word) for word in text.lower().split())
        coverage, category = self._match_words(words, homographs)
        lexical, is_complete = np.square(coverage), coverage >= ALTERNATIVE_WEIGHT
        # Of two titles with the same matches, the shorter is closer to the query.
        scores = lexical * (0.75 + 0.1 * len(words) / self._title_lengths.clip(len(words)))
        is_hit = coverage >= _MIN_COVERAGE
        if self._model and self._has_photo.any():
            query = _embed_query(self._model, text)
            # Random letters still resemble a printed slogan.
            if not coverage.any() and (self._null_queries @ query).max() > _MAX_NULL_SIMILARITY:
                return scores, is_hit
            logits = self._embeddings @ query * self._model.manifest.logit_scale
            visual = logits / _MATCHING_LOGIT
            combined = (1 - _LEXICAL_WEIGHT) * visual + _LEXICAL_WEIGHT * lexical
            scores = np.where(self._has_photo, combined, scores)
            is_seen = logits - self._null_logits > _MIN_CONTRAST * (1 - 2 * coverage)
            is_hit = np.where(self._has_photo, is_seen | is_complete, is_hit)
        if category:  # A dress shirt is a poor match for "dress".
            is_other = ~np.isin(self._categories, [category, ""])
            scores = np.where(is_other, _OTHER_CATEGORY_FACTOR * scores, scores)
            is_complete &= ~is_other
        is_hit &= mask
        is_close = scores >= scores.max(where=is_hit, initial=0) - _MAX_SCORE_GAP
        return scores, is_hit & (is_complete | is_close)

    def _match_words(
        self, words: list[str], homographs: dict[str, str]
    ) -> tuple[np.ndarray, str | None]:
        """Return the share of `words` that each product has, and the category that they name."""
        terms = list(map(normalize_word, words))
        unknown = [word for word in words if normalize_word(word) not in self._lexical]
        alternatives, english_words = [], []
        for word, term in zip(words, terms, strict=True):
            synonyms: Sequence[str] = ()
            if garment := parse_garment_kind(homographs.get(word, word)):
                if garment.kind or word in unknown or word in homographs:
                    synonyms = [garment.kind or garment.category]
            elif meaning := _look_up_word(word, is_english=word not in unknown or not homographs):
                synonyms = [meaning]
            elif self._model and word in unknown[:_MAX_TRANSLATED_WORDS]:
                synonyms = translate_word(self._model, word)
            compounds = self._lexical.find_compounds(term) if word in unknown else []
            alternatives.append(
                [*compounds, *("".join(extract_terms(synonym)) for synonym in synonyms)]
            )
            english_words.append(synonyms[0] if synonyms else word)
        garment = parse_garment_kind(" ".join(english_words))
        return self._lexical.compute_coverage(terms, alternatives), garment and garment.category

    @cached_property
    def _null_queries(self) -> np.ndarray:
        assert self._model
        return self._model.embed_prompts(list(map(_format_query, _NULL_QUERIES)))

    @cached_property
    def _null_logits(self) -> np.ndarray:
        assert self._model
        return (self._embeddings @ self._null_queries.T).max(1) * self._model.manifest.logit_scale


@lru_cache(maxsize=4096)
def _look_up_word(word: str, *, is_english: bool) -> str | None:
    """Return a word's meaning in the shipped word lists. `is_english` excludes homographs."""
    parser = _get_title_parser()
    if is_english and parser.translator.rank_languages(word, None)[0] == ENGLISH:
        return None
    parsed = parser.parse_title(word)
    if extract_terms(parsed.english_title) == extract_terms(word) or parsed.category == NOT_WORN:
        return None
    return parsed.kind or parsed.category or parsed.english_title


@cache
def _get_title_parser() -> TitleParser:
    return TitleParser(load_vocabulary())


def _format_query(text: str) -> str:
    return f"clothing: {text}"


@lru_cache(maxsize=256)
def _embed_query(model: SemanticModel, text: str) -> np.ndarray:
    return model.embed_text(_format_query(text))
