"""Selects the semantic model that a workspace uses, and pins its revision.

A workspace without a pinned revision runs on the shipped networks while the model is unavailable.
Once a revision is pinned, only the setting `semantic_model` changes it.
"""

from dataclasses import dataclass, replace
from pathlib import Path

from pydantic import BaseModel, ValidationError

from encode.inference import InferencePipeline, load_inference_pipeline, load_semantic_heads
from encode.semantic.errors import ModelUnavailableError
from warehouse.errors import TrendloomError
from warehouse.files import atomic_write
from warehouse.progress import report_progress
from warehouse.publication import Publication
from warehouse.settings import SEMANTIC_MODEL_OFF, Settings, load_settings
from warehouse.workspace import Workspace
lazy from encode.semantic.model import SemanticModel, load_model

_MISSING_FEATURES = (
    "Only the shipped networks read the photos, so most attributes come from titles alone, "
    "search by words uses only titles, categories are not checked, and styles follow colour more. "
    "Titles are understood only in the languages that have a word list."
)


class ModelPin(BaseModel, frozen=True):
    """The model of a workspace's last run."""

    setting: str
    """The value of `semantic_model`."""
    revision: str | None
    """None if that run used only the shipped networks."""


@dataclass(frozen=True)
class ModelSelection:
    """The semantic model to use, or a notice of why there is none and what is missing."""

    model: SemanticModel | None
    notices: list[str]


def read_model_pin(workspace: Workspace) -> ModelPin | None:
    """Return the workspace's pin, or None before its first run that needs a model."""
    path = _get_pin_path(workspace)
    try:
        return ModelPin.model_validate_json(path.read_bytes()) if path.exists() else None
    except ValidationError as error:
        raise TrendloomError(f"{path} is damaged. Restore it, or delete it.") from error


def resolve_model(workspace: Workspace, settings: Settings) -> tuple[str, str | None]:
    """Return the configured model's hub name or directory, and its revision if one is pinned."""
    setting, pin = settings.semantic_model, read_model_pin(workspace)
    directory = workspace.root / Path(setting).expanduser()
    name = str(directory.resolve()) if directory.is_dir() else setting
    return name, pin.revision if pin and pin.setting == setting else None


def select_model(workspace: Workspace, settings: Settings) -> ModelSelection:
    """Load the configured model, downloading and converting it if necessary.

    Raises:
        ModelUnavailableError: It cannot be downloaded, and the workspace has a pinned revision.
    """
    if settings.semantic_model == SEMANTIC_MODEL_OFF:
        return ModelSelection(None, [f'semantic_model is "off". {_MISSING_FEATURES}'])
    try:
        model = install_semantic_model(workspace, settings)
    except ModelUnavailableError as error:
        if (pin := read_model_pin(workspace)) and pin.revision:
            raise ModelUnavailableError(
                f"{str(error).rstrip('.')}. This workspace uses a semantic model, so its results "
                "stay as they are, and what was collected is kept for the next run. Connect and "
                'run `trendloom install-models`, or set semantic_model = "off".'
            ) from error
        advice = "The next run with a connection, or `trendloom install-models`, downloads it."
        return ModelSelection(None, [f"{str(error).rstrip('.')}. {_MISSING_FEATURES} {advice}"])
    return ModelSelection(model, [])


def pin_model(workspace: Workspace, settings: Settings) -> ModelSelection:
    """Select the model for a run and record it. Notices are returned only if the record changes."""
    selection = select_model(workspace, settings)
    revision = selection.model.revision if selection.model else None
    pin = ModelPin(setting=settings.semantic_model, revision=revision)
    if pin == read_model_pin(workspace):
        return replace(selection, notices=[])
    with atomic_write(_get_pin_path(workspace)) as temporary_path:
        temporary_path.write_text(pin.model_dump_json(), "utf-8")
    return selection


def load_published_model(publication: Publication) -> SemanticModel | None:
    """Return the revision that embedded the garments of `publication`, if it has one."""
    versions = publication.get_model_versions()
    if versions.semantic_model is None:
        return None
    return load_model(versions.semantic_model, versions.semantic_revision, _report_installation)


def load_published_pipeline(workspace: Workspace, publication: Publication) -> InferencePipeline:
    """Return a pipeline whose embeddings are comparable with those of `publication`."""
    settings = load_settings(workspace.settings_path)
    pipeline = load_inference_pipeline(workspace, settings, load_published_model(publication))
    if pipeline.embedding_version != publication.get_model_versions().encoder:
        raise TrendloomError(
            "The encoder has changed since the last run, so a new photo cannot be compared with "
            "its garments. Do `trendloom run` first."
        )
    return pipeline


def install_semantic_model(workspace: Workspace, settings: Settings) -> SemanticModel:
    """Download, convert and prepare the configured model, so that a run needs no network."""
    model = load_model(*resolve_model(workspace, settings), _report_installation)
    load_semantic_heads(model)
    return model


def _report_installation(description: str, completed: int, total: int) -> None:
    # A download counts bytes, and a conversion is one step.
    detail = f"{completed // 10**6:,} of {total // 10**6:,} MB" if total > 1 else ""
    report_progress(description, completed, total, detail)


def _get_pin_path(workspace: Workspace) -> Path:
    return workspace.ledger_path.with_name("semantic-model.json")
