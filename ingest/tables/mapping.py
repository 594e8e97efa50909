"""The assignment of a table's columns to fields, and its description for the user."""

import shlex
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field

from ingest.tables.columns import normalize_title
from ingest.tables.profiles import ColumnProfile
from warehouse.settings import AUTO_COLUMN

_AUXILIARY_LABELS = {"row_id": "parent id", "stock": "in_stock"}


@dataclass
class ColumnMapping:
    """The column of each field.

    A key is one of `COLUMN_NAMES` or an auxiliary field. A field that spans several columns has
    further keys with a suffix after a colon, such as "images:7".
    """

    profiles: list[ColumnProfile]
    columns: dict[str, ColumnProfile] = field(default_factory=dict)
    overridden: set[str] = field(default_factory=set)
    """Fields that the user set, which inference leaves unchanged."""
    questions: list[tuple[str, str]] = field(default_factory=list)
    """Each ambiguity that only the user can resolve, with the override that answers "yes"."""
    has_optional_price: bool = False
    """Whether a blank price means that the list price applies."""

    def is_open(self, name: str) -> bool:
        """Return whether inference may still assign the field `name`."""
        return name not in self.columns and name not in self.overridden

    def get_unused(self) -> list[ColumnProfile]:
        """Return the columns that no field uses."""
        return [profile for profile in self.profiles if profile not in self.columns.values()]

    def find_candidates(self, predicate: Callable[[ColumnProfile], object]) -> list[ColumnProfile]:
        """Return the unused, non-blank columns that satisfy `predicate`."""
        return [column for column in self.get_unused() if column.filled_count and predicate(column)]

    def assign_column(
        self,
        name: str,
        predicate: Callable[[ColumnProfile], object],
        key: Callable[[ColumnProfile], tuple[float, ...]] = lambda _: (),
    ) -> None:
        """Give an open field the candidate with the highest `key`, the leftmost on a tie."""
        if self.is_open(name) and (candidates := self.find_candidates(predicate)):
            self.columns[name] = max(candidates, key=key)

    def share_column(
        self,
        name: str,
        predicate: Callable[[ColumnProfile], object],
        key: Callable[[ColumnProfile], tuple[float, ...]] = lambda _: (),
    ) -> None:
        """Assign a column as `assign_column` does, even if another field uses it."""
        candidates = [c for c in self.profiles if c.filled_count and predicate(c)]
        if self.is_open(name) and candidates:
            self.columns[name] = max(candidates, key=key)

    def discard_column(self, name: str, predicate: Callable[[ColumnProfile], object]) -> None:
        """Reopen an inferred field if its column satisfies `predicate`."""
        if name in self.columns and name not in self.overridden and predicate(self.columns[name]):
            del self.columns[name]

    def apply_overrides(self, overrides: Mapping[str, str]) -> None:
        """Assign the columns that the user named. Titles that this table lacks are skipped."""
        for name, titles in overrides.items():
            alternatives = titles.removesuffix(f"|{AUTO_COLUMN}")
            columns = self._find_columns(alternatives) or [
                column for title in alternatives.split("|") for column in self._find_columns(title)
            ]
            if columns or not titles:
                self.overridden.add(name)
            for position, column in enumerate(columns if name == "images" else columns[:1]):
                self.columns[f"{name}:{column.index}" if position else name] = column

    def _find_columns(self, title: str) -> list[ColumnProfile]:
        name = normalize_title(title)
        matches = [c for c in self.profiles if title and c.title.casefold() == title.casefold()]
        return (matches or [c for c in self.profiles if name and c.name == name])[:1]

    def add_question(self, question: str, name: str, column: ColumnProfile) -> None:
        """Record a question whose answer "yes" is to assign `column` to the field `name`."""
        self.questions.append((question, f"{name}={column.title}"))

    def get_fields(self, column: ColumnProfile) -> list[str]:
        """Return the names of the fields that use `column`."""
        names = (key.partition(":")[0] for key, other in self.columns.items() if other is column)
        return [_AUXILIARY_LABELS.get(name, name) for name in names]

    def describe(self) -> Iterator[str]:
        """Yield the used columns, the unused columns and each question, one per line."""
        yield "Columns: " + ", ".join(
            f"{column.title} \N{RIGHTWARDS ARROW} {' and '.join(names)}"
            for column in self.profiles
            if (names := self.get_fields(column))
        )
        unused = [column.title for column in self.get_unused()]
        missing = [name for name in ("name", "price", "images") if self.is_open(name)]
        if "list_price" in self.columns and "price" in missing:
            missing.remove("price")
        yield (
            f"Unused columns: {', '.join(unused) or 'none'}. "
            + (f"No column found for: {', '.join(missing)}. " if missing else "")
            + "To change the mapping, add --column NAME=HEADER."
        )
        for question, override in self.questions:
            yield f"{question} If so, add --column {shlex.quote(override)}"
