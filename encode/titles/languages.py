"""Load the shipped word lists, whose format is described in `words/en.toml`."""

import re
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from encode.semantic.lexical import remove_accents

ENGLISH = "en"

_WORD = re.compile(r"[^\W_]+")


@dataclass(frozen=True, kw_only=True)
class Language:
    """One word list. All phrases are normalized by `normalize_phrase`."""

    meanings: Mapping[str, str]
    """The English of each phrase, inflected forms included."""
    homographs: frozenset[str]
    is_head_first: bool
    has_compounds: bool
    nouns: Mapping[str, str]
    """The category that each phrase names. Only English has this field and the next three."""
    ambiguous_nouns: Mapping[str, str]
    last_words: Mapping[str, str]
    subtypes: Mapping[str, str]


def normalize_phrase(phrase: str) -> str:
    """Return the words of `phrase` in lower case, without accents and punctuation."""
    return " ".join(_WORD.findall(remove_accents(phrase.lower())))


@cache
def load_languages() -> Mapping[str, Language]:
    """Return the languages by their ISO 639-1 code."""
    paths = sorted(Path(__file__).with_name("words").glob("*.toml"))
    return {path.stem: _load_language(path) for path in paths}


def _load_language(path: Path) -> Language:
    table = tomllib.loads(path.read_text("utf-8"))
    suffixes = _split_list(table.get("suffixes", ""))

    def index_phrases(lists: Mapping[str, str]) -> dict[str, str]:
        keys = {phrase: key for key, phrases in lists.items() for phrase in _split_list(phrases)}
        return {phrase + suffix: key for phrase, key in keys.items() for suffix in suffixes} | keys

    return Language(
        meanings=index_phrases(table["words"]),
        homographs=frozenset(index_phrases({"": table.get("homographs", "")})),
        is_head_first=table.get("is_head_first", False),
        has_compounds=table.get("has_compounds", False),
        nouns=index_phrases(table.get("nouns", {})),
        ambiguous_nouns=index_phrases(table.get("ambiguous_nouns", {})),
        last_words=index_phrases(table.get("last_words", {})),
        subtypes=index_phrases(table.get("subtypes", {})),
    )


def _split_list(phrases: str) -> list[str]:
    return [normalize_phrase(phrase) for phrase in phrases.split(",") if phrase]
