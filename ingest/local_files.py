"""Readers of local files and directories, and the ledger's record of each file's content."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from datetime import date
from pathlib import Path

from ingest.listing_table import to_listing_table
from ingest.storage import Provenance
from ingest.tables import TABLE_SUFFIXES, read_table
from ingest.tables.feeds import is_merchant_feed
from ingest.tables.grids import is_table_file
from ingest.tables.rows import MAX_STREAMED_BYTES, check_size
from spiders.extract.saved import read_saved_page
from warehouse.database import Database, load_query, load_script
from warehouse.errors import TrendloomError
from warehouse.files import hash_file, list_files
from warehouse.photos import is_photo
from warehouse.records import CollectionResult, Outcome, Story
from warehouse.settings import DateOrder

MIGRATED_OPTIONS = "format 3"
"""`read_with` of a content that was stored by earlier readers, which may have identified products
differently. Reading it again updates its rows and deletes none."""

_HTML_SUFFIXES = (".html", ".htm", ".xhtml", ".gz")
_PAGE_SUFFIXES = (*_HTML_SUFFIXES, ".json", ".xml", ".rss", ".atom")
_HINTED_TABLE_SUFFIXES = (".csv", ".xlsx")


@dataclass(frozen=True, slots=True)
class FileContent:
    """The hash of a file, and what the ledger recorded if it has read that content before."""

    fingerprint: str
    observed_on: date | None = None
    """The day of its rows that have no date."""
    read_with: str | None = None
    """The reader's options; None if it must be read again."""
    product_count: int = 0
    is_latest: bool = False


_FILE_CONTENT = load_query(__file__, "file_content", FileContent)
_RECORD_FILE_CONTENT = load_script(__file__, "record_file_content")


def get_file_content(ledger: Database, source: str, location: str, path: Path) -> FileContent:
    """Hash the file at `path`, unless it is too large to read, and look its content up."""
    if path.suffix.lower() != ".zip":  # The photos in an archive do not count.
        check_size(path.stat().st_size, MAX_STREAMED_BYTES)
    fingerprint = hash_file(path)
    return ledger.fetch_optional(
        _FILE_CONTENT, source=source, location=location, fingerprint=fingerprint
    ) or FileContent(fingerprint)


def record_file_content(
    ledger: Database, provenance: Provenance, product_count: int, read_with: str | None
) -> None:
    """Record that the content `provenance.fingerprint` was read, as its file's latest."""
    ledger.execute(
        _RECORD_FILE_CONTENT,
        source=provenance.source,
        location=provenance.location,
        fingerprint=provenance.fingerprint,
        day=provenance.day,
        run_id=provenance.run_id,
        product_count=product_count,
        read_with=read_with,
    )


def is_date_correction(contents: Iterable[FileContent]) -> bool:
    """Return whether `--date` corrects the day of `contents`, the files given for one source.

    It does if all were read before and count for one day. Otherwise it dates only new contents,
    so that `run week*.csv --date DAY` does not move earlier weeks.
    """
    days = {content.observed_on for content in contents}
    return len(days) == 1 and None not in days


def is_table(path: Path) -> bool:
    """Return whether `path` is a table or a product feed."""
    return is_table_file(path) or is_merchant_feed(path)


def read_directory(root: Path) -> tuple[CollectionResult, list[Path]]:
    """Return the photos below `root` as one story, and the saved pages. `root` may be a photo."""
    all_paths = [root] if root.is_file() else list_files(root)
    paths = [path for path in all_paths if not _is_page_asset(path, root)]
    images = tuple(str(path) for path in paths if is_photo(path))
    # JSON and XML files among photos are their metadata.
    suffixes = _HTML_SUFFIXES if images else _PAGE_SUFFIXES
    page_paths = [path for path in paths if path.suffix.lower() in suffixes]
    tables = [
        path for path in paths if path.parent == root and path.suffix in _HINTED_TABLE_SUFFIXES
    ]
    hint = f"A table in it ({tables[0].name}) is read only if you name that file." if tables else ""
    if not images and not page_paths:
        raise TrendloomError(f"It holds no photos and no saved pages. {hint}".strip())
    stories = (Story(images=images),) if images else ()
    return CollectionResult(outcome=Outcome.COMPLETE, message=hint, stories=stories), page_paths


def read_file(
    path: Path,
    *,
    date_order: DateOrder | None,
    currency: str | None,
    photos_per_product: int,
    columns: Mapping[str, str] | None = None,
    encoding: str | None = None,
    day: date | None = None,
) -> CollectionResult:
    """Read a table or a saved page. `columns` and `encoding` are as in `Source`."""
    if is_table(path):
        result = read_table(path, date_order, currency, columns, encoding, day)
    elif path.suffix.lower() in _PAGE_SUFFIXES:
        result = _read_page(path)
    else:
        raise TrendloomError(
            f"It is no table ({', '.join(TABLE_SUFFIXES)}), saved page, photo or directory."
        )
    table = to_listing_table(result.listings)
    descriptions = [
        replace(listing, images=listing.images[:photos_per_product])
        if len(listing.images) > photos_per_product
        else listing
        for listing in table.descriptions.values
    ]
    return replace(result, listings=table.replace_descriptions(descriptions))


def _is_page_asset(path: Path, root: Path) -> bool:
    """Return whether `path` is in a directory such as "shop_files" beside its "shop.html"."""
    return any(
        (root / f"{str(parent).removesuffix('_files')}{suffix}").exists()
        for parent in path.relative_to(root).parents
        if parent.name.endswith("_files")
        for suffix in (".html", ".htm", ".html.gz")
    )


def _read_page(path: Path) -> CollectionResult:
    reading = read_saved_page(path)
    if reading.block:
        return CollectionResult(
            outcome=Outcome.BLOCKED,
            message=f"It is a refusal ({reading.block}). Save the page once it shows products.",
        )
    if not reading.listings and not reading.stories:
        raise TrendloomError("It shows no product and no editorial photo.")
    listings = reading.listings[:1] if reading.is_detail else reading.listings
    return CollectionResult(outcome=Outcome.COMPLETE, listings=listings, stories=reading.stories)
