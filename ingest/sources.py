"""Resolution of command arguments to sources, which are saved in the settings."""

import os
import re
import shlex
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from pydantic import ValidationError

from ingest.duplicate_sources import refuse_duplicate_tables
from ingest.simulation import refuse_real_sources_in_demo
from warehouse.errors import TrendloomError
from warehouse.ledger import lock_and_migrate
from warehouse.redaction import has_secrets, redact_source_url
from warehouse.settings import AUTO_COLUMN, Source, format_validation_error, load_settings
from warehouse.settings_editor import save_sources
from warehouse.workspace import Workspace

_URL_HINT = re.compile(r"[:?]|^[\w-]+(?:\.[\w-]+)+/")


@dataclass(frozen=True)
class SourceSelection:
    """A source, and those of its locations that are to be read now."""

    source: Source
    locations: tuple[str, ...]
    is_explicit: bool = True
    """False if the command named no source."""


def is_url(location: str) -> bool:
    """Return whether `location` is a URL, as opposed to a path."""
    return "://" in location


def redact_location(location: str) -> str:
    """Return the form in which the ledger stores and messages show `location`."""
    return redact_source_url(location) if is_url(location) else location


def select_sources(
    workspace: Workspace, arguments: Sequence[str], options: dict[str, Any]
) -> list[SourceSelection]:
    """Resolve `arguments` to sources, and save new locations and options in the settings.

    Args:
        arguments: URLs, paths or source names; if empty, all saved sources. A path that does not
            exist is selected, so that the run reports it, but not saved.
        options: Fields of `Source`, including `name`, that apply to all arguments.
    """
    sources = {source.name: source for source in load_settings(workspace.settings_path).sources}
    if not arguments:
        if options or not sources:
            raise TrendloomError(
                "Name a source: a shop's or magazine's URL, a saved page, a directory of photos, "
                "or a table of listings."
            )
        refuse_real_sources_in_demo(workspace, list(sources.values()))
        return [
            SourceSelection(source, source.locations, is_explicit=False)
            for source in sources.values()
        ]
    saved_names = set(sources)
    selected_locations: dict[str, list[str]] = {}
    sources_to_save: dict[str, Source] = {}
    for argument in arguments:
        is_name = argument in sources and not Path(argument).exists()
        if is_name:
            name, locations = argument, sources[argument].locations
        else:
            name, location = _find_source(workspace, _parse_location(workspace, argument), sources)
            locations = (location,)
        exists = is_name or is_url(argument) or Path(argument).expanduser().exists()
        source = _update_source(name, locations if exists else (), sources, options, arguments)
        sources[source.name] = source
        selected_locations.setdefault(source.name, []).extend(locations)
        if exists:
            sources_to_save[source.name] = source
    refuse_real_sources_in_demo(workspace, [sources[name] for name in selected_locations])
    with lock_and_migrate(workspace):
        if "name" not in options:
            new_sources = [
                sources_to_save[name] for name in sources_to_save if name not in saved_names
            ]
            new_files = [source for source in new_sources if not is_url(source.locations[0])]
            refuse_duplicate_tables(workspace, new_files)
        save_sources(workspace.settings_path, sources_to_save.values())
    return [
        SourceSelection(sources[name], tuple(dict.fromkeys(selected_locations[name])))
        for name in selected_locations
    ]


def _update_source(
    name: str,
    locations: tuple[str, ...],
    sources: dict[str, Source],
    options: dict[str, Any],
    arguments: Sequence[str],
) -> Source:
    """Return the source `name`, or the one that `options` names, with `locations` added."""
    new_name = options.get("name", name)
    if new_name != name and name in sources:
        for location in map(redact_location, set(locations) & set(sources[name].locations)):
            command = shlex.join(["trendloom", "rename", name, new_name])
            raise TrendloomError(
                f"{location} is already remembered as part of {name!r}. To rename that source "
                f"and keep its history: {command}{' --merge' * (new_name in sources)}"
            )
    fields = sources[new_name].model_dump() if new_name in sources else {}
    columns = fields.get("columns", {}) | options.get("columns", {})
    fields |= options | {
        "name": new_name,
        "locations": _merge_locations(fields.get("locations", ()), locations, arguments),
        "columns": {key: header for key, header in columns.items() if header != AUTO_COLUMN},
    }
    try:
        return Source.model_validate(fields)
    except ValidationError as error:
        raise TrendloomError(format_validation_error(error)) from error


def _merge_locations(
    saved: Sequence[str], locations: Sequence[str], arguments: Sequence[str]
) -> tuple[str, ...]:
    """Add `locations` to `saved`. A URL with new credentials replaces the one that it matches.

    A token may also select a feed, so a URL stays if it is in `arguments` or is one of several.
    """
    merged = list(saved)
    for location in locations:
        if location in merged:
            continue
        matches = [old for old in merged if redact_location(old) == redact_location(location)]
        if len(matches) == 1 and matches[0] not in arguments:
            merged[merged.index(matches[0])] = location
        else:
            merged.append(location)
    return tuple(merged)


def _parse_location(workspace: Workspace, text: str) -> str:
    if not is_url(text):
        path = Path(os.path.abspath(Path(text).expanduser()))  # noqa: PTH100 - links keep their names
        if not path.exists() and _URL_HINT.search(text) and has_secrets(url := f"https://{text}"):
            raise TrendloomError(f"{redact_source_url(url)} needs its https://.")
        is_inside = workspace.root in path.parents
        return str(path.relative_to(workspace.root) if is_inside else path)
    try:
        url_parts = urlsplit(text.strip())
        if url_parts.scheme in ("http", "https") and url_parts.hostname and url_parts.port != 0:
            return url_parts.geturl()
    except ValueError:
        pass
    raise TrendloomError(
        f"{redact_source_url(text)} is not a web address that starts with http:// or https://."
    )


def _find_source(
    workspace: Workspace, location: str, sources: dict[str, Source]
) -> tuple[str, str]:
    """Return the name of the source of `location`, and the location to read.

    A URL without credentials selects the saved one, and a URL with credentials replaces it.
    """
    stored_form = redact_location(location)
    for source in sorted(sources.values(), key=lambda source: location not in source.locations):
        for saved in source.locations:
            if redact_location(saved) == stored_form:
                return source.name, saved if location == stored_form else location
    if is_url(location):
        return urlsplit(stored_form).netloc.lower().removeprefix("www."), location
    parts = (workspace.root / location).parts
    names = (str(Path(*parts[-depth:])) for depth in range(2, len(parts) + 1))
    return next((name for name in names if name not in sources), location), location
