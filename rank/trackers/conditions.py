"""Splits a tracker's words into conditions, all of which a member must meet."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from encode.semantic.lexical import find_department, normalize_word, split_words
from encode.semantic.vocabulary import Vocabulary
from encode.title_parser import TitleParser
from encode.titles.english import NOT_WORN
from encode.titles.languages import ENGLISH, load_languages, normalize_phrase
from warehouse.taxonomy import CATEGORIES, COLOUR_FAMILIES

FREE_WORDS = "words"
"""The attribute of the condition that holds the words outside the vocabulary."""

_FILLER_TEXT = (
    "leg fit cut neck neckline sleeve sleeved length print pattern style colour coloured color "
    "colored clothing clothes or s"
)
_FILLER_TERMS = frozenset(map(normalize_word, _FILLER_TEXT.split()))
"""In "barrel leg" or "floral pattern", the second word adds no condition."""

_NEGATION = re.compile(r",? (?:but )?(?:not|except|without(?! sleeves)) ", re.IGNORECASE)
_DISJUNCTION = re.compile(r",? or |, ", re.IGNORECASE)
_LIST_SEPARATOR = re.compile(r",? (?:or|and|&) |, ", re.IGNORECASE)

type _Value = tuple[str, str]
"""An attribute and one of its values."""


class Condition(NamedTuple):
    """A value of an attribute, or of `category`, `colour`, `department` or `FREE_WORDS`."""

    attribute: str
    value: str
    remainder: str
    """The tracker's text without the words that state this condition."""


class ParsedWords(NamedTuple):
    """A tracker's words as they were typed, in English, and as conditions."""

    text: str
    english: str
    conditions: list[Condition]

    def get_product_noun(self) -> str:
        """Return the kind, else the category, else an empty string."""
        values = {condition.attribute: condition.value for condition in self.conditions}
        return values.get("kind") or values.get("category", "")

    def format_conditions(self) -> str:
        """Return the conditions as text, such as "category: dress; colour: black"."""
        return "; ".join(f"{attribute}: {value}" for attribute, value, _ in self.conditions)


class TrackerQuery(NamedTuple):
    """A member meets all conditions of any alternative, and not all those of any exclusion."""

    alternatives: list[ParsedWords]
    exclusions: list[ParsedWords]

    def format_conditions(self) -> str:
        """Return how the words were read, or an empty string if there are none."""
        included = ", or ".join(words.format_conditions() for words in self.alternatives)
        return ", but not ".join([included, *map(ParsedWords.format_conditions, self.exclusions)])


class ConditionParser:
    """Reads a tracker's words with the parser of product titles."""

    def __init__(self, vocabulary: Vocabulary) -> None:
        self._attribute_names = ["category", "department", *vocabulary, "colour"]
        self._title_parser = TitleParser(vocabulary)

    def parse_query(self, text: str) -> TrackerQuery:
        """Split `text` at "not", "without" and "except", and each part into alternatives."""
        alternatives, *exclusions = map(self._parse_alternatives, _NEGATION.split(text))
        return TrackerQuery(alternatives, [words for group in exclusions for words in group])

    def parse_words(self, text: str) -> ParsedWords:
        """Translate `text` as a title, and split it. Products that are not worn stay free words."""
        parser = self._title_parser
        # Without a clearly foreign word, English comes first: a "vest" is a cardigan in Dutch.
        title = parser.parse_title(text, shop_language=ENGLISH)
        if not title.category or parser.translator.rank_languages(text, ENGLISH) != [ENGLISH]:
            title = parser.parse_title(text)
        words = (text.lower() if title.category == NOT_WORN else title.english_title).split()
        english, conditions = _join_words(words), self._parse_conditions(words)
        # The translator replaces some subtypes, such as "skort", and produces others.
        free_text = "".join(value for attribute, value, _ in conditions if attribute == FREE_WORDS)
        for phrasing in (english, normalize_phrase(text)):
            if subtype_conditions := _find_subtype_conditions(phrasing, free_text):
                return ParsedWords(text, phrasing, conditions + subtype_conditions)
        return ParsedWords(text, english, conditions)

    def _parse_alternatives(self, text: str) -> list[ParsedWords]:
        """Split "dresses and skirts" and "black or navy dress", but not "black and white dress"."""
        parts = [self.parse_words(part) for part in _LIST_SEPARATOR.split(text)]
        nouns = [part.get_product_noun() for part in parts]
        if all(nouns):
            return parts
        if " or " not in text.lower():
            return [self.parse_words(text)]
        noun = next(filter(None, reversed(nouns)), "")
        return [
            part if part.get_product_noun() else self.parse_words(f"{part.text} {noun}".strip())
            for part in map(self.parse_words, filter(None, _DISJUNCTION.split(text)))
        ]

    def _parse_conditions(self, words: list[str]) -> list[Condition]:
        """Return the vocabulary's values in `words`, and then any other words as one condition."""
        values = self._parse_values(words)
        stated = [self._find_stated_values(words, index, values) for index in range(len(words))]
        conditions: list[Condition] = []
        for value in values:
            indexes = [index for index, word_values in enumerate(stated) if value in word_values]
            condition = Condition(*value, _join_words(_drop_words(words, indexes)))
            # "Hoodie" is a kind and a neckline, and "skinny" a silhouette and a fit.
            is_redundant = any(
                other.remainder == condition.remainder and other.attribute != "category"
                for other in conditions
            )
            if not is_redundant or condition.attribute == "print":
                conditions.append(condition)
        free_indexes = [
            index
            for index, word in enumerate(words)
            if not stated[index] and not (values and _is_filler(word))
        ]
        if free_indexes:
            free_text = _join_words([words[index] for index in free_indexes])
            remainder = _join_words(_drop_words(words, free_indexes))
            conditions.append(Condition(FREE_WORDS, free_text, remainder))
        return conditions

    def _find_stated_values(
        self, words: list[str], index: int, values: list[_Value]
    ) -> set[_Value]:
        """Return those of `values` that a word names alone, or that are lost without it."""
        stated = {*values} - {*self._parse_values(_drop_words(words, [index]))}
        named = {*self._parse_values(words[index : index + 1])}
        if words[index] in COLOUR_FAMILIES:  # "Navy blue" is one colour.
            previous = self._parse_values(words[index - 1 : index])
            named |= {value for value in previous if value[0] in ("colour", "shade")}
        return stated | (named & {*values})

    def _parse_values(self, words: Sequence[str]) -> list[_Value]:
        text, parser = " ".join(words), self._title_parser.english
        named = parser.parse_kind(text)
        category, kind = named if named and named.category != NOT_WORN else (None, None)
        values = {
            "category": [category],
            "kind": [kind],
            "department": [find_department(map(normalize_word, split_words(text)))],
        }
        for candidate in [category] if category else CATEGORIES:
            for name, parsed in parser.parse_attributes(text, candidate).items():
                values.setdefault(name, [*parsed])
        # A plain colour name stands for all of its shades.
        [shade] = values.pop("shade", [next(filter(COLOUR_FAMILIES.get, words), None)])
        values["colour" if shade in COLOUR_FAMILIES else "shade"] = [shade]
        return [
            (name, value)
            for name in self._attribute_names
            for value in values.get(name, ())
            if value
        ]


def _find_subtype_conditions(english: str, free_text: str) -> list[Condition]:
    """Require "suede" itself, which is otherwise read as any leather, unless `free_text` does."""
    padded = f" {english} "
    return [
        Condition(FREE_WORDS, phrase, padded.replace(f" {phrase} ", f" {parent} ").strip())
        for phrase, parent in load_languages()[ENGLISH].subtypes.items()
        if f" {phrase} " in padded and f" {phrase} " not in f" {free_text} "
    ]


def _drop_words(words: Sequence[str], indexes: Sequence[int]) -> list[str]:
    return [word for index, word in enumerate(words) if index not in indexes]


def _join_words(words: Sequence[str]) -> str:
    """Omit the commas with which the translator separates phrases."""
    return " ".join(word for word in words if word != ",")


def _is_filler(word: str) -> bool:
    return _FILLER_TERMS.issuperset(map(normalize_word, split_words(word)))
