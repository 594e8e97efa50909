"""Masks the tokens in a source's URL that no parameter name marks as secret.

Such a token may as well be the id of a category or product. It is therefore replaced by a digest,
which keeps two URLs distinct, and which the source's own URL resolves for later requests.
"""

import hashlib
import re
from collections.abc import Iterable
from itertools import pairwise

_MASK_PREFIX = "redacted-"
_ORIGIN = re.compile(r"(?:[^/?#]*//)?[^/?#]*")
_WORD_OR_ESCAPE = re.compile(r"%[0-9A-Fa-f]{2}|([A-Za-z0-9_-]+)")
_HEXADECIMAL = re.compile(r"[0-9a-f]{16}|[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-", re.IGNORECASE)
_SEGMENT = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+")
_SEASON_CODE = re.compile(r"(?:SS|AW|FW|PF)(?:20)?[23]\d")
_SECRET_LABEL = re.compile(
    r"(?:api|access|feed)?[-_]?(?:token|key|secret)s?|auth|private|share|feeds?", re.IGNORECASE
)
_MIN_LENGTH, _MIN_MIXED_CASE_LENGTH, _MIN_LABELLED_LENGTH = 20, 10, 8
_MIN_NAME_SEGMENT_LENGTH, _MAX_NAME_SEGMENT_COUNT = 3.3, 5
"""A name such as SummerSale2026 has few segments, and long ones. Random text has neither."""


class TokenMask:
    """Replaces the tokens of `source_urls` in any text."""

    def __init__(self, source_urls: Iterable[str]) -> None:
        tokens = {token for url in source_urls for token in _find_tokens(url)}
        self._placeholders = {
            token: _MASK_PREFIX + hashlib.sha256(token.encode()).hexdigest()[:8]
            for token in sorted(tokens, key=lambda token: (-len(token), token))
        }

    def mask_text(self, text: str) -> str:
        """Return `text` with a placeholder for each token."""
        for token, placeholder in self._placeholders.items():
            text = text.replace(token, placeholder)
        return text

    def unmask_text(self, text: str) -> str:
        """Return the text that `mask_text` converts to `text`."""
        for token, placeholder in self._placeholders.items():
            text = text.replace(placeholder, token)
        return text


def _find_tokens(url: str) -> list[str]:
    """Return the random-looking words in the path, query and fragment of `url`."""
    words = filter(None, _WORD_OR_ESCAPE.findall(_ORIGIN.sub("", url, count=1)))
    return [
        word
        for label, word in pairwise(["", *words])
        if not word.startswith(_MASK_PREFIX)
        and _is_token(word, is_labelled=bool(_SECRET_LABEL.fullmatch(label)))
    ]


def _is_token(word: str, *, is_labelled: bool) -> bool:
    if _HEXADECIMAL.search(word) and re.search("[a-fA-F]", word) and not word.isalpha():
        return True
    parts = re.split("[-_]", _SEASON_CODE.sub("", word))
    return any(_is_random(part, is_labelled=is_labelled) for part in parts)


def _is_random(text: str, *, is_labelled: bool) -> bool:
    min_length = _MIN_LENGTH if text in (text.lower(), text.upper()) else _MIN_MIXED_CASE_LENGTH
    segment_count = len(_SEGMENT.findall(text))
    return len(text) >= (_MIN_LABELLED_LENGTH if is_labelled else min_length) and (
        segment_count > min(len(text) / _MIN_NAME_SEGMENT_LENGTH, _MAX_NAME_SEGMENT_COUNT)
    )
