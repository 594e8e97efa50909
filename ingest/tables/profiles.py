"""Statistics of a column's content, measured on a sample of rows."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from functools import cached_property

from ingest.tables.cells import BLANKS, IMAGE_SUFFIX
from ingest.tables.columns import find_keywords, normalize_title
from ingest.tables.rows import Row
from spiders.numbers import create_number_parser
from warehouse.errors import TrendloomError

_BLOCK_COUNT = 40
_BLOCK_SIZE = 25
_MIN_SHARE = 0.8
_MAX_CELL_LENGTH = 400

URL = re.compile(r"(?:https?:)?//\S|www\.\S", re.IGNORECASE)
IMAGE = re.compile(rf"[^<>]*?{IMAGE_SUFFIX}(?!\w)", re.IGNORECASE)
DATE = re.compile(r"(?:\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.](?:\d{4}|\d\d))(?:$|[T ,])")
CODE = re.compile(r"(?=\D*\d)[\w./'-]{1,40}$")


class ColumnProfile:
    """The title and the sampled cells of one column."""

    def __init__(self, index: int, title: str, cells: Sequence[str]) -> None:
        self.index, self.title = index, title
        self.name, self.keywords = normalize_title(title), find_keywords(title)
        self.cells = ["" if text.lower() in BLANKS else text[:_MAX_CELL_LENGTH] for text in cells]
        self.value_counts = Counter(filter(None, self.cells))
        self.filled_count = self.value_counts.total()

    def get_share(self, predicate: Callable[[str], object]) -> float:
        """Return the share of non-blank cells that satisfy `predicate` without a ValueError."""
        match_count = 0
        for text, count in self.value_counts.items():
            try:
                match_count += count * bool(predicate(text))
            except ValueError:
                continue
        return match_count / max(self.filled_count, 1)

    def is_mostly(self, predicate: Callable[[str], object]) -> bool:
        """Return whether at least `_MIN_SHARE` of the non-blank cells satisfy `predicate`."""
        return self.get_share(predicate) >= _MIN_SHARE

    def has_keyword(self, *keywords: str) -> bool:
        """Return whether the title has any of `keywords`."""
        return not self.keywords.isdisjoint(keywords)

    @property
    def is_filled(self) -> bool:
        """Whether almost every cell has a value."""
        return self.filled_count >= min(0.95 * len(self.cells), max(len(self.cells) - 1, 2))

    @property
    def distinct_count(self) -> int:
        """The number of distinct non-blank values."""
        return len(self.value_counts)

    @cached_property
    def numbers(self) -> list[float | None]:
        """Each cell as an amount, or an empty list if the column is not mostly numeric."""
        parse = create_number_parser(self.value_counts, "money", currency="EUR")
        try:
            amounts: dict[str, float] = {}
            if self.is_mostly(lambda text: "%" not in text and parse(text) >= 0):
                self.get_share(lambda text: amounts.setdefault(text, parse(text)))
        except TrendloomError:
            return []
        return [amounts.get(text) for text in self.cells] if amounts else []

    @cached_property
    def is_text(self) -> bool:
        """Whether the cells are words, as opposed to numbers, codes, paths or markup."""
        return not self.numbers and self.is_mostly(
            lambda text: (
                re.search(r"[^\W\d_]{2}", text)
                and not text.startswith(("<", "{"))
                and not any(pattern.match(text) for pattern in (URL, IMAGE, DATE, CODE))
            )
        )


def profile_columns(header: Sequence[str], rows: Sequence[Row]) -> list[ColumnProfile]:
    """Profile each column on evenly spaced blocks of rows, which keep variants together."""
    stride = max(len(rows) // _BLOCK_COUNT, _BLOCK_SIZE)
    sample = [
        cells
        for start in range(0, len(rows), stride)
        for _, cells in rows[start : start + _BLOCK_SIZE]
    ]
    return [
        ColumnProfile(
            index, title, [cells[index] if index < len(cells) else "" for cells in sample]
        )
        for index, title in enumerate(header)
    ]
