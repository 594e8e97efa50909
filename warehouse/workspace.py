"""The paths within a workspace, the directory that holds everything a user owns."""

import hashlib
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Workspace:
    """The layout of a workspace. It only computes paths, and never touches the file system."""

    root: Path

    @property
    def settings_path(self) -> Path:
        """Sources, verticals, schedule and crawl limits."""
        return self.root / "trendloom.toml"

    @property
    def vocabulary_path(self) -> Path:
        """The user's additions to the attribute vocabulary."""
        return self.root / "vocabulary.toml"

    @property
    def published_path(self) -> Path:
        """The database of the last complete run, for readers."""
        return self.root / "trendloom.duckdb"

    @property
    def staging_path(self) -> Path:
        """The database that a run builds and then renames to `published_path`."""
        return self.root / ".draft-trendloom.duckdb"

    @property
    def ledger_path(self) -> Path:
        """The database of observations, which cannot be recomputed."""
        return self.root / "ledger" / "ledger.duckdb"

    @property
    def lock_path(self) -> Path:
        """Locked by the process that may write the ledger."""
        return self.root / "ledger" / "lock"

    @property
    def user_data_path(self) -> Path:
        """The database of what users entered or imported, which cannot be recomputed."""
        return self.root / "ledger" / "entries.duckdb"

    @property
    def user_data_lock_path(self) -> Path:
        """Locked by the thread that has the user data open."""
        return self.root / "ledger" / "entries.lock"

    @property
    def publication_lock_path(self) -> Path:
        """Locked while the published database is copied or replaced."""
        return self.cache_directory / "publication.lock"

    @property
    def edit_digests_path(self) -> Path:
        """Tells a published file with previewed corrections from one that a client modified."""
        return self.root / "ledger" / "edit-digests.json"

    @property
    def sql_directory(self) -> Path:
        """The analyst's SQL scripts, applied at every publication."""
        return self.root / "sql"

    @property
    def upload_directory(self) -> Path:
        """Sources that were uploaded through the dashboard."""
        return self.root / "uploads"

    @property
    def export_directory(self) -> Path:
        """Reports, range plans and music."""
        return self.root / "exports"

    @property
    def photo_directory(self) -> Path:
        """The default photo store."""
        return self.root / "photos"

    @property
    def model_directory(self) -> Path:
        """Models fitted in this workspace, which override the bundled ones."""
        return self.root / "models"

    @property
    def kept_directory(self) -> Path:
        """Copies of databases, saved before irreversible changes."""
        return self.root / "kept"

    @property
    def prefect_directory(self) -> Path:
        """The state of the Prefect server that `trendloom schedule` starts."""
        return self.root / "prefect"

    @property
    def cache_directory(self) -> Path:
        """Everything that can be recomputed."""
        return self.root / "cache"

    @property
    def inference_cache_path(self) -> Path:
        """The database of the detections and embeddings of each photo."""
        return self.cache_directory / "seen.duckdb"

    @property
    def analysis_cache_directory(self) -> Path:
        """What the last analysis read and made, with which the next one skips stages."""
        return self.cache_directory / "analysis"

    @property
    def unedited_analysis_path(self) -> Path:
        """The last analysis, while scripts or previewed corrections make the published differ."""
        return self.analysis_cache_directory / "unedited.duckdb"

    def get_page_cache_directory(self, source: str) -> Path:
        """Return the HTTP cache of `source`, which serves conditional requests."""
        return self.cache_directory / "pages" / hashlib.sha256(source.encode()).hexdigest()
