"""The manifest of pages saved from real sites, with model-labelled values. They are not shipped."""

import json

from tests.support.fixtures import REAL_DATA_DIRECTORY

PAGES_DIRECTORY = REAL_DATA_DIRECTORY / "pages"

# The manifest has the markup's price, which this page shows crossed out.
_CORRECTIONS = {"schemaorg/hellyhansen-product.html.gz": {"price": 98, "list_price": 130}}


def load_manifest():
    """Return each page's entry, or none if the pages are not beside the repository."""
    path = PAGES_DIRECTORY / "manifest.json"
    pages = json.loads(path.read_text("utf-8"))["pages"] if path.exists() else []
    for page in pages:
        if correction := _CORRECTIONS.get(page["file"]):
            page["expected"]["first"] |= correction
    return pages
