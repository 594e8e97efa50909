"""Applies the changes that a user makes to a saved source in the dashboard."""

from collections.abc import Mapping, Sequence

from pydantic import ValidationError

from ingest.rename import rename_source
from ingest.sources import is_url, redact_location
from ingest.storage import store_source
from warehouse.errors import TrendloomError
from warehouse.ledger import get_next_run_id, lock_and_migrate, open_ledger
from warehouse.redaction import redact_secrets
from warehouse.settings import Source, format_validation_error, load_settings
from warehouse.settings_editor import save_sources
from warehouse.workspace import Workspace


def require_web_address(text: str) -> None:
    """Raise `TrendloomError` unless `text` is a URL. A dashboard user may not name local paths."""
    if not (is_url(text) and text.lower().startswith(("http://", "https://"))):
        raise TrendloomError(
            f"{redact_secrets(text)} is not a web address that starts with http:// or https://."
        )


def edit_source(
    workspace: Workspace, source: Source, lines: Sequence[str], changes: Mapping[str, object]
) -> Source:
    """Save `source` with `changes` to its fields, and return the result. Its history is kept.

    Args:
        lines: Its new locations. A saved location is given as `redact_location` shows it.
    """
    fields = source.model_dump() | dict(changes) | {"locations": _resolve_locations(source, lines)}
    try:
        edited = Source.model_validate(fields)
    except ValidationError as error:
        raise TrendloomError(format_validation_error(error)) from error
    with lock_and_migrate(workspace):
        if edited.name != source.name:
            if edited.name in {
                saved.name for saved in load_settings(workspace.settings_path).sources
            }:
                raise TrendloomError(f"There already is a source {edited.name!r}.")
            rename_source(workspace, source.name, edited.name)
        save_sources(workspace.settings_path, [edited])
        with open_ledger(workspace) as ledger, ledger.transaction() as transaction:
            store_source(transaction, edited, get_next_run_id(transaction))
    return edited


def _resolve_locations(source: Source, lines: Sequence[str]) -> list[str]:
    locations = []
    for line in dict.fromkeys(filter(None, map(str.strip, lines))):
        saved = [location for location in source.locations if redact_location(location) == line]
        if not saved:
            require_web_address(line)
        locations += saved or [line]
    if not locations:
        raise TrendloomError("A source needs at least one address or file. Remove it instead.")
    return locations
