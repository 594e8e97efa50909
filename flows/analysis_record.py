"""What the last analysis read and made, stored in `cache/analysis/`."""

import hashlib
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

import pyarrow as pa
from pydantic import BaseModel, ValidationError

from warehouse.files import atomic_write
from warehouse.workspace import Workspace


class StageRecord(BaseModel):
    """One execution of a stage. Names are qualified, such as `data.prices`."""

    arguments: str
    """A digest of the arguments that may differ between analyses of one configuration."""
    inputs: set[str]
    """The tables that it read, directly or through views and macros."""
    kinds: dict[str, str]
    """The kind of each object that it created."""
    retained: set[str]
    """The tables that keep their rows when it runs again."""
    references: dict[str, set[str]]
    """The objects that each of its views and macros refers to."""
    result_count: int
    """The number of Arrow tables that it returned."""
    is_reusable: bool

    def list_tables(self) -> set[str]:
        """Return the tables that it creates anew whenever it runs."""
        return {name for name, kind in self.kinds.items() if kind == "table"} - self.retained


class AnalysisRecord(BaseModel):
    """One analysis, and the conditions under which its database can be reused."""

    configuration: str = ""
    """A digest of the code, the settings, the model files and the ledger's earlier runs."""
    database_signature: str = ""
    run_id: int = 0
    model_version: str = ""
    arguments: str = ""
    """A digest of the date and of all settings, which some stages receive."""
    checksums: dict[str, str] = {}
    """Of the ledger's tables, at the end of the analysis."""
    stages: dict[str, StageRecord] = {}

    def list_inputs(self) -> set[str]:
        """Return the tables that any stage read."""
        return set().union(*(stage.inputs for stage in self.stages.values()))


def load_record(workspace: Workspace) -> AnalysisRecord:
    """Return the stored record, or an empty one if it is missing or damaged."""
    with suppress(OSError, ValidationError):
        return AnalysisRecord.model_validate_json(_get_record_path(workspace).read_bytes())
    return AnalysisRecord()


def save_record(
    workspace: Workspace, record: AnalysisRecord, results: Mapping[str, Sequence[pa.Table]]
) -> None:
    """Store `record`, and replace the stored results of the stages in `results`."""
    _get_record_path(workspace).unlink(missing_ok=True)
    for stage_name, tables in results.items():
        for index, table in enumerate(tables):
            with (
                atomic_write(_get_result_path(workspace, stage_name, index)) as path,
                pa.ipc.new_file(str(path), table.schema) as writer,
            ):
                writer.write_table(table)
    with atomic_write(_get_record_path(workspace)) as path:
        path.write_text(record.model_dump_json())


def load_results(workspace: Workspace, stage_name: str, count: int) -> list[pa.Table] | None:
    """Return the stage's stored tables, memory-mapped, or None if one is missing or damaged."""
    paths = (_get_result_path(workspace, stage_name, index) for index in range(count))
    with suppress(OSError, pa.ArrowInvalid):
        return [pa.ipc.open_file(pa.memory_map(str(path))).read_all() for path in paths]
    return None


def hash_values(*values: object) -> str:
    """Return a digest of the `repr` of `values`, which may hold secrets."""
    return hashlib.sha256(repr(values).encode()).hexdigest()


def _get_record_path(workspace: Workspace) -> Path:
    return workspace.analysis_cache_directory / "record.json"


def _get_result_path(workspace: Workspace, stage_name: str, index: int) -> Path:
    return workspace.analysis_cache_directory / f"{stage_name}-{index}.arrow"
