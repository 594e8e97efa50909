"""Recognise the subtotal and total rows of a report by their structure and their sums."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Callable
from functools import cache, lru_cache, partial
from itertools import compress
from operator import not_

import numpy as np

from ingest.encoded_columns import RowMask, merge_masks
from ingest.tables.encoded_grid import Grid, wrap_rows
from ingest.tables.rows import Row, get_images, get_link

_TOTAL_WORD = (
    r"(?:(?:grand|sub|sous|sotto|gesamt|zwischen|end|del|tussen)[- ]?)?"
    r"(?:tot(?:a{1,2}l(?:s|e|es|t)?|aux)(?: g[eé]n[eé]rale?| geral| complessivo)?|sum(?:me|ma|a)?"
    r"|gesamt|ergebnis|razem|celkem|összesen|toplam|yhteensä|i alt|итого?|всего"
    r"|合計|合计|小計|小计)"
)
_TOTAL_LABEL = re.compile(rf"(?:.+[\s:(-])?{_TOTAL_WORD}[\s:)]*", re.IGNORECASE)
_CONTAINS_TOTAL = re.compile(rf"\b{_TOTAL_WORD}\b", re.IGNORECASE)
_NUMBER = re.compile(
    r"(?:[A-Z]{3} )?[^\w-]{0,3}(-?\d[\d\s.,'\u2019]*)(?:\W{0,3}| [A-Za-zł]{2,3}\.?)"
)
_DOTTED_DATE = re.compile(r"\d+\.\d\d?\.\d+")
_SAMPLE_ROW_COUNT = 1000
_MAX_GROUP_COUNT = 50
_MIN_EVIDENCE = 3
_MAX_LABEL_LENGTH = 100
_BLOCK_ROW_COUNT = 1024


def drop_subtotals(rows: list[Row]) -> list[Row]:
    """Return the rows below a header without those that `find_subtotals` finds."""
    return list(compress(rows, ~find_subtotals(wrap_rows(rows))))


def find_subtotals(rows: Grid) -> RowMask:
    """Return whether each of the rows below a header aggregates other rows.

    An aggregate has one label at most, apart from group keys repeated from the row above. It
    leaves columns blank that data rows fill, or its numbers are sums of the rows above. A word
    such as "Total" is only supporting evidence, so a brand or an item of that name is kept.
    """
    return _SubtotalDetector(rows).classify_rows()


def has_total_word(label: str) -> bool:
    """Return whether `label` contains a word such as "Total"."""
    return len(label) <= _MAX_LABEL_LENGTH and bool(_CONTAINS_TOTAL.search(label))


class _SubtotalDetector:
    """Classifies rows in file order."""

    def __init__(self, rows: Grid) -> None:
        sample = [cells for _, cells in rows[:_SAMPLE_ROW_COUNT]]
        fill_counts = Counter(index for cells in sample for index, cell in enumerate(cells) if cell)
        self._usual_columns = [i for i, count in fill_counts.items() if 2 * count >= len(sample)]
        self._rows = rows
        self._group_starts = [0]
        """0, and the index of the row after each aggregate."""
        self._last_data_index = -1
        self._get_prefix_sum = cache(partial(_create_prefix_sum, rows))
        self._aggregate_sums: dict[tuple[int, str], list[float]] = defaultdict(lambda: [0.0])
        self._sparse_data_layouts: set[tuple[bool, ...]] = set()
        self._label_counts = Counter(cell for cells in sample for cell in cells)

    def classify_rows(self) -> RowMask:
        """Return whether each row is an aggregate. Only one with a blank or a total word can be."""
        rows = self._rows
        blank_masks = (rows.columns[index].match_rows(not_) for index in self._usual_columns)
        is_candidate = merge_masks(blank_masks, len(rows)) | rows.match_rows(cache(has_total_word))
        indexes = np.flatnonzero(is_candidate)
        is_aggregate = np.zeros(len(rows), bool)
        for index, (_, cells) in zip(map(int, indexes), rows.iterate_rows(indexes), strict=True):
            if index != self._group_starts[-1]:
                self._last_data_index = index - 1
            if self._is_aggregate(index, cells):
                is_aggregate[index] = True
                self._group_starts.append(index + 1)
        return is_aggregate

    def _is_aggregate(self, index: int, cells: list[str]) -> bool:
        blank_count = sum(i >= len(cells) or not cells[i] for i in self._usual_columns)
        previous = self._rows[self._last_data_index][1] if self._last_data_index >= 0 else []
        texts = {i: cell for i, cell in enumerate(cells) if cell and not _match_number(cell)}
        labels = [cell for i, cell in texts.items() if [cell] != previous[i : i + 1]]
        if len(labels) > 1 or any(get_link(cell) or get_images(cell) for cell in cells):
            return False
        label = labels[0] if labels else ""
        if blank_count and len(texts) == 1 and _TOTAL_LABEL.fullmatch(label):
            # Its numbers may be counts or means. Amid the data, one blank may be a missing value.
            is_at_edge = not previous or index == len(self._rows) - 1
            if blank_count > 1 or is_at_edge or label.lower() != "total":
                return True
        sum_count, group_size = self._match_sums(index, cells)
        if has_total_word(label):
            return group_size > 1 or (group_size == 1 and (blank_count > 0 or len(texts) == 1))
        is_generic_label = not texts or self._label_counts[label] > 1
        evidence = blank_count + sum_count + (group_size > 2) + is_generic_label
        is_sparse_sum = len(texts) < 2 and blank_count > 0 and group_size > 1
        # Rows that continue a product, one per size, are sparse too and may be sums by chance.
        layout = tuple(map(bool, cells))
        is_continuation = layout in self._sparse_data_layouts or 0 < len(label) <= len("XXL")
        if is_sparse_sum and evidence >= _MIN_EVIDENCE and not is_continuation:
            return True
        self._sparse_data_layouts.add(layout)
        return False

    def _match_sums(self, index: int, cells: list[str]) -> tuple[int, int]:
        """Return how many cells are sums over a group of preceding rows, and the group's size."""
        last_group = len(self._group_starts) - 1
        best_match = (0, 0)
        for group in {0, *range(last_group + 1)[-_MAX_GROUP_COUNT:]}:
            size = index - self._group_starts[group] - (last_group - group)
            if size and (
                count := sum(self._is_sum(c, i, group, index) for i, c in enumerate(cells))
            ):
                best_match = max(best_match, (count, size))
        return best_match

    def _is_sum(self, cell: str, column: int, group: int, stop: int) -> bool:
        """Return whether `cell` is the sum of the data rows from `group` to the row `stop`."""
        for decimal_mark in ".,":
            if value := _parse_number(cell, decimal_mark):
                sum_prefix = self._get_prefix_sum(column, decimal_mark)
                aggregate_sums = self._aggregate_sums[column, decimal_mark]
                for start in self._group_starts[len(aggregate_sums) :]:
                    aggregate = sum_prefix(start) - sum_prefix(start - 1)
                    aggregate_sums.append(aggregate_sums[-1] + aggregate)
                total = sum_prefix(stop) - sum_prefix(self._group_starts[group])
                total -= aggregate_sums[-1] - aggregate_sums[group]
                if math.isclose(value, total, abs_tol=0.011):
                    return True
        return False


def _create_prefix_sum(rows: Grid, column: int, decimal_mark: str) -> Callable[[int], float]:
    """Return a function that sums `column` over the first rows. It stores one sum per block."""
    numbers = rows.columns[column].map_values(partial(_parse_number, decimal_mark=decimal_mark))
    values, block_prefix_sums = np.array(numbers.values), [0.0]

    def sum_block(block: int, stop: int) -> float:
        return float(values[numbers.codes[block * _BLOCK_ROW_COUNT : stop]].sum())

    @lru_cache(2 * _MAX_GROUP_COUNT)
    def sum_prefix(stop: int) -> float:
        last_block = stop // _BLOCK_ROW_COUNT
        for block in range(len(block_prefix_sums) - 1, last_block):
            block_sum = sum_block(block, (block + 1) * _BLOCK_ROW_COUNT)
            block_prefix_sums.append(block_prefix_sums[-1] + block_sum)
        return block_prefix_sums[last_block] + sum_block(last_block, stop)

    return sum_prefix


def _match_number(cell: str) -> re.Match[str] | None:
    return None if _DOTTED_DATE.fullmatch(cell) else _NUMBER.fullmatch(cell)


def _parse_number(cell: str, decimal_mark: str) -> float:
    """Return the value of `cell` under an assumed decimal mark, or 0 if it is no number."""
    match = _match_number(cell)
    if not match or match[1].count(decimal_mark) > 1:
        return 0.0
    return float(re.sub(rf"[^\d{decimal_mark}-]", "", match[1]).replace(decimal_mark, "."))
