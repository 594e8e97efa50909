"""The attribute values of many items as arrays, so that a rule applies to all of them at once."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

import numpy as np
import pyarrow as pa

from encode.semantic.vocabulary import Vocabulary

_ORIGINS = ("title", "photo", "learnt")
"""The origin of an implied value is instead the attribute that implies it."""


class AttributeMatrix:
    """The values that each item has, with their confidence and origin."""

    def __init__(
        self, vocabulary: Vocabulary, title_values: Sequence[Mapping[str, list[str]]]
    ) -> None:
        """Start from the values that each item's title names."""
        self._vocabulary, self._item_count = vocabulary, len(title_values)
        self._origin_names = [*_ORIGINS, *vocabulary]
        self._origins = {name: np.zeros(self._item_count, np.int16) for name in vocabulary}
        self._confidences = {
            name: np.zeros((len(attribute.values), self._item_count), np.float32)
            for name, attribute in vocabulary.items()
        }
        rows_by_value = defaultdict(list)
        for row, values_by_name in enumerate(title_values):
            for name, values in values_by_name.items():
                for value in values:
                    rows_by_value[name, value].append(row)
        for (name, value), rows in rows_by_value.items():
            self._get_confidences(name, value)[rows] = 1

    def fill_unknown(self, name: str, value: str, origin: str, confidences: np.ndarray) -> None:
        """Give `value` to the items that have none of `name` and a non-zero confidence."""
        if confidences.any():
            mask = (confidences > 0) & ~self._confidences[name].any(0)
            self._get_confidences(name, value)[mask] = confidences[mask]
            self._origins[name][mask] = self._origin_names.index(origin)

    def replace_less_confident(
        self, name: str, rows: np.ndarray, values: Sequence[str], confidences: np.ndarray
    ) -> None:
        """Apply a photo's values, of shape (len(rows), len(values)), where they are surer."""
        known = self._confidences[name]
        is_surer = confidences.max(1, initial=0) > known.max(0)[rows]
        rows, confidences = rows[is_surer], confidences[is_surer]
        known[:, rows] = 0
        indices = np.array(list(map([*self._vocabulary[name].values].index, values)), int)
        known[indices[:, None], rows] = confidences.T
        self._origins[name][rows] = _ORIGINS.index("photo")

    def apply_rules(self, name: str) -> None:
        """Drop `name` where its conditions are unmet, and elsewhere add what its values imply."""
        attribute, confidences = self._vocabulary[name], self._confidences[name]
        for condition in attribute.requires.items():
            confidences *= self._get_confidences(*condition) > 0
        is_from_title = self._origins[name] == _ORIGINS.index("title")
        for condition in attribute.excludes.items():
            confidences *= is_from_title | (self._get_confidences(*condition) == 0)
        for value, value_confidences in zip(attribute.values.values(), confidences, strict=True):
            for implied_name, implied_value in value.implies.items():
                self.fill_unknown(implied_name, implied_value, name, value_confidences)

    def to_table(self) -> pa.Table:
        """Return one row per item and value, in item order. The column `row` is the item."""
        parts = []
        labels: list[tuple[str, str]] = []
        for name, confidences in self._confidences.items():
            indices, rows = np.divmod(np.flatnonzero(confidences > 0), max(self._item_count, 1))
            origins = self._origins[name][rows]
            parts.append((rows, indices + len(labels), origins, confidences[indices, rows]))
            labels += [(name, value) for value in self._vocabulary[name].values]
        columns = list(map(np.concatenate, zip(*parts, strict=True)))
        order = np.argsort(columns[0], kind="stable")
        rows, indices, origins, confidences = (column[order] for column in columns)
        names, values = zip(*labels, strict=True)
        return pa.table(
            {
                "row": rows,
                "attribute": pa.array(names).take(indices),
                "value": pa.array(values).take(indices),
                "origin": pa.array(self._origin_names).take(origins),
                "confidence": confidences,
            }
        )

    def _get_confidences(self, name: str, value: str) -> np.ndarray:
        """Return a view of shape (item_count,), which is 0 for an item without `value`."""
        return self._confidences[name][[*self._vocabulary[name].values].index(value)]
