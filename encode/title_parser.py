"""Read a product's category, attributes and department from its title and shop category."""

import re
from collections.abc import Mapping
from functools import cache
from itertools import groupby
from typing import NamedTuple

from encode.colours import classify_hex
from encode.semantic.errors import VocabularyError
from encode.semantic.vocabulary import Vocabulary
from encode.titles.english import EnglishParser
from encode.titles.languages import normalize_phrase
from encode.titles.translator import Segment, Translator
from spiders.values import department_of
from warehouse.taxonomy import CATEGORIES, COLOUR_FAMILIES, GarmentKind

_COLOUR_SEPARATOR = re.compile(r",|\bin\b")
_CONJUNCTION = re.compile(r"&| (?:and|und|et|ve|y|e) ", re.IGNORECASE)
_COLOUR_MODIFIERS = ("light", "dark")
_ARTICLE_NUMBER = re.compile(r"\d{5}")


class ParsedTitle(NamedTuple):
    """What the words of a title and a shop category name."""

    category: str | None
    """`NOT_WORN` for perfume and the like, and None if they name no product."""
    kind: str | None
    is_uncertain: bool
    """Only an ambiguous last word names the product, as in "Ragnar hood"."""
    department: str | None
    colour: str | None
    english_title: str
    english_shop_category: str
    design_name: str
    """The title in its own language, without colours and article numbers. Colourways share it."""


def remove_brand(name: str | None, brand: str | None) -> str:
    """Return `name` in lower case, without the first occurrence of `brand`."""
    title = (name or "").lower()
    return re.sub(rf"\b{re.escape(brand.lower())}\b", " ", title, count=1) if brand else title


class TitleParser:
    """Translates text with the shipped word lists and a workspace's own, then parses it."""

    def __init__(
        self, vocabulary: Vocabulary, learnt_words: Mapping[str, str] | None = None
    ) -> None:
        """Raise `VocabularyError` if the meaning of one of `vocabulary.words` is unknown."""
        self.english = EnglishParser(vocabulary)
        own_words = {word: normalize_phrase(text) for word, text in vocabulary.words.items()}
        self.translator = Translator(self.english, {**(learnt_words or {}), **own_words})
        self._vocabulary = vocabulary
        self._read_text = cache(self._translate_text)
        self._read_shop_category = cache(self._translate_shop_category)
        self._is_design_word = cache(self._check_design_word)
        self._get_colour = cache(self._compute_colour)
        for word, meaning in own_words.items():
            if meaning and not self.is_understood(meaning):
                raise VocabularyError(
                    f"vocabulary.toml: words: {word!r} means {meaning!r}, which names no category, "
                    'kind, attribute value, colour or department. Use "none" for a product that '
                    'is not worn, and "" for a word to ignore.'
                )

    def is_understood(self, english: str) -> bool:
        """Return whether English text names a product, value, colour or department."""
        is_named = self._get_colour(english) or department_of(english)
        return bool(is_named) or self.english.is_understood(english)

    def parse_title(
        self, title: str, shop_category: str | None = None, shop_language: str | None = None
    ) -> ParsedTitle:
        """Parse a title. `shop_category` supplies what it omits.

        Args:
            shop_language: From `Translator.detect_language`. It decides ambiguous words.
        """
        named, segments = self._read_text(title, shop_language)
        filed, filed_english = self._read_shop_category(shop_category or "", shop_language)
        english = _join_english(segments)
        suggested = self.english.parse_last_word(english)
        if filed and suggested and filed.category == suggested.category:
            # A "sweater short" that is filed under shorts is no sweater.
            named = named if named and named.category == filed.category else None
        if named is None or (filed and named == (filed.category, None)):
            named = filed
        # In "Butter soft leggings - Black", the colour is the one that follows a separator.
        parts = _COLOUR_SEPARATOR.split(english)
        colours = filter(None, map(self._get_colour, [*parts[1:], parts[0]]))
        category, kind = named or suggested or (None, None)
        return ParsedTitle(
            category=category,
            kind=kind,
            is_uncertain=bool(suggested and not named),
            department=department_of(english) or department_of(filed_english),
            colour=next(colours, None),
            english_title=english,
            english_shop_category=filed_english,
            design_name=self._build_design_name(segments),
        )

    def parse_kind(self, title: str, shop_category: str | None = None) -> GarmentKind | None:
        """Return the product that `title` names, or else the one that `shop_category` names."""
        parsed = self.parse_title(title, shop_category)
        return GarmentKind(parsed.category, parsed.kind) if parsed.category else None

    def parse_attributes(self, title: str, category: str) -> dict[str, list[str]]:
        """Return the values that `title` names for a product of `category`, except its kind."""
        return self.english.parse_attributes(self.parse_title(title).english_title, category)

    def select_values(self, parsed: ParsedTitle, category: str) -> dict[str, list[str]]:
        """Return the values for a product of `category`: the title's, else the shop category's."""
        values = self.english.parse_attributes(parsed.english_shop_category, category)
        values |= self.english.parse_attributes(parsed.english_title, category)
        if "shade" in values and self._convert_shade(values["shade"][0]) != parsed.colour:
            del values["shade"]
        return values | ({"kind": [parsed.kind]} if parsed.kind else {})

    def _translate_text(
        self, text: str, shop_language: str | None
    ) -> tuple[GarmentKind | None, list[Segment]]:
        """Use the most likely language in which `text` names a product."""
        translations = []
        for code in self.translator.rank_languages(text, shop_language):
            translations.append(self.translator.translate_text(text, code))
            if named := self.english.parse_kind(_join_english(translations[-1])):
                return named, translations[-1]
        return None, translations[0]

    def _translate_shop_category(
        self, text: str, shop_language: str | None
    ) -> tuple[GarmentKind | None, str]:
        """Keep only what a list agrees on: "Coats & Jackets" names a category, but no kind."""
        readings = [self._read_text(part, shop_language) for part in _CONJUNCTION.split(text)]
        english = " , ".join(_join_english(segments) for _, segments in readings)
        products = {named for named, _ in readings if named}
        if len(products) > 1:
            products = {GarmentKind(named.category, None) for named in products}
        return products.pop() if len(products) == 1 else None, english

    def _build_design_name(self, segments: list[Segment]) -> str:
        """Also drop the unknown phrases that follow the product: " - Coffee Bean" is a colour."""
        words: list[str] = []
        previous, is_named = "", False
        for is_separator, group in groupby(segments, lambda segment: segment.source == ","):
            if not is_separator and (phrase := list(filter(self._is_design_word, group))):
                is_named = is_named or self._names_product(previous)
                previous = _join_english(phrase)
                if not is_named or self.english.is_understood(previous):
                    words += [segment.source for segment in phrase]
        return " ".join(words)

    def _names_product(self, english: str) -> bool:
        parser = self.english
        return bool(english and (parser.parse_kind(english) or parser.parse_last_word(english)))

    def _check_design_word(self, segment: Segment) -> bool:
        words = segment.english.split()
        is_colour = words and all(w in _COLOUR_MODIFIERS or self._get_colour(w) for w in words)
        return not (is_colour or _ARTICLE_NUMBER.search(segment.source))

    def _compute_colour(self, english: str) -> str | None:
        """Return the key of `COLOUR_FAMILIES` for the first shade or colour in `english`."""
        shades = self.english.parse_attributes(english, CATEGORIES[0]).get("shade")
        colours = (word for word in english.split() if word in COLOUR_FAMILIES)
        return (shades and self._convert_shade(shades[0])) or next(colours, None)

    def _convert_shade(self, shade: str) -> str | None:
        if shade in COLOUR_FAMILIES:
            return shade
        code = self._vocabulary["shade"].values[shade].hex
        return classify_hex(code) if code else None


def _join_english(segments: list[Segment]) -> str:
    return " ".join(segment.english for segment in segments)
