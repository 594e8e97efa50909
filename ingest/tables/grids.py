"""Read a table file of any supported format as rows of text cells."""

import csv
import gzip
import io
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from itertools import chain
from pathlib import Path, PurePosixPath
from typing import IO, cast

import chardet
import pyarrow as pa
from lxml import etree
from python_calamine import CalamineError

from ingest.tables.delimited import parse_delimited
from ingest.tables.encoded_grid import Grid, wrap_rows
from ingest.tables.rows import MAX_BYTES, HeaderScorer, check_size
from ingest.tables.structured import parse_json_lines, parse_parquet
from ingest.tables.workbooks import read_workbook
from warehouse.archives import ARCHIVE_ERRORS, get_member_path
from warehouse.errors import TrendloomError

_WORKBOOK_SUFFIXES = (".xlsx", ".xlsm", ".xls", ".ods")
_JSON_LINES_SUFFIXES = (".jsonl", ".ndjson")
_FORMAT_SUFFIXES = (".csv", ".tsv", ".txt", *_WORKBOOK_SUFFIXES, *_JSON_LINES_SUFFIXES, ".parquet")
TABLE_SUFFIXES = (*_FORMAT_SUFFIXES, ".zip")
"""Each may be followed by .gz."""

_ENCODINGS = (
    *("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"),
    *("cp1252", "cp1250", "cp1251", "cp1254"),
)
_FORMAT_ERRORS = (
    *(CalamineError, csv.Error, gzip.BadGzipFile, pa.ArrowException, etree.XMLSyntaxError),
    *(IndexError, ValueError, *ARCHIVE_ERRORS),
)

type Grids = dict[str, Grid]


def is_table_file(path: Path) -> bool:
    """Return whether the file name is that of a table, compressed or not."""
    return _get_format_suffix(path.name) in TABLE_SUFFIXES


def read_grids(
    path: Path, score_header: HeaderScorer, encoding: str | None = None, max_bytes: int = MAX_BYTES
) -> Grids:
    """Return the non-empty rows of each sheet or archived table, by label.

    Args:
        score_header: Rates a row as a header. Selects the delimiter of a text table.
        encoding: Overrides the detected encoding of a text table.
        max_bytes: Limit of the decompressed size. That of a workbook is `MAX_BYTES` at most.
    """
    reader = _GridReader(score_header, encoding, max_bytes)
    try:
        if path.suffix.lower() == ".zip":
            grids = reader.read_archive(path)
        else:
            with gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb") as file:
                grids = reader.parse_file(cast(IO[bytes], file), path, path.name)
    except _FORMAT_ERRORS as error:
        raise TrendloomError(f"It cannot be read as a {path.suffix} file: {error}.") from error
    if not any(grids.values()):
        raise TrendloomError("It is empty.")
    return grids


def format_first_row(grids: Grids) -> str:
    """Return the start of the first row, for a message about a missing header."""
    return ", ".join(next(cells for rows in grids.values() for _, cells in rows))[:150]


def _get_format_suffix(file_name: str) -> str:
    return PurePosixPath(file_name.lower().removesuffix(".gz")).suffix


@dataclass(frozen=True)
class _GridReader:
    score_header: HeaderScorer
    encoding: str | None
    max_bytes: int

    def parse_file(self, file: IO[bytes], path: Path, label: str) -> Grids:
        """Parse `file` in the format that the suffix of `path` names, by default as CSV."""
        suffix = _get_format_suffix(path.name)
        _check_file_size(file, MAX_BYTES if suffix in _WORKBOOK_SUFFIXES else self.max_bytes)
        if suffix in _WORKBOOK_SUFFIXES:
            sheets = read_workbook(file.read(), path, label)
            return {sheet_label: wrap_rows(rows) for sheet_label, rows in sheets.items()}
        if suffix == ".parquet":
            return {label: parse_parquet(file, self.max_bytes)}
        encoding = self.encoding or _detect_encoding(file)
        try:
            with io.TextIOWrapper(file, encoding, newline="") as text:
                if suffix in _JSON_LINES_SUFFIXES:
                    return {label: parse_json_lines(_read_lines(text), self.max_bytes)}
                return {label: parse_delimited(partial(_read_lines, text), self.score_header)}
        except (LookupError, UnicodeError) as error:
            # The position in a UnicodeDecodeError is relative to the stream's buffer.
            cause = error.reason if isinstance(error, UnicodeDecodeError) else error
            raise TrendloomError(
                f"It is not text in the encoding {encoding!r}: {cause}."
            ) from error

    def read_archive(self, path: Path) -> Grids:
        """Read every table in a ZIP file. A cell that names another member becomes its path."""
        grids: Grids = {}
        with zipfile.ZipFile(path) as archive:
            members = {
                name: member
                for member in archive.infolist()
                if not (name := PurePosixPath(member.filename)).name.startswith(".")
                and not member.is_dir()
            }
            tables = [name for name in members if name.suffix.lower() in _FORMAT_SUFFIXES]
            if not tables:
                raise TrendloomError(f"It contains no table ({', '.join(_FORMAT_SUFFIXES)}).")
            check_size(sum(members[name].file_size for name in tables), self.max_bytes)
            for name in sorted(tables):
                table_path = get_member_path(path, members[name])
                with archive.open(members[name]) as file:
                    table_grids = self.parse_file(file, table_path, f"{path.name}, {name}")
                member_paths = {
                    str(other.relative_to(name.parent)): str(get_member_path(path, member))
                    for other, member in members.items()
                    if other.is_relative_to(name.parent) and other not in tables
                }
                resolve_cell = partial(_resolve_member_name, member_paths)
                grids |= {
                    label: grid.map_cells(resolve_cell) for label, grid in table_grids.items()
                }
        return grids


def _check_file_size(file: IO[bytes], max_bytes: int) -> None:
    """Check the size of `file` without holding it in memory, or decompressing past the limit."""
    file.seek(max_bytes)
    check_size(max_bytes + len(file.read(1)), max_bytes)
    file.seek(0)


def _detect_encoding(file: IO[bytes]) -> str:
    """Detect the encoding from the first block of `MAX_BYTES` that is not plain ASCII."""
    content = b""
    while content.isascii() and (block := file.read(MAX_BYTES)):
        content = block
    result = chardet.detect(content, max_bytes=MAX_BYTES, include_encodings=_ENCODINGS)
    return str(result["encoding"])


def _read_lines(text: IO[str]) -> Iterator[str]:
    text.seek(0)
    return chain([text.readline().removeprefix("\N{BYTE ORDER MARK}")], text)


def _resolve_member_name(member_paths: dict[str, str], cell: str) -> str:
    return member_paths.get(cell.replace("\\", "/"), cell)
