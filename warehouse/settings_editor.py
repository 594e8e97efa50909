"""Edits to `trendloom.toml`, which preserve the user's comments and layout."""

import re
import tomllib
from collections.abc import Iterable, Mapping
from pathlib import Path

from pydantic import ValidationError
lazy import tomlkit

from warehouse.errors import TrendloomError
from warehouse.files import atomic_write
from warehouse.redaction import redact_secrets
from warehouse.settings import Settings, Source, format_validation_error, read_settings_text


def save_sources(path: Path, sources: Iterable[Source]) -> None:
    """Add each of `sources` to the settings at `path`, or update the one with its name."""
    document = tomlkit.parse(text := read_settings_text(path))
    if not document.get("sources"):
        document.pop("sources", None)
        document["sources"] = tomlkit.aot()
    tables, indexes = document["sources"].unwrap(), _index_sources(document)
    for source in sources:
        values = source.model_dump(mode="json", exclude_defaults=True)
        if source.columns:
            values["columns"] = tomlkit.inline_table()
            values["columns"].update(source.columns)
        if source.name not in indexes:
            document["sources"].append(values)
            continue
        index = indexes[source.name]
        changes = {key: value for key, value in values.items() if tables[index].get(key) != value}
        document["sources"][index].update(changes)
        defaults = source.model_dump(mode="json", exclude=set(values))
        for key in defaults.keys() & tables[index].keys():
            if tables[index][key] != defaults[key]:
                del document["sources"][index][key]
    if document.as_string() != text:
        _write_settings(path, document.as_string())


def rename_saved_source(path: Path, old_name: str, new_name: str) -> None:
    """Rename a source in place, or add its locations to `new_name` if that exists."""
    document = tomlkit.parse(read_settings_text(path))
    indexes = _index_sources(document)
    if old_name not in indexes:
        return
    tables = document["sources"]
    old_table = tables[indexes[old_name]]
    if new_name in indexes:
        locations = tables[indexes[new_name]]["locations"]
        locations.extend([new for new in old_table["locations"] if new not in locations])
        del tables[indexes[old_name]]
    else:
        old_table["name"] = new_name
    _write_settings(path, document.as_string())


def remove_saved_source(path: Path, name: str) -> None:
    """Remove the source `name` from the settings at `path`, if they have it."""
    document = tomlkit.parse(read_settings_text(path))
    if name in (indexes := _index_sources(document)):
        del document["sources"][indexes[name]]
        _write_settings(path, document.as_string())


def save_exchange_rates(path: Path, home_currency: str | None, rates: Mapping[str, float]) -> None:
    """Replace `currency` and `exchange_rates` in the settings at `path`, if they are valid."""
    try:
        settings = Settings(currency=home_currency, exchange_rates=dict(rates))
    except ValidationError as error:
        raise TrendloomError(format_validation_error(error)) from error
    document = tomlkit.parse(read_settings_text(path))
    for code in document.get("exchange_rates", {}).keys() - settings.exchange_rates.keys():
        del document["exchange_rates"][code]
    if settings.exchange_rates:
        document.setdefault("exchange_rates", tomlkit.table())
        document["exchange_rates"].update(settings.exchange_rates)
    if settings.currency:
        document["currency"] = settings.currency
    else:
        document.pop("currency", None)
    _write_settings(path, document.as_string())


def save_recipient(path: Path, name: str, values: Mapping[str, object] | None) -> None:
    """Add the recipient `name` or update its keys in `values`, or with None remove it."""
    if not re.fullmatch(r"\w[\w .,'&()@-]{0,59}", name):
        raise TrendloomError("A recipient's name takes 1 to 60 letters, digits or spaces.")
    document = tomlkit.parse(read_settings_text(path))
    recipients = document.setdefault("recipients", tomlkit.table(is_super_table=True))
    if values is None:
        recipients.pop(name, None)
    else:
        recipients.setdefault(name, tomlkit.inline_table()).update(values)
    _write_settings(path, document.as_string())


def _index_sources(document: tomlkit.TOMLDocument) -> dict[str, int]:
    return {table["name"]: index for index, table in enumerate(document.get("sources", ()))}


def _write_settings(path: Path, text: str) -> None:
    """Replace the file. It is private to its owner if a URL in it has credentials."""
    settings = tomllib.loads(text)
    has_apprise_url = "recipients" in settings or "notify" in settings.get("schedule", {})
    with atomic_write(path) as temporary_path:
        temporary_path.touch(0o600 if has_apprise_url or redact_secrets(text) != text else 0o666)
        temporary_path.write_text(text, "utf-8")
