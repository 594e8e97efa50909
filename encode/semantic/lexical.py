"""Match query words against product text, regardless of case, accents, hyphens and plurals."""

import re
import unicodedata
from collections.abc import Collection, Iterable, Sequence
from functools import lru_cache
from itertools import pairwise

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

_DEPARTMENT_WORDS = {
    "women": "women womens woman ladies lady female womenswear damen frauen femme mujer donna "
    "dames kadin dam mulher feminino damskie",
    "men": "men mens man male menswear herren manner homme hombre uomo heren erkek herr homem "
    "masculino meskie",
    "kids": "kids children childrens boys girls kinder enfant ninos bambini cocuk",
}
GARMENT_BY_HOMOGRAPH = {
    **dict.fromkeys(("rock", "rok", "gonna"), "skirt"),
    "robe": "dress",
    "pull": "sweater",
    "chemise": "shirt",
    "baskets": "trainers",
}
"""Foreign garment words that the semantic model reads as English ones."""
_STOP_WORDS = frozenset(
    {"a", "an", "and", "for", "in", "of", "the", "with"}
    | {"à", "avec", "con", "de", "en", "et", "für", "met", "mit", "para", "pour", "und", "voor"}
)
"""Matched with their accents, since "fur" is no stop word."""
_ACCENT = re.compile(r"[\u0300-\u036f]")
_POSSESSIVE = re.compile(r"['\u2019]s\b")
_LETTER_PREFIX = re.compile(r"\b([tvou])[- ]+(?=\w)|\b(a)-(?=\w)")
_WORD = re.compile(r"\w+")
_SEPARATOR = "\0"
_WORD_OR_SEPARATOR = re.compile(r"\w+|\0")
# "Stripe", "stripes" and "striped" share one stem. "Shorts" and "short" must not.
_SUFFIX = re.compile(r"(?<=\w{4})e[sd]?$|(?<=\w\w[^s])(?<!short)s$")
_MIN_AFFIX_LENGTH = 4

ALTERNATIVE_WEIGHT = 0.9375
"""What a synonym counts, against 1 for the term itself. It is exact in float32."""


def split_words(text: str) -> list[str]:
    """Return the words of `text` in lower case. A single letter joins the next word: "tshirt"."""
    words = _WORD.findall(_prepare_text(text))
    return [word for word in words if word not in _STOP_WORDS]


def _prepare_text(text: str) -> str:
    # The lower case of a dotted capital I has a combining dot, which would split its word.
    text = _ACCENT.sub("", unicodedata.normalize("NFKC", text).lower())
    return _LETTER_PREFIX.sub(r"\1\2", _POSSESSIVE.sub("", text))


def extract_terms(text: str) -> list[str]:
    """Return the words of `text` as they are indexed."""
    return list(map(normalize_word, split_words(text)))


@lru_cache(maxsize=2**16)
def normalize_word(word: str) -> str:
    """Return the stem of `word`, without accents."""
    return _SUFFIX.sub("", remove_accents(word))


def remove_accents(word: str) -> str:
    """Return a lower-case word without diacritics."""
    if word.isascii():
        return word
    word = word.casefold().replace("\N{LATIN SMALL LETTER DOTLESS I}", "i")
    return _ACCENT.sub("", unicodedata.normalize("NFKD", word))


DEPARTMENT_BY_WORD = {
    word: department
    for department, words in _DEPARTMENT_WORDS.items()
    for word in extract_terms(words)
}


def find_department(words: Iterable[str]) -> str | None:
    """Return the department that normalized `words` name; `unisex` if they name several."""
    departments = {DEPARTMENT_BY_WORD[word] for word in words if word in DEPARTMENT_BY_WORD}
    return "unisex" if len(departments) > 1 else next(iter(departments), None)


class LexicalIndex:
    """The terms of many documents. Adjacent terms also match joined: "wideleg" finds "wide-leg".

    A query scans one array of term ids, which costs far less than building posting lists.
    """

    def __init__(self, titles: pa.ChunkedArray, keywords: pa.ChunkedArray) -> None:
        """Index documents that each have a title and a list of keywords, which are phrases."""
        keyword_lists = keywords.combine_chunks()
        columns = titles.combine_chunks(), keyword_lists.flatten()
        phrases = pa.concat_arrays([column.cast(pa.string()) for column in columns])
        encoded = phrases.fill_null("").dictionary_encode()
        phrase_ids = encoded.indices.to_numpy()
        self._title_ids, self._keyword_ids = np.split(phrase_ids, [len(titles)])
        self._keyword_rows = pc.list_parent_indices(keyword_lists).to_numpy()
        self._phrase_count = len(encoded.dictionary)
        self._terms, self._token_ids, self._token_phrases = _tokenize_phrases(encoded.dictionary)

    def __contains__(self, term: str) -> bool:
        return term in self._terms or bool(self._match_phrases([term]).any())

    def count_title_terms(self) -> np.ndarray:
        """Return the length of each title, shape (document_count,)."""
        return np.bincount(self._token_phrases, minlength=self._phrase_count)[self._title_ids]

    def find_title_departments(self) -> np.ndarray:
        """Return `find_department` of each title, or "", shape (document_count,)."""
        departments = np.full(len(self._title_ids), "", "U6")
        for department in _DEPARTMENT_WORDS:
            words = [word for word, name in DEPARTMENT_BY_WORD.items() if name == department]
            mask = self._match_phrases(words, joins_pairs=False)[self._title_ids]
            departments[mask] = np.where(departments[mask] == "", department, "unisex")
        return departments

    def find_compounds(self, part: str) -> list[str]:
        """Return the terms that start or end with `part` or, in a spaceless script, contain it."""
        if unicodedata.east_asian_width(part[0]) == "W":
            return [term for term in self._terms if part in term]
        if len(part) < _MIN_AFFIX_LENGTH:
            return []
        return [term for term in self._terms if term.startswith(part) or term.endswith(part)]

    def compute_coverage(
        self, terms: Sequence[str], alternatives: Sequence[Collection[str]]
    ) -> np.ndarray:
        """Return the share of `terms` that each document has, shape (document_count,).

        Args:
            alternatives: For each term, others that count in its place.
        """
        matches = np.zeros((len(terms), len(self._title_ids)), np.float32)
        for index, (term, others) in enumerate(zip(terms, alternatives, strict=True)):
            matches[index, self._find_documents(others)] = ALTERNATIVE_WEIGHT
            matches[index, self._find_documents([term])] = 1
        for index, pair in enumerate(pairwise(terms)):
            matches[index : index + 2, self._find_documents(["".join(pair)])] = 1
        return matches.sum(0) / max(len(terms), 1)

    def _find_documents(self, terms: Collection[str]) -> np.ndarray:
        """Return the rows that have any of `terms`. A row may be repeated."""
        is_match = self._match_phrases(terms)
        title_rows = np.flatnonzero(is_match[self._title_ids])
        return np.concatenate([title_rows, self._keyword_rows[is_match[self._keyword_ids]]])

    def _match_phrases(self, terms: Collection[str], *, joins_pairs: bool = True) -> np.ndarray:
        """Return a mask of the distinct phrases that have any of `terms`."""
        ids, tokens, phrases = self._terms, self._token_ids, self._token_phrases
        is_match = np.zeros(self._phrase_count, bool)
        is_match[phrases[np.isin(tokens, [ids[term] for term in terms if term in ids])]] = True
        pair_codes = [
            ids[term[:end]] * len(ids) + ids[term[end:]]
            for term in terms
            for end in range(1, len(term))
            if joins_pairs and term[:end] in ids and term[end:] in ids
        ]
        if pair_codes:
            is_pair = np.isin(tokens[:-1] * len(ids) + tokens[1:], pair_codes)
            is_match[phrases[1:][is_pair & (phrases[:-1] == phrases[1:])]] = True
        return is_match


def _tokenize_phrases(phrases: pa.Array) -> tuple[dict[str, int], np.ndarray, np.ndarray]:
    """Apply `extract_terms` to all `phrases` in one pass, and to each distinct word once.

    Returns:
        The id of each term, and each token's term id and phrase index, shape (token_count,).
    """
    text = _SEPARATOR.join(pc.replace_substring(phrases, _SEPARATOR, "\n").to_pylist())
    words = pa.array(_WORD_OR_SEPARATOR.findall(_prepare_text(text)), pa.string())
    phrase_indices = pc.equal(words, _SEPARATOR).to_numpy(zero_copy_only=False).cumsum()
    encoded = words.dictionary_encode()
    terms: dict[str, int] = {}
    term_ids = [
        -1
        if word == _SEPARATOR or word in _STOP_WORDS
        else terms.setdefault(normalize_word(word), len(terms))
        for word in encoded.dictionary.to_pylist()
    ]
    token_ids = np.array(term_ids, np.int64)[encoded.indices.to_numpy()]
    return terms, token_ids[token_ids >= 0], phrase_indices[token_ids >= 0]
