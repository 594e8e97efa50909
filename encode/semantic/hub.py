"""Resolve a model name to a checkpoint directory and a revision."""

import hashlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

from tqdm import tqdm
lazy import httpx2
lazy import huggingface_hub
lazy from huggingface_hub.errors import HFValidationError

from encode.semantic.errors import ModelUnavailableError, SemanticModelError
from warehouse.errors import is_disk_full_error

type ProgressCallback = Callable[[str, int, int], None]
"""Receives a step's description, and its completed and total bytes or items."""

_FILE_PATTERNS = (
    "config.json",
    "preprocessor_config.json",
    "tokenizer.json",
    "tokenizer_config.json",
    "*.safetensors",
)


def ignore_progress(_description: str, _completed: int, _total: int) -> None:
    """Discard a progress report."""


def hash_checkpoint(directory: Path) -> str:
    """Return the revision of a local checkpoint: a digest of the files that conversion reads."""
    digest = hashlib.sha256()
    for path in sorted(path for pattern in _FILE_PATTERNS for path in directory.glob(pattern)):
        with path.open("rb") as file:
            digest.update(hashlib.file_digest(file, "sha256").digest())
    return digest.hexdigest()[:40]


def download_checkpoint(name: str, revision: str | None, on_progress: ProgressCallback) -> Path:
    """Return the snapshot directory of a hub model, which is named after its commit."""

    class ReportingBar(tqdm):
        disable: bool

        def __init__(self, *args: Any, **kwargs: Any) -> None:
            kwargs.pop("name", None)
            super().__init__(*args, **kwargs | {"disable": False})

        def display(self, *_args: Any, **_kwargs: Any) -> None:
            if self.unit == "B" and self.total:
                on_progress(f"Downloading {name}", int(self.n), int(self.total))

        def close(self) -> None:
            if not self.disable:  # Garbage collection closes a bar again, during a later step.
                self.display()
            self.disable = True

    try:
        return Path(
            huggingface_hub.snapshot_download(
                name, revision=revision, allow_patterns=[*_FILE_PATTERNS], tqdm_class=ReportingBar
            )
        )
    except HFValidationError as error:
        message = f"semantic_model={name!r} is neither a directory nor the name of a hub model."
        raise SemanticModelError(message) from error
    except (OSError, httpx2.HTTPError) as error:
        if isinstance(error, PermissionError) or is_disk_full_error(error):
            raise
        cause = str(error).partition("\n")[0]
        raise ModelUnavailableError(f"Cannot download the model {name}: {cause}") from error
