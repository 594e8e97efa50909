"""Read a product's category and attributes from English text without accents."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from functools import cache
from typing import NamedTuple

from encode.semantic.vocabulary import Vocabulary
from encode.titles.languages import ENGLISH, load_languages, normalize_phrase
from warehouse.taxonomy import (
    CATEGORIES,
    CATEGORY_BY_KIND,
    EXTRA_CATEGORIES,
    GARMENT_PATTERN,
    PHRASE_SEPARATOR,
    GarmentKind,
    parse_garment_kind,
)

NOT_WORN = "none"
"""The category that the text of perfume or a cushion names. It is published as NULL."""

_WORD = re.compile(r"\w+")
_PLURAL_SUFFIXES = ("", "s", "es")
_MAX_NOUN_LENGTH = 3
_VOLUME = re.compile(r"\d ?ml\b")
_UNIVERSAL_ATTRIBUTES = ("pattern", "print", "fabric", "shade")
"""These also describe the categories that the vocabulary does not name, such as scarves."""


class _Match(NamedTuple):
    priority: int
    attribute: str
    value: str
    categories: frozenset[str]
    start: int = 0
    end: int = 0


class EnglishParser:
    """Matches a vocabulary's synonyms, in the singular or plural, however they are hyphenated."""

    def __init__(self, vocabulary: Vocabulary) -> None:
        self._vocabulary = vocabulary
        self._language = load_languages()[ENGLISH]
        self._synonyms: list[str] = []
        self._entries: dict[str, list[_Match]] = defaultdict(list)
        """By synonym, without separators."""
        for name, attribute in vocabulary.items():
            extra_categories = EXTRA_CATEGORIES if name in _UNIVERSAL_ATTRIBUTES else ()
            for priority, (value_name, value) in enumerate(attribute.values.items()):
                categories = value.categories or attribute.categories
                categories += value.title_categories + extra_categories
                match = _Match(priority, name, value_name, frozenset(categories))
                for synonym in map(normalize_phrase, value.synonyms):
                    for suffix in _PLURAL_SUFFIXES:
                        self._synonyms.append(synonym + suffix)
                        self._entries[synonym.replace(" ", "") + suffix].append(match)
        self._prefixes = {key[:end] for key in self._entries for end in range(1, len(key) + 1)}
        self._find_matches = cache(self._compute_matches)

    def list_phrases(self) -> list[str]:
        """Return the synonyms and nouns, with and without their spaces."""
        language = self._language
        return [*self._synonyms, *self._entries, *language.nouns, *language.ambiguous_nouns]

    def is_understood(self, text: str) -> bool:
        """Return whether `text` names a product or a value of any attribute."""
        return bool(self._find_matches(text) or self.parse_kind(text))

    def parse_kind(self, text: str) -> GarmentKind | None:
        """Return the product that `text` names: the last noun of the first phrase that has any."""
        for index, phrase in enumerate(PHRASE_SEPARATOR.split(text)):
            words = _WORD.findall(phrase)
            garment_ends = [
                len(_WORD.findall(phrase[: match.end()]))
                for match in GARMENT_PATTERN.finditer(phrase)
            ] or [
                match.end
                for match in self._find_matches(phrase)
                if match.attribute == "kind" and match.value != "long-sleeve top"
            ]
            first_end = max(garment_ends, default=1)
            category = next(_find_nouns(words, first_end, self._language.nouns), None)
            if not (category or garment_ends or index):
                nouns = self._language.ambiguous_nouns
                category = next(_find_nouns(words, len(words), nouns), None)
            if category:
                return GarmentKind(category, None)
            if garment_ends:
                break
        return self._parse_garment(text) or (
            GarmentKind(NOT_WORN, None) if _VOLUME.search(text) else None
        )

    def parse_last_word(self, text: str) -> GarmentKind | None:
        """Return the garment that the end of the first phrase suggests, as in "running short"."""
        words = _WORD.findall(PHRASE_SEPARATOR.split(text)[0])
        return parse_garment_kind(
            next(_find_nouns(words, len(words), self._language.last_words), "")
        )

    def parse_attributes(self, text: str, category: str) -> dict[str, list[str]]:
        """Return the values that `text` names for a product of `category`, except its kind."""
        return {
            name: values if self._vocabulary[name].is_multiple else values[:1]
            for name, values in self._match_values(text, category).items()
            if name != "kind"
        }

    def _parse_garment(self, text: str) -> GarmentKind | None:
        named = parse_garment_kind(text)
        if not any(match.attribute == "kind" for match in self._find_matches(text)):
            return named
        for category in [named.category] if named else CATEGORIES:
            kinds = self._match_values(text, category).get("kind", [])
            # The taxonomy's patterns decide among its own kinds: "Polo Ralph" is no polo.
            finer_kinds = [kind for kind in kinds if kind not in CATEGORY_BY_KIND]
            if kind := next(filter(None, [*finer_kinds, named and named.kind, *kinds]), None):
                return GarmentKind(category, kind)
        return named

    def _match_values(self, text: str, category: str) -> dict[str, list[str]]:
        """Return the matching values of each attribute, in the vocabulary's order."""
        matches = [match for match in self._find_matches(text) if category in match.categories]
        values: dict[str, list[str]] = defaultdict(list)
        for match in matches:
            # A phrase inside a longer one does not count: "faux leather" is not "leather".
            is_nested = any(
                other.attribute == match.attribute
                and other.start <= match.start
                and other.end >= match.end
                and other.end - other.start > match.end - match.start
                for other in matches
            )
            if not is_nested and match.value not in values[match.attribute]:
                values[match.attribute].append(match.value)
        return values

    def _compute_matches(self, text: str) -> list[_Match]:
        words = _WORD.findall(text.lower())
        matches = []
        for start in range(len(words)):
            phrase = ""
            for end in range(start + 1, len(words) + 1):
                if (phrase := phrase + words[end - 1]) not in self._prefixes:
                    break
                entries = self._entries.get(phrase, ())
                matches += [entry._replace(start=start, end=end) for entry in entries]
        # Of "navy/white", the first is the main shade.
        return sorted(matches, key=lambda m: m.start if m.attribute == "shade" else m.priority)


def _find_nouns(words: list[str], first_end: int, nouns: Mapping[str, str]) -> Iterator[str]:
    """Yield the categories of the nouns that end at or after word `first_end`, the last first."""
    for end in range(len(words), max(first_end, 1) - 1, -1):
        for start in range(max(end - _MAX_NOUN_LENGTH, 0), end):
            if category := nouns.get(" ".join(words[start:end])):
                yield category
