"""Generate the reference pages of the commands, the settings and the published database.

python -m docs.generate_reference
"""

import json
import re
import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path

from cyclopts import App, Argument
from docstring_parser import parse, parse_from_object
from pydantic import BaseModel
from pydantic.fields import FieldInfo

from flows.context import open_run
from flows.pipeline import analyse_and_publish
from tests.support.commands import list_arguments, list_commands
from tests.support.workspaces import prepend_settings, query_published
from trendloom.cli.main import app
from warehouse import settings
from warehouse.privacy import disable_telemetry
from warehouse.taxonomy import VERTICALS
from warehouse.workspace import Workspace

REFERENCE_DIRECTORY = Path(__file__).parent / "reference"

_NOTICE = "<!-- Generated from the code by `python -m docs.generate_reference`. Do not edit. -->"
_COMMANDS_INTRODUCTION = """\
Results go to standard output, and progress and messages go to standard error. The exit status is 1
after an error, including one source or file that could not be read, and 2 after a usage error.
In CSV, lists are JSON and NULL is empty. Text that starts with `=`, `+`, `-` or `@` gets a leading
`'`, so that a spreadsheet does not run it.

`--workspace DIR` comes before the command, and selects the [workspace](workspace.md).
`--install-completion` sets up tab completion for bash, zsh or fish. `--help` and `--version`
print the usage and the version."""
_SETTINGS_INTRODUCTION = """\
The settings are in `trendloom.toml` in the [workspace](workspace.md). An unknown key is an error
that names it. `trendloom run` and the dashboard edit the file and keep your comments."""
_SQL_INTRODUCTION = """\
These are the views and table macros of `trendloom.duckdb`. [Query with SQL](../how-to/sql.md) has
examples. The schemas `data` and `entered` hold the tables behind them, and may change between
versions."""
_SETTINGS_TABLES = {
    "Top level": settings.Settings,
    "`[[sources]]`": settings.Source,
    "`[crawl]`": settings.CrawlSettings,
    "`[schedule]`": settings.ScheduleSettings,
    "`[recipients.NAME]`": settings.Recipient,
    "`[detector]`": settings.DetectorSettings,
}
_VIEWS_QUERY = """
    SELECT view_name, views.comment, list((column_name, columns.comment) ORDER BY column_index)
    FROM duckdb_views() AS views JOIN duckdb_columns() AS columns ON table_oid = view_oid
    WHERE views.schema_name = 'main' AND NOT views.internal
    GROUP BY ALL ORDER BY view_name
"""
_MACROS_QUERY = """
    SELECT function_name, parameters, comment FROM duckdb_functions()
    WHERE schema_name = 'main' AND NOT internal ORDER BY function_name
"""


def render_commands() -> Iterator[str]:
    """Yield the Markdown blocks that describe each command, grouped as `--help` groups them."""
    commands = list_commands()
    yield from ("# Commands", _COMMANDS_INTRODUCTION, "## Scope options")
    yield _render_arguments(filter(_is_scope_option, list_arguments(commands["top"])))
    previous_group = None
    for name, command in commands.items():
        group = app[name.split()[0]].group
        group = group[0] if isinstance(group, tuple | list) else group
        if group is not previous_group:
            yield f"## {group.name}"
        previous_group = group
        yield from _render_command(name, command)


def _render_command(name: str, command: App) -> Iterator[str]:
    yield f"### `trendloom {name}`"
    description = parse(command.help).description.strip()
    yield re.sub(r"(?m)^Example: (.*)", r"```sh\n\1\n```", description)
    arguments = list_arguments(command)
    if own_arguments := [argument for argument in arguments if not _is_scope_option(argument)]:
        yield _render_arguments(own_arguments)
    if any(map(_is_scope_option, arguments)):
        yield "It takes the [scope options](#scope-options)."


def _is_scope_option(argument: Argument) -> bool:
    return "Scope" in (getattr(group, "name", group) for group in argument.parameter.group)


def _render_arguments(arguments: Iterable[Argument]) -> str:
    rows = []
    for argument in arguments:
        sentences, default = [argument.parameter.help], argument.field_info.default
        if choices := argument.get_choices():
            sentences.append(f"One of {_join_code(choices)}.")
        if argument.required:
            sentences.append("Required.")
        elif default and isinstance(default, str | int | float):
            sentences.append(f"Default: `{default}`.")
        rows.append((_join_code(argument.names), " ".join(sentences)))
    return _render_table(("Argument", "Meaning"), rows)


def render_settings() -> Iterator[str]:
    """Yield the Markdown blocks that describe each table of `trendloom.toml`."""
    yield from ("# Settings", _SETTINGS_INTRODUCTION)
    for title, model in _SETTINGS_TABLES.items():
        yield f"## {title}"
        if model is not settings.Settings:
            yield model.__doc__
        descriptions = {item.arg_name: item.description for item in parse_from_object(model).params}
        yield _render_table(
            ("Key", "Default", "Meaning"),
            (
                (f"`{name}`", _format_default(field), descriptions[name])
                for name, field in model.model_fields.items()
            ),
        )
    yield from ("## Verticals", f"The categories and kinds are {_join_code(VERTICALS)}.")


def _format_default(field: FieldInfo) -> str:
    if field.is_required():
        return "Required"
    if field.default_factory or field.default is None or isinstance(field.default, BaseModel):
        return ""
    return f"`{json.dumps(field.default)}`"


def render_sql(workspace: Workspace) -> Iterator[str]:
    """Yield the Markdown blocks that describe each macro and view that `workspace` publishes."""
    yield from ("# SQL views and macros", _SQL_INTRODUCTION, "## Table macros")
    macros = query_published(workspace, _MACROS_QUERY)
    yield _render_table(
        ("Macro", "Rows"),
        ((f"`{name}({', '.join(parameters)})`", comment) for name, parameters, comment in macros),
    )
    yield "## Views"
    for name, comment, columns in query_published(workspace, _VIEWS_QUERY):
        if not comment:
            raise ValueError(f"The view {name} has no COMMENT ON.")
        yield from (f"### `{name}`", comment)
        yield f"Columns: {_join_code(column for column, _ in columns)}."
        if rows := [(f"`{column}`", meaning) for column, meaning in columns if meaning]:
            yield _render_table(("Column", "Meaning"), rows)


def _join_code(names: Iterable[str]) -> str:
    return ", ".join(f"`{name}`" for name in names)


def _render_table(header: tuple[str, ...], rows: Iterable[tuple[str, ...]]) -> str:
    lines = (
        " | ".join(" ".join(cell.split()).replace("|", r"\|") for cell in row)
        for row in (header, ("---",) * len(header), *rows)
    )
    return "\n".join(f"| {line} |" for line in lines)


def join_blocks(blocks: Iterable[str]) -> str:
    """Return the text of a generated page."""
    return "\n\n".join((_NOTICE, *blocks)) + "\n"


def write_pages() -> None:
    """Write the three pages. An empty workspace supplies the views, since it publishes them all."""
    disable_telemetry()
    with tempfile.TemporaryDirectory() as directory:
        workspace = Workspace(Path(directory))
        prepend_settings(workspace, 'semantic_model = "off"')
        with open_run(workspace) as run:
            analyse_and_publish(run)
        pages = {
            "commands.md": render_commands(),
            "settings.md": render_settings(),
            "sql.md": render_sql(workspace),
        }
        for name, blocks in pages.items():
            (REFERENCE_DIRECTORY / name).write_text(join_blocks(blocks))


if __name__ == "__main__":
    write_pages()
