"""The cache of converted models, which all workspaces of a user share."""

import os
import shutil
from pathlib import Path
from urllib.parse import quote

from filelock import FileLock
from platformdirs import user_cache_path

from encode.semantic.conversion import FORMAT_VERSION, convert_checkpoint
from encode.semantic.errors import SemanticModelError
from encode.semantic.hub import ProgressCallback, download_checkpoint, hash_checkpoint
from encode.semantic.weights import Checkpoint

CACHE_VARIABLE = "TRENDLOOM_MODEL_CACHE"


def get_cache_directory() -> Path:
    """Return the directory that has one subdirectory for each converted revision."""
    root = Path(os.getenv(CACHE_VARIABLE) or user_cache_path("trendloom") / "models")
    return root.expanduser() / f"semantic-{FORMAT_VERSION}"


def find_converted_model(name: str, revision: str | None = None) -> Path | None:
    """Return the directory of a converted model, if it is cached. Never uses the network.

    Without `revision`, a hub name means the revision that was first resolved for it.
    """
    if revision is None and Path(name).is_dir():
        revision = hash_checkpoint(Path(name))
    elif revision is None and _get_reference_path(name).exists():
        revision = _get_reference_path(name).read_text("utf-8")
    if revision and (directory := get_cache_directory() / revision).is_dir():
        return directory
    return None


def install_model(name: str, revision: str | None, on_progress: ProgressCallback) -> Path:
    """Download and convert a model unless it is cached, and return its directory."""
    if directory := find_converted_model(name, revision):
        return directory
    is_local = Path(name).is_dir()
    source = Path(name) if is_local else download_checkpoint(name, revision, on_progress)
    source_revision = hash_checkpoint(source) if is_local else source.name
    if is_local and revision not in (None, source_revision):
        raise SemanticModelError(
            f"The model in {name} has revision {source_revision}, but {revision} is required."
        )
    directory = get_cache_directory() / source_revision
    directory.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(directory.parent / "conversion.lock"):
        if not directory.is_dir():
            on_progress(f"Converting {name}", 0, 1)
            _convert_atomically(source, directory)
            on_progress(f"Converting {name}", 1, 1)
        if not is_local and (revision is None or not _get_reference_path(name).exists()):
            temporary = directory.parent / "reference.partial"
            temporary.write_text(source_revision, "utf-8")
            temporary.replace(_get_reference_path(name))
    return directory


def _get_reference_path(name: str) -> Path:
    return get_cache_directory() / f"{quote(name, safe='')}.revision"


def _convert_atomically(source: Path, directory: Path) -> None:
    # The name is fixed, so that the output of a killed conversion is removed by the next one.
    temporary = directory.with_name("conversion.partial")
    shutil.rmtree(temporary, ignore_errors=True)
    temporary.mkdir()
    try:
        convert_checkpoint(Checkpoint(source), temporary)
        temporary.rename(directory)
    finally:
        shutil.rmtree(temporary, ignore_errors=True)
