"""Finds the database objects that a stage reads and writes, from the text of its statements.

Every identifier counts as a read of the object with that name. A column that is named like a table
therefore causes a needless rerun, but no dependency can be missed.
"""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cache
from typing import Any

from warehouse.database import Script

_SCHEMAS = ("ledger", "seen", "entered", "data", "main")
"""The prefixes of qualified names: two catalogs, and the schemas of the staging database."""
_TOKEN = re.compile(r"--[^\n]*|'[^']*'|([$\w.]+|;)")
_QUERY_TABLE = re.compile(r"query_table\(([^)]*)\)")
_WRITE = re.compile(
    r"\b(?:insert (?:or \w+ )?into|merge into|update|delete from|truncate(?: table)?"
    r"|(?:alter|drop|comment on) (?:macro table|\w+)(?: if exists)?) ([\w.]+)"
)
_CREATE = re.compile(r"create (?:or replace )?(table|view|macro) (if not exists )?([\w.]+)")


@dataclass
class SqlTrace:
    """The objects that a stage's statements refer to, by qualified name such as `data.prices`."""

    reads: set[str] = field(default_factory=set)
    writes: set[str] = field(default_factory=set)
    kinds: dict[str, str] = field(default_factory=dict)
    """The kind of each object created in the staging database, as DROP names it."""
    retained: set[str] = field(default_factory=set)
    """The tables created with IF NOT EXISTS."""
    references: dict[str, set[str]] = field(default_factory=dict)
    """The names in each created view and macro. They are read only when it is queried."""

    def add_script(
        self, default_schema: str, script: Script, parameters: Mapping[str, Any]
    ) -> None:
        """Add the statements of `script`, whose unqualified names are in `default_schema`."""
        other = _trace_sql(script.sql, default_schema)
        self.reads |= other.reads
        self.writes |= other.writes
        self.kinds |= other.kinds
        self.retained |= other.retained
        self.references |= other.references
        for expression in _QUERY_TABLE.findall(script.sql):
            self.reads.add(_qualify(_evaluate_table_name(expression, parameters), default_schema))


@cache
def _trace_sql(sql: str, default_schema: str) -> SqlTrace:
    trace = SqlTrace()
    for statement in _iter_statements(sql):
        names = {_qualify(word, default_schema) for word in statement.split()}
        trace.writes.update(_qualify(name, default_schema) for name in _WRITE.findall(statement))
        if statement.startswith("comment on"):
            continue
        if not (creation := _CREATE.match(statement)):
            trace.reads |= names
            continue
        kind, name = creation[1], _qualify(creation[3], default_schema)
        trace.writes.add(name)
        if not name.startswith(("ledger.", "seen.")):
            trace.kinds[name] = "macro table" if " as table " in statement else kind
        if kind != "table":
            schema = name.partition(".")[0]  # A view searches its own schema first.
            trace.references[name] = names | {_qualify(word, schema) for word in statement.split()}
            continue
        trace.reads |= names
        if creation[2]:
            trace.retained.add(name)
    return trace


def _iter_statements(sql: str) -> Iterator[str]:
    """Yield each statement as lower-case words, without comments, strings and punctuation."""
    words = filter(None, _TOKEN.findall(sql.lower().replace('"', "")))
    return (statement.strip() for statement in " ".join(words).split(";"))


def _evaluate_table_name(expression: str, parameters: Mapping[str, Any]) -> str:
    """Evaluate a concatenation of strings and parameters. Anything else raises `KeyError`."""
    parts = map(str.strip, expression.split("||"))
    return "".join(
        part.strip("'") if part.startswith("'") else parameters[part.removeprefix("$")]
        for part in parts
    )


def _qualify(name: str, default_schema: str) -> str:
    first, *rest = name.removeprefix("staging.").replace(".main.", ".").split(".")
    return f"{first}.{rest[0]}" if rest and first in _SCHEMAS else f"{default_schema}.{first}"
