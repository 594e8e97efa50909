"""Previews and stores the files that a user uploads, so that runs can read them again."""

import hashlib
import io
import re
import tempfile
import zipfile
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path, PurePath
from typing import NamedTuple

from ingest.tables.feeds import is_merchant_feed
from ingest.tables.grids import is_table_file
from ingest.tables.image_paths import get_unique_suffixes
from ingest.tables.sheets import Sheet, infer_sheets, select_sheets
from warehouse.archives import ARCHIVE_ERRORS
from warehouse.errors import TrendloomError
from warehouse.files import atomic_write
from warehouse.settings import COLUMN_NAMES
from warehouse.workspace import Workspace

type Upload = tuple[str, bytes]
"""A file's name and content."""

_MAX_EXTRACTED_BYTES = 2**30
_MAX_EXAMPLE_LENGTH = 70


class ColumnPreview(NamedTuple):
    """One column of a previewed sheet, and the fields that it fills."""

    title: str
    example: str
    fields: list[str]


@dataclass(frozen=True)
class TablePreview:
    """How a run would read one uploaded sheet."""

    label: str
    row_count: int
    columns: list[ColumnPreview]
    titles: dict[str, str]
    """The title of the column of each mapped field in `COLUMN_NAMES`."""
    questions: list[str]


def store_uploads(workspace: Workspace, source: str, uploads: Iterable[Upload]) -> list[Path]:
    """Write the uploads, and return what to read: the tables, or else the whole directory."""
    slug = "-".join(re.findall("[a-z0-9]+", source.lower()))[:40]
    directory = (
        workspace.upload_directory / f"{slug}-{hashlib.sha256(source.encode()).hexdigest()[:8]}"
    )
    files = _extract_files(uploads)
    tables = _find_tables(files)
    if tables:
        # A table's paths are matched by their ends, whatever directories its photos came in.
        suffixes = get_unique_suffixes(files)
        paths = {path: next(iter(suffixes[path]), path) for path in files}
        files = {paths[path]: content for path, content in files.items()}
        tables = [paths[path] for path in tables]
        directory = _select_directory(directory, tables[0], files)
    _write_files(directory, files)
    return [directory / path for path in tables] or [directory]


def preview_tables(
    uploads: Iterable[Upload], columns: Mapping[str, str], encoding: str | None = None
) -> list[TablePreview]:
    """Return the column mapping of each uploaded table. The other parameters are as in `Source`."""
    files = _extract_files(uploads)
    previews: list[TablePreview] = []
    with tempfile.TemporaryDirectory() as name:
        for path in _find_tables(files):
            _write_files(Path(name), {path: files[path]})
            try:
                sheets = infer_sheets(Path(name, path), columns, encoding)
            except TrendloomError as error:
                raise TrendloomError(f"{path}: {error}") from error
            previews += map(_build_preview, select_sheets(sheets) or sheets[:1])
    return previews


def _build_preview(sheet: Sheet) -> TablePreview:
    mapping = sheet.mapping
    return TablePreview(
        label=sheet.label,
        row_count=len(sheet.rows),
        columns=[
            ColumnPreview(
                column.title,
                next(iter(column.value_counts), "")[:_MAX_EXAMPLE_LENGTH],
                mapping.get_fields(column),
            )
            for column in mapping.profiles
        ],
        titles={n: mapping.columns[n].title for n in COLUMN_NAMES if n in mapping.columns},
        questions=[question for question, _ in mapping.questions],
    )


def _extract_files(uploads: Iterable[Upload]) -> dict[PurePath, bytes]:
    """Return the content at each relative path, with ZIP archives replaced by their members."""
    files: dict[PurePath, bytes] = {}
    for upload in uploads:
        is_archive = upload[0].lower().endswith(".zip")
        for name, content in _read_archive(*upload) if is_archive else [upload]:
            parts = (part.lstrip(".") for part in re.split(r"[/\\]", name))
            path = PurePath(*filter(None, parts))
            if path.name and files.setdefault(path, content) != content:
                raise TrendloomError(
                    f"Two different files are named {path}. Upload them in one ZIP file, in the "
                    "directories that the table names."
                )
    return files


def _read_archive(name: str, content: bytes) -> Iterator[Upload]:
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            if sum(member.file_size for member in archive.infolist()) > _MAX_EXTRACTED_BYTES:
                raise TrendloomError(f"{name} is larger than 1 GB uncompressed. Split it.")
            for member in archive.infolist():
                if not member.is_dir() and not PurePath(member.filename).name.startswith("."):
                    yield member.filename, archive.read(member)
    except ARCHIVE_ERRORS as error:
        raise TrendloomError(f"{name} cannot be read as a ZIP file: {error}.") from error


def _find_tables(files: Mapping[PurePath, bytes]) -> list[PurePath]:
    """Return the tables. A .txt file beside another table is documentation."""
    tables = [
        path
        for path, content in files.items()
        if is_table_file(Path(path)) or is_merchant_feed(Path(path), content)
    ]
    return [path for path in tables if path.suffix.lower() != ".txt"] or tables


def _select_directory(directory: Path, table: PurePath, files: Mapping[PurePath, bytes]) -> Path:
    """Give a new table its own directory if its photos would overwrite an earlier table's."""
    own_directory = directory / table.name.replace(".", "-")
    has_conflict = not (directory / table).exists() and any(
        (directory / path).is_file() and (directory / path).read_bytes() != content
        for path, content in files.items()
    )
    return own_directory if has_conflict or (own_directory / table).exists() else directory


def _write_files(directory: Path, files: Mapping[PurePath, bytes]) -> None:
    for path, content in files.items():
        try:
            with atomic_write(directory / path) as temporary_path:
                temporary_path.write_bytes(content)
        except OSError as error:
            raise TrendloomError(f"{path} cannot be stored: {error.strerror}.") from error
