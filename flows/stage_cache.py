"""Skips each stage whose inputs are those of the last analysis.

The staging database starts as a copy of that analysis. A stage that must run again first loses the
objects that it created, except the tables that it creates with IF NOT EXISTS.
"""

from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from datetime import date
from functools import partial
from pathlib import Path
from typing import Any, get_type_hints

import pyarrow as pa

from flows.analysis_record import (
    AnalysisRecord,
    StageRecord,
    hash_values,
    load_record,
    load_results,
    save_record,
)
from flows.context import RunContext
from flows.sql_trace import SqlTrace
from flows.table_changes import TableChanges
from warehouse.database import Database, Script, load_script
from warehouse.published import discard_analysis, restore_analysis
from warehouse.settings import Settings
from warehouse.source_files import stat_files, stat_source_files

_HASH_RUNS = load_script(__file__, "hash_runs")

_PACKAGES = ("encode", "flows", "ingest", "rank", "recommend", "sonify", "spiders", "warehouse")
_VARIABLE_ARGUMENT_TYPES = (str, int, float, date, Settings)
"""Any other argument is a stage's result, or is determined by the configuration."""
_RUN_TABLES = {"data.workspace", "data.runs", "data.problems"}
"""Tables that change with every run, and from which no stage computes anything."""


class StageCache:
    """The last analysis, and what this one has done so far.

    Create it before reading any configuration file, so that an edit during the run is a change.
    """

    def __init__(self, run: RunContext) -> None:
        """Make the staging database a copy of the last analysis, unless it must be rebuilt."""
        self._run, workspace = run, run.workspace
        self._configuration = (
            run.settings.model_copy(update={"sources": ()}),
            stat_files(filter(Path.exists, [workspace.vocabulary_path])),
            stat_source_files(*_PACKAGES),
        )
        previous = load_record(workspace)
        if not (
            previous.configuration == self._hash_configuration(previous.run_id)
            and restore_analysis(workspace, run.ledger, previous.database_signature)
        ):
            discard_analysis(workspace)
            previous = AnalysisRecord()
        self._previous = previous
        self._current = AnalysisRecord(
            run_id=run.run_id, arguments=hash_values(run.today, run.settings)
        )
        self._changes = TableChanges(workspace, run.ledger, previous.checksums)
        self._unchanged_results: list[pa.Table] = []
        self._new_results: dict[str, list[pa.Table]] = {}

    def compare_inputs(self, model_version: str, user_tables: Mapping[str, bool]) -> bool:
        """Prepare the analysis, and return whether any stage may have to run.

        Args:
            user_tables: Whether each table of the user data has changed.
        """
        previous, self._current.model_version = self._previous, model_version
        self._changes.add_user_tables(user_tables)
        is_same_model = model_version == previous.model_version
        if previous.stages and (not is_same_model or self._changes.has_new_crawls()):
            # Nearly every table will differ, so none is compared.
            self._drop_objects(previous.stages.values(), keep_retained=is_same_model)
            previous.stages = {}
        if (
            self._run.refit
            or not previous.stages
            or previous.arguments != self._current.arguments
            or not all(stage.is_reusable for stage in previous.stages.values())
            or self._changes.has_changed(previous.list_inputs())
        ):
            return True
        self._current.stages = previous.stages
        return False

    def call_if_changed(
        self, call: Callable[..., Any], stage: Callable[..., Any], /, *args: Any, **kwargs: Any
    ) -> Any:
        """Return the stage's last result, or `call` it if an input changed or `refit` is set."""
        name, arguments = stage.__name__, [*args, *kwargs.values()]
        digest = hash_values(
            *(arg for arg in arguments if isinstance(arg, _VARIABLE_ARGUMENT_TYPES))
        )
        old_tables = None
        if previous := self._previous.stages.get(name):
            old_tables = load_results(self._run.workspace, name, previous.result_count)
            if (
                old_tables is not None
                and previous.is_reusable
                and previous.arguments == digest
                and not kwargs.get("refit")
                and all(map(self._is_unchanged_result, _list_tables(arguments)))
                and not self._changes.has_changed(previous.inputs)
            ):
                self._current.stages[name] = previous
                self._unchanged_results += old_tables
                return _rebuild_result(stage, old_tables)
            self._changes.hash_old_tables(previous.list_tables() & self._previous.list_inputs())
            self._drop_objects([previous], keep_retained=True)

        trace = SqlTrace()
        result = call(stage, *(self._trace_argument(arg, trace) for arg in args), **kwargs)
        tables = self._new_results[name] = _list_tables([result])
        self._unchanged_results += (
            new for new, old in zip(tables, old_tables or (), strict=False) if new.equals(old)
        )
        self._reject_foreign_writes(name, trace)
        self._changes.add_writes(trace.writes)
        self._current.stages[name] = StageRecord(
            arguments=digest,
            inputs=self._resolve_tables(trace.reads, trace.references),
            kinds=trace.kinds,
            retained=trace.retained,
            references=self._select_known_references(trace),
            result_count=len(tables),
            # Any other result is a warning, whose cause may be transient.
            is_reusable=bool(trace.reads or trace.kinds) and bool(tables or not result),
        )
        return result

    def save(self, database_signature: str) -> None:
        """Record this analysis, whose database has been published."""
        record = self._current
        record.database_signature = database_signature
        record.configuration = self._hash_configuration(record.run_id)
        record.checksums = self._changes.hash_ledger_tables(record.list_inputs())
        with suppress(OSError):  # After a full disk, the next run rebuilds the database.
            save_record(self._run.workspace, record, self._new_results)

    def _hash_configuration(self, run_id: int) -> str:
        """Return a digest of what a database may be reused under.

        Removing, renaming or restoring a source changes the runs up to `run_id`. The rebuild then
        starts from an empty file, so that no free block holds a removed row.
        """
        model_files = stat_files(self._run.workspace.model_directory.glob("*"))
        runs = self._run.ledger.fetch_value(_HASH_RUNS, run_id=run_id)
        return hash_values(self._configuration, model_files, runs)

    def _is_unchanged_result(self, table: pa.Table) -> bool:
        return any(table is result for result in self._unchanged_results)

    def _trace_argument(self, argument: object, trace: SqlTrace) -> object:
        if not isinstance(argument, Database):
            return argument
        default_schema = "ledger" if argument is self._run.ledger else "main"
        return Database(argument.connection, partial(trace.add_script, default_schema))

    def _drop_objects(self, stages: Iterable[StageRecord], *, keep_retained: bool) -> None:
        """Drop, and then checkpoint: otherwise the new tables could not reuse the freed blocks."""
        drops = (
            f"DROP {kind} IF EXISTS staging.{name};"
            for stage in stages
            for name, kind in sorted(stage.kinds.items())
            if not (keep_retained and name in stage.retained)
        )
        self._run.ledger.execute(Script("".join([*drops, "CHECKPOINT staging"])))

    def _reject_foreign_writes(self, name: str, trace: SqlTrace) -> None:
        for owner, stage in self._current.stages.items():
            if objects := trace.writes & stage.kinds.keys():
                raise AssertionError(
                    f"{name} modifies {sorted(objects)} of {owner}, so neither could be skipped."
                )

    def _select_known_references(self, trace: SqlTrace) -> dict[str, set[str]]:
        known = self._changes.source_tables.union(
            trace.kinds, *(stage.kinds for stage in self._current.stages.values())
        )
        return {name: names & known for name, names in trace.references.items()}

    def _resolve_tables(self, names: set[str], references: dict[str, set[str]]) -> set[str]:
        """Return the inputs among `names`, and behind the views and macros among them."""
        tables = set(self._changes.source_tables)
        for stage in self._current.stages.values():
            references = references | stage.references
            tables |= stage.list_tables() | stage.retained
        resolved: set[str] = set()
        while names := names - resolved:
            resolved |= names
            names = set().union(*(references.get(name, ()) for name in names))
        return (resolved & tables) - _RUN_TABLES


def _list_tables(values: Iterable[object]) -> list[pa.Table]:
    """Return the Arrow tables among `values`, and among the fields of tuples."""
    fields = (
        field for value in values for field in (value if isinstance(value, tuple) else [value])
    )
    return [field for field in fields if isinstance(field, pa.Table)]


def _rebuild_result(stage: Callable[..., Any], tables: list[pa.Table]) -> Any:
    """Return `tables` as the stage's return type: a table, a named tuple or an empty list."""
    if not tables:
        return []
    result_type = get_type_hints(stage)["return"]
    return tables[0] if result_type is pa.Table else result_type(*tables)
