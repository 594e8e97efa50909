"""Read members of ZIP archives (including .xlsx workbooks) through paths below the archive."""

import io
import zipfile
import zlib
from pathlib import Path, PurePosixPath

ARCHIVE_ERRORS = (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError)
"""Raised by `zipfile` for corrupt, encrypted or unsupported archives."""


def get_member_path(archive_path: Path, member: zipfile.ZipInfo) -> Path:
    """Return a content-addressed path for `member`.

    Spreadsheet programs renumber their images on each save, so a member's name is no identity.
    """
    suffix = PurePosixPath(member.filename).suffix
    return archive_path / f"{member.CRC:08x}-{member.file_size}{suffix}"


def is_member_path(path: Path) -> bool:
    """Return whether `path` lies below a regular file."""
    return any(parent.is_file() for parent in path.parents)


def read_member(path: Path, max_bytes: int) -> bytes:
    """Return the content at a path from `get_member_path`. Archives may be nested.

    Raises:
        OSError: The member is missing, corrupt or larger than `max_bytes`.
    """
    archive_path = path.parent
    try:
        file = (
            archive_path
            if archive_path.is_file()
            else io.BytesIO(read_member(archive_path, 4 * max_bytes))
        )
        with zipfile.ZipFile(file) as archive:
            for member in archive.infolist():
                if path.stem.startswith(f"{member.CRC:08x}-"):
                    if member.file_size > max_bytes:
                        raise OSError(0, f"larger than {max_bytes // 2**20} MB")
                    return archive.read(member)
    except ARCHIVE_ERRORS as error:
        raise OSError(0, f"unreadable archive: {error}") from error
    raise OSError(0, f"not found in {archive_path.name}")
