"""Shows how uploaded tables will be read, and lets the user change the column mapping."""

from collections.abc import Mapping, Sequence
from itertools import batched
from pathlib import Path

import streamlit as st
from streamlit.runtime.uploaded_file_manager import UploadedFile

from dashboard.renderer import Renderer
from ingest.uploads import TablePreview, preview_tables
from warehouse.photos import is_photo
from warehouse.settings import AUTO_COLUMN, COLUMN_NAMES, Source

_NO_COLUMN = "(none)"
_SELECTORS_PER_ROW = 4
_FIELD_LABELS = {
    "sku": "SKU",
    "name": "Product",
    "url": "Link",
    "images": "Photo",
    "price": "Selling price",
    "list_price": "Full price",
    "in_stock": "Stock",
    "variant_sku": "SKU of a size",
    "parent": "Parent product",
    "date": "Date seen",
}


def render_column_preview(
    renderer: Renderer, files: Sequence[UploadedFile], source: Source | None
) -> dict[str, str]:
    """Render the preview and its selectors. Return the user's changes, as `Source.columns`."""
    saved_columns, encoding = (source.columns, source.encoding) if source else ({}, None)
    # Adding photos neither reads the tables again nor resets the selectors.
    files = [file for file in files if not is_photo(Path(file.name))]
    file_ids = tuple(file.file_id for file in files)
    previews = _get_previews(files, file_ids, saved_columns, encoding)
    if not previews:
        return {}
    preview_container = st.container()
    with st.expander("Change the columns", expanded=any(preview.questions for preview in previews)):
        changes = _select_columns(previews, str(hash((file_ids, str(saved_columns)))))
    with preview_container:
        for preview in _get_previews(files, file_ids, saved_columns | changes, encoding):
            renderer.render("column_preview", preview=preview, get_label=_get_label)
    return changes


@st.cache_data(max_entries=8, show_spinner="Reading the table")
def _get_previews(
    _files: Sequence[UploadedFile],
    file_ids: tuple[str, ...],
    columns: Mapping[str, str],
    encoding: str | None,
) -> list[TablePreview]:
    """Return the previews. `file_ids` is the cache key for `_files`, which is not hashed."""
    return preview_tables(((file.name, file.getvalue()) for file in _files), columns, encoding)


def _get_label(name: str) -> str:
    return _FIELD_LABELS.get(name, name.replace("_", " ").capitalize())


def _select_columns(previews: list[TablePreview], key: str) -> dict[str, str]:
    titles = [column.title for preview in previews for column in preview.columns]
    options = list(dict.fromkeys([_NO_COLUMN, *titles]))
    changes = {}
    for names in batched(COLUMN_NAMES, _SELECTORS_PER_ROW, strict=False):
        for name, container in zip(names, st.columns(_SELECTORS_PER_ROW), strict=False):
            inferred = previews[0].titles.get(name, _NO_COLUMN)
            title = container.selectbox(
                _get_label(name), options, options.index(inferred), key=f"column {name} {key}"
            )
            if title != inferred:
                # The source's other tables may lack this title.
                changes[name] = "" if title == _NO_COLUMN else f"{title}|{AUTO_COLUMN}"
    return changes
