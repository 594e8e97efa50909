"""Opening a workspace for one run."""

from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime

from encode.inference import InferencePipeline, load_inference_pipeline
from encode.stage import InferenceExecutor
from ingest.context import CollectionContext
from warehouse.backup import copy_photos
from warehouse.database import Database
from warehouse.ledger import get_next_run_id, open_ledger
from warehouse.photo_store import PhotoStore, open_photo_store
from warehouse.published import open_staging_database
from warehouse.settings import load_settings
from warehouse.workspace import Workspace


@dataclass(frozen=True, kw_only=True)
class RunContext(CollectionContext):
    """A run's open resources. It is private to `flows`: a stage receives only what it needs."""

    staging: Database
    """The database that this run will publish."""
    inference: InferencePipeline
    refit: Collection[str]
    """The models to fit again even if their training data is unchanged."""
    inference_executor: InferenceExecutor = InferencePipeline.process_stored_photos
    get_source_concurrency: Callable[[], int] = lambda: 4
    """Return how many sources to collect at once. It is lazy, since a cluster must connect."""


@contextmanager
def open_run(workspace: Workspace, refit: Collection[str] = ()) -> Iterator[RunContext]:
    """Hold the workspace lock, and open the ledger, the staging database and the models.

    Raises:
        TrendloomError: The settings are invalid, the format is newer, or another run is active.
    """
    settings, photos = load_settings(workspace.settings_path), open_photo_store(workspace)
    with open_ledger(workspace) as ledger, open_staging_database(workspace, ledger) as staging:
        if photos.root != workspace.photo_directory and workspace.photo_directory.exists():
            # These were stored before `photo_store` was set, or restored from a backup.
            copy_photos(PhotoStore(workspace.photo_directory), photos)
        yield RunContext(
            workspace=workspace,
            settings=settings,
            ledger=ledger,
            staging=staging,
            photos=photos,
            inference=load_inference_pipeline(workspace, settings),
            run_id=get_next_run_id(ledger),
            started_at=datetime.now(UTC).replace(tzinfo=None, microsecond=0),
            today=datetime.now(settings.timezone).date(),
            refit=refit,
        )
