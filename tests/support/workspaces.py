"""Inspecting a workspace, editing its settings and corrupting its databases."""

from warehouse.files import hash_file
from warehouse.maintenance import open_read_only


def query_published(workspace, query):
    """Return the rows of `query` as tuples."""
    with open_read_only(workspace.published_path) as database:
        return database.connection.execute(query).fetchall()


def dump_views(workspace):
    """Return every view's sorted rows by view name, without what depends on the number of runs."""
    with open_read_only(workspace.published_path) as database:
        sql = database.connection.sql
        views = sql(
            "SELECT view_name FROM duckdb_views() WHERE NOT internal AND schema_name = 'main'"
        ).fetchall()
        return {
            view: sorted(
                repr(_round_floats(row))
                for row in sql(f"SELECT COLUMNS(lambda c: c != 'run_id') FROM {view}").fetchall()
            )
            for (view,) in views
            if view != "runs"
        }


def _round_floats(value):
    """Round recursively, because DuckDB's threads sum in a nondeterministic order."""
    if isinstance(value, dict):
        value = list(value.values())
    if isinstance(value, list | tuple):
        return [_round_floats(element) for element in value]
    return round(value, 7) + 0 if isinstance(value, float) else value


def list_differing_views(first_dump, second_dump):
    """Return the names of the views that differ between two results of `dump_views`."""
    views = first_dump | second_dump
    return sorted(view for view in views if first_dump.get(view) != second_dump.get(view))


def prepend_settings(workspace, toml):
    """Insert `toml` at the top of the settings file, before the sources' tables."""
    workspace.root.mkdir(parents=True, exist_ok=True)
    existing = workspace.settings_path.read_text() if workspace.settings_path.exists() else ""
    workspace.settings_path.write_text(f"{toml}\n{existing.replace('verticals = []', '')}")


def hash_directory(directory):
    """Return the hash of every file below `directory` by relative path, except for lock files."""
    paths = (path for path in directory.rglob("*") if path.is_file())
    return {
        path.relative_to(directory): hash_file(path)
        for path in paths
        if not path.name.endswith("lock")
    }


def corrupt_database(path):
    """Zero a DuckDB file after its headers."""
    content = path.read_bytes()
    path.write_bytes(content[: 2**14] + bytes(len(content) - 2**14))
