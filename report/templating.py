"""The Jinja environment of self-contained HTML documents. Every value is escaped."""

from collections.abc import Sequence
from functools import partial
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from warehouse.formatting import format_count, format_date, format_price
from warehouse.thumbnails import encode_data_url, render_thumbnail
from warehouse.workspace import Workspace

_ENVIRONMENT = Environment(
    loader=PackageLoader("report"), autoescape=True, auto_reload=False, undefined=StrictUndefined
)
_ENVIRONMENT.globals.update(
    format_count=format_count, format_date=format_date, format_price=format_price
)


def render_document(workspace: Workspace, template_name: str, /, **variables: Any) -> str:
    """Render `templates/{template_name}.html`, which may call `embed_photo(photo_id, box)`."""
    template = _ENVIRONMENT.get_template(f"{template_name}.html")
    return template.render(variables, embed_photo=partial(_embed_photo, workspace))


def _embed_photo(workspace: Workspace, photo_id: str | None, box: Sequence[float] | None) -> str:
    """Return a thumbnail as a data URL, or an empty string if there is no readable photo."""
    jpeg = photo_id and render_thumbnail(workspace, photo_id, box)
    return encode_data_url(jpeg) if jpeg else ""
