"""Checks of the libraries, the settings, the browser, the models and the free disk space."""

import os
import shutil
import subprocess
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import suppress
from importlib import metadata
from pathlib import Path

import numpy as np
from packaging.requirements import Requirement
from rich.filesize import decimal

from encode.inference import load_inference_pipeline
from encode.model_selection import resolve_model
from encode.semantic.cache import find_converted_model
from encode.semantic.model import SemanticModel
from spiders.crawl.chromium import find_chromium
from trendloom.doctor.findings import Finding, NonFatalError, run_check
from warehouse.errors import TrendloomError
from warehouse.formatting import format_count
from warehouse.settings import SEMANTIC_MODEL_OFF, Settings, load_settings
from warehouse.workspace import Workspace

_MIN_SPARE_BYTES = 2**29


def check_installation(workspace: Workspace) -> Iterator[Finding]:
    """Yield the findings. If the settings are invalid, the later checks use the defaults."""
    yield run_check("Libraries", _check_libraries, "Run ./install again.")
    yield (settings_finding := run_check("Settings", lambda: _check_settings(workspace)))
    settings = (
        load_settings(workspace.settings_path) if settings_finding.level == "ok" else Settings()
    )
    yield run_check("Browser", lambda: _check_browser(settings))
    yield run_check("Models", lambda: _check_models(workspace, settings))
    yield run_check("Semantic", lambda: _check_semantic_model(workspace, settings))
    yield run_check("Disk", lambda: _check_disk(workspace))


def _check_libraries() -> str:
    for requirement in map(Requirement, metadata.requires("trendloom") or ()):
        if requirement.marker:
            continue
        version = metadata.version(requirement.name)
        if not requirement.specifier.contains(version, prereleases=True):
            raise TrendloomError(f"{requirement} is needed, but {version} is installed.")
    return f"as Trendloom {metadata.version('trendloom')} needs them"


def _check_settings(workspace: Workspace) -> str:
    return format_count(len(load_settings(workspace.settings_path).sources), "source")


def _check_browser(settings: Settings) -> str:
    if not (path := find_chromium(settings.crawl.chromium)):
        raise NonFatalError(
            "Shops that need JavaScript will fail. Run `trendloom install-browser`."
        )
    result = subprocess.run([path, "--version"], capture_output=True, check=True, timeout=60)
    return result.stdout.decode().strip()


def _check_models(workspace: Workspace, settings: Settings) -> str:
    pipeline = load_inference_pipeline(workspace, settings)
    blank_image = np.zeros((64, 64, 3), np.uint8)
    pipeline.process_photo(blank_image)
    appearance = pipeline.autoencoder.encode(blank_image, (0, 0, 1, 1), "top")
    pipeline.autoencoder.decode(appearance.embedding)
    archives = [
        *workspace.model_directory.rglob("[!.]*.npz"),
        *workspace.cache_directory.glob("[!.]*.npz"),
    ]
    if damaged := [str(path) for path in archives if not _is_valid_archive(path)]:
        raise TrendloomError(f"Damaged: {', '.join(damaged)}. Delete; a run fits them again.")
    return pipeline.version


def _check_semantic_model(workspace: Workspace, settings: Settings) -> str:
    if settings.semantic_model == SEMANTIC_MODEL_OFF:
        return "off; only the shipped networks read photos"
    name, revision = resolve_model(workspace, settings)
    if not (directory := find_converted_model(name, revision)):
        raise NonFatalError(f"{name} is not installed. Run `trendloom install-models`.")
    model = SemanticModel(name, directory)
    model.embed_image(np.zeros((64, 64, 3), np.uint8))
    model.embed_text("a dress")
    return f"{name}, revision {model.revision[:12]}"


def _is_valid_archive(path: Path) -> bool:
    with suppress(zipfile.BadZipFile, zlib.error), zipfile.ZipFile(path) as archive:
        return archive.testzip() is None
    return False


def _check_disk(workspace: Workspace) -> str:
    directory = next(path for path in (workspace.root, *workspace.root.parents) if path.exists())
    if not os.access(directory, os.W_OK):
        raise TrendloomError(f"{directory} is not writable.")
    free_bytes = shutil.disk_usage(directory).free
    # A run writes the staging database beside the published one.
    required_bytes = (
        2 * workspace.published_path.stat().st_size if workspace.published_path.exists() else 0
    )
    if free_bytes < required_bytes + _MIN_SPARE_BYTES:
        error_type = TrendloomError if free_bytes <= required_bytes else NonFatalError
        raise error_type(f"Only {decimal(free_bytes)} is free. See `trendloom reclaim`.")
    return f"{decimal(free_bytes)} free"
