"""Translate a title, phrase by phrase, into the English that `EnglishParser` reads."""

import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Iterator, Mapping
from functools import cache
from operator import itemgetter
from typing import NamedTuple

from encode.semantic.lexical import remove_accents
from encode.titles.english import EnglishParser
from encode.titles.languages import ENGLISH, load_languages, normalize_phrase

_TOKEN = re.compile(r"(?:[^\W_]|[\u0300-\u036f])+|(?P<separator>[(|,]|\s[-\N{EN DASH}]\s)")
_MIN_PART_LENGTH = 3
_WEAK_EVIDENCE = 0.15
"""Of a homograph or a compound, against 1 for any other listed word."""
_ENGLISH_PRIOR = 0.5
_MIN_LANGUAGE_SHARE = 0.1
"""A shop writes English unless this share of its titles has a word that is not English."""


class Segment(NamedTuple):
    """Consecutive words of a title, or a comma for any separator."""

    source: str
    english: str


class Translator:
    """Applies a workspace's own words, then one language's list. Unknown words stay as they are."""

    def __init__(self, english: EnglishParser, own_words: Mapping[str, str]) -> None:
        self._languages = load_languages()
        self._own_words = {normalize_phrase(key): value for key, value in own_words.items()}
        # English phrases map to themselves, so that French "short" leaves "short sleeve" alone.
        shared = {phrase: phrase for phrase in english.list_phrases()}
        shared |= self._languages[ENGLISH].meanings
        self._meanings = {
            code: shared | dict(language.meanings) | self._own_words
            for code, language in self._languages.items()
        }
        self._prefixes = {
            phrase[: match.start()]
            for meanings in self._meanings.values()
            for phrase in meanings
            if " " in phrase
            for match in re.finditer(" ", phrase)
        }
        self._is_noun = cache(lambda text: english.parse_kind(text) is not None)
        self._translate_word = cache(self._compute_translation)
        self._get_evidence = cache(self._compute_evidence)

    def detect_language(self, titles: Collection[str]) -> str:
        """Return the code of the listed language that one shop's `titles` are mostly in."""
        counts = Counter(
            code
            for title in titles
            for code, score in self._score_languages(title).items()
            if score >= 1
        )
        code, count = max(counts.items(), key=itemgetter(1), default=(ENGLISH, 0))
        return code if count >= _MIN_LANGUAGE_SHARE * len(titles) else ENGLISH

    def rank_languages(self, text: str, shop_language: str | None) -> list[str]:
        """Return the codes of the languages that `text` may be in, the most likely first."""
        scores = self._score_languages(text)
        if shop_language == ENGLISH:
            scores = {code: score for code, score in scores.items() if score >= 1}
        scores[ENGLISH] = _ENGLISH_PRIOR
        if shop_language:
            scores[shop_language] = scores[shop_language] + 1 if shop_language in scores else 0
        return sorted(scores, key=scores.__getitem__, reverse=True)

    def translate_text(self, text: str, code: str) -> list[Segment]:
        """Translate from the language `code`. A comma follows the noun that names the product."""
        segments = list(self._split_segments(text, code))
        if code != ENGLISH:
            nouns = [
                index for index, segment in enumerate(segments) if self._is_noun(segment.english)
            ]
            for index in nouns if self._languages[code].is_head_first else nouns[-1:]:
                segments[index] = Segment(segments[index].source, f"{segments[index].english} ,")
        return segments

    def _split_segments(self, text: str, code: str) -> Iterator[Segment]:
        """Yield the longest listed phrase at each position."""
        tokens = _split_tokens(text)
        words, meanings, start = list(map(remove_accents, tokens)), self._meanings[code], 0
        while start < len(words):
            phrase, end = words[start], start + 1
            english = self._translate_word(phrase, code)
            for index in range(start + 1, len(words)):
                if phrase not in self._prefixes:
                    break
                if (phrase := f"{phrase} {words[index]}") in meanings:
                    english, end = meanings[phrase], index + 1
            yield Segment(" ".join(tokens[start:end]), english)
            start = end

    def _compute_translation(self, word: str, code: str) -> str:
        """Translate one word. A compound needs a listed last part, or a listed modifier first."""
        meanings, language = self._meanings[code], self._languages[code]
        if word in meanings or not language.has_compounds:
            return meanings.get(word, word)
        cuts = range(_MIN_PART_LENGTH, len(word) - _MIN_PART_LENGTH + 1)
        for cut in cuts:
            last = word[cut:]
            if last in language.meanings or (last in meanings and self._is_noun(meanings[last])):
                return f"{self._translate_word(word[:cut], code)} {meanings[last]}"
        for cut in reversed(cuts[1:]):
            if (modifier := language.meanings.get(word[:cut])) and not self._is_noun(modifier):
                return f"{modifier} {word[cut:]}"
        return word

    def _score_languages(self, text: str) -> dict[str, float]:
        scores: dict[str, float] = {}
        for token in _split_tokens(text):
            for code, evidence in self._get_evidence(token):
                scores[code] = scores.get(code, 0) + evidence
        return scores

    def _compute_evidence(self, token: str) -> list[tuple[str, float]]:
        word, evidence = remove_accents(token), []
        for code, language in self._languages.items():
            if code == ENGLISH or word in self._own_words:
                continue
            if word in language.meanings:
                evidence.append((code, _WEAK_EVIDENCE if word in language.homographs else 1))
            elif word not in self._meanings[code] and self._translate_word(word, code) != word:
                evidence.append((code, _WEAK_EVIDENCE))
        return evidence


def _split_tokens(text: str) -> list[str]:
    # The lower case of a dotted capital I has a combining dot.
    text = unicodedata.normalize("NFKC", text).lower().replace("i\u0307", "i")
    return ["," if match["separator"] else match[0] for match in _TOKEN.finditer(text)]
