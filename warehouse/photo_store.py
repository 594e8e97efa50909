"""The content-addressed photo store, in a directory or on any fsspec file system."""

import hashlib
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any

lazy import fsspec

from warehouse.errors import TrendloomError
from warehouse.files import atomic_write
from warehouse.photos import (
    MAX_STORED_SIDE,
    Photo,
    UnreadablePhotoError,
    decode_photo,
    transcode_photo,
)
from warehouse.workspace import Workspace
lazy from warehouse.settings import load_settings

QUARANTINE_SUFFIX = ".unreadable"
_PHOTO_SUFFIX = ".jpg"
_PHOTO_PATH = re.compile(r"/?(?P<shard>[0-9a-f]{2})/(?P<id>(?P=shard)[0-9a-f]{22})\.jpg")


class PhotoStoreError(TrendloomError):
    """The file system of the store failed, which implies nothing about any one photo."""


@dataclass(frozen=True)
class PhotoStore:
    """JPEG files, named by the hash of their original content. Safe for threads and processes."""

    root: Path | str
    """A directory, or an fsspec URL."""

    def __contains__(self, photo_id: str) -> bool:
        if isinstance(self.root, Path):
            with self._convert_errors():
                return (self.root / _get_relative_path(photo_id)).is_file()
        with self._locate_photo(photo_id) as (file_system, path):
            return file_system.isfile(path)

    def add(self, content: bytes) -> str:
        """Store an image file's `content` and return its id, or raise `UnreadablePhotoError`."""
        photo_id = hashlib.sha256(content).hexdigest()[:24]
        if photo_id not in self:
            self.write(photo_id, transcode_photo(content))
        return photo_id

    def decode(self, photo_id: str, long_side: int = MAX_STORED_SIDE) -> Photo:
        """Return the decoded photo, or raise `UnreadablePhotoError` if it is missing or corrupt."""
        return decode_photo(self.read(photo_id), long_side)

    def read(self, photo_id: str) -> bytes:
        """Return the JPEG, or raise `UnreadablePhotoError` if it is missing."""
        with self._locate_photo(photo_id) as (file_system, path), suppress(FileNotFoundError):
            return file_system.cat_file(path)
        raise UnreadablePhotoError("missing from the photo store")

    def write(self, photo_id: str, jpeg: bytes) -> None:
        """Store `jpeg` unchanged under `photo_id`, as when copying from another store."""
        if isinstance(self.root, Path):  # A crawler process then never imports fsspec.
            local_path = self.root / _get_relative_path(photo_id)
            with self._convert_errors(), atomic_write(local_path) as temporary_path:
                temporary_path.write_bytes(jpeg)
            return
        with self._locate_photo(photo_id) as (file_system, path):
            # Object stores have no directories, and `makedirs` would create a bucket.
            if not file_system.async_impl:
                file_system.makedirs(path.rpartition("/")[0], exist_ok=True)
            file_system.pipe_file(path, jpeg)

    def list_ids(self) -> set[str]:
        """Return the id of every photo. One listing is far cheaper than a lookup for each."""
        with self._open_file_system() as (file_system, root):
            if isinstance(self.root, Path):  # fsspec would stat each file.
                walk = os.walk(root, followlinks=True)
                paths = [f"{directory}/{name}" for directory, _, names in walk for name in names]
            else:
                paths = file_system.find(root)
        return {match["id"] for path in paths if (match := _PHOTO_PATH.fullmatch(path, len(root)))}

    def stat(self, photo_id: str) -> tuple[int, datetime]:
        """Return the photo's size in bytes and its modification time."""
        with self._locate_photo(photo_id) as (file_system, path):
            return file_system.size(path), file_system.modified(path)

    def quarantine(self, photo_id: str) -> None:
        """Rename an unreadable photo, so that it can be stored again without losing this file."""
        with self._locate_photo(photo_id) as (file_system, path), suppress(FileNotFoundError):
            file_system.cp_file(path, path.removesuffix(_PHOTO_SUFFIX) + QUARANTINE_SUFFIX)
            file_system.rm_file(path)

    def delete(self, photo_id: str) -> None:
        """Delete the photo permanently."""
        with self._locate_photo(photo_id) as (file_system, path):
            file_system.rm_file(path)

    @contextmanager
    def _locate_photo(self, photo_id: str) -> Iterator[tuple[Any, str]]:
        with self._open_file_system() as (file_system, root):
            yield file_system, f"{root}/{_get_relative_path(photo_id)}"

    @contextmanager
    def _open_file_system(self) -> Iterator[tuple[Any, str]]:
        with self._convert_errors():
            if isinstance(self.root, Path):
                yield fsspec.filesystem("file"), str(self.root)
            else:  # Other processes write to it, so listings must not be cached.
                yield fsspec.url_to_fs(self.root.rstrip("/"), use_listings_cache=False)

    @contextmanager
    def _convert_errors(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:  # Each fsspec backend has its own exception types.
            raise PhotoStoreError(f"The photo store {self.root} failed: {error}") from error


def _get_relative_path(photo_id: str) -> str:
    return f"{photo_id[:2]}/{photo_id}{_PHOTO_SUFFIX}"


def open_photo_store(workspace: Workspace) -> PhotoStore:
    """Return the store that the setting `photo_store` names, by default the workspace's own."""
    location = load_settings(workspace.settings_path).photo_store
    if not location:
        return PhotoStore(workspace.photo_directory)
    location = location.removeprefix("file://")
    if "://" in location:
        return PhotoStore(location)
    return PhotoStore(workspace.root / Path(location).expanduser())


def get_photo_stores(workspace: Workspace) -> set[PhotoStore]:
    """Return the configured store and the workspace's own, which the next run copies to it."""
    return {open_photo_store(workspace), PhotoStore(workspace.photo_directory)}
