"""Reads tables of outfits, and of the items that come with photos of their own."""

import zipfile
from collections import defaultdict
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path, PurePosixPath

from ingest.product_lookup import ITEM_COLUMN, SOURCE_COLUMN
from ingest.tables.records import Column, Records, read_records
from recommend.outfits.pieces import MAX_OUTFIT_SIZE
from warehouse.archives import ARCHIVE_ERRORS, is_member_path
from warehouse.photos import MAX_PHOTO_BYTES, UnreadablePhotoError, read_photo_file

_ITEM_COLUMNS = {
    "item": ITEM_COLUMN,
    "image": Column("image imagefile imagepath photo picture filename file", "text", False),
    "name": Column("name title productname itemname", "text", False),
    "category": Column("category productcategory type producttype", "text", False),
    "design": Column("product design model style familyid", is_required=False),
    "family": Column("family", is_required=False),
}
_OUTFIT_COLUMNS = {
    "outfit": Column(
        "outfit outfitid look lookid set setid basket basketid order orderid ordernumber orderno "
        "ordernum transaction transactionid receipt invoice invoiceno outfitname lookname"
    ),
    **_ITEM_COLUMNS,
    "item": Column(f"{ITEM_COLUMN.names} itemname productname"),
    "source": SOURCE_COLUMN,
    "split": Column("split", "text", False),
}


@dataclass(frozen=True)
class Item:
    """A piece as its table describes it."""

    name: str | None
    category: str | None
    family: str | None
    tags: str
    """The other columns, one a line."""
    image: str
    records: Records
    index: int


def read_outfits(path: Path, encoding: str | None = None) -> Records:
    """Read a table with one row for each piece of each outfit."""
    return read_records(path, _OUTFIT_COLUMNS, encoding=encoding)


def group_outfit_rows(
    records: Records, *, are_baskets: bool = False
) -> dict[tuple[str, str], list[int]]:
    """Return the row indexes of each outfit, by its sheet and its name."""
    rows, items = defaultdict(list), defaultdict(set)
    for index, key in enumerate(zip(records.sheet_labels, records.columns["outfit"], strict=True)):
        rows[key].append(index)
        items[key].add(records.columns["item"][index])
        if len(items[key]) > MAX_OUTFIT_SIZE and not are_baskets:
            raise records.create_row_error(
                index, f"outfit {key[1]!r} has more than {MAX_OUTFIT_SIZE} pieces."
            )
    return rows


def read_items(path: Path, encoding: str | None = None) -> dict[str, Item]:
    """Read a table with one row for each item."""
    return extract_items(
        read_records(path, _ITEM_COLUMNS, value_fields=("image",), encoding=encoding)
    )


def describe_unused(records: Records, items: dict[str, Item]) -> list[str]:
    """Return notes on the unused sheets and columns of an outfits file and of its `items` file."""
    used_fields, other_titles = {"outfit", "item", "source"}, list(records.other_columns)
    if extract_items(records):
        used_fields, other_titles = used_fields | _ITEM_COLUMNS.keys(), []
    titles = [title for name, title in records.titles.items() if name not in used_fields]
    notes = records.describe_unused(titles + other_titles)
    if item := next(iter(items.values()), None):
        notes += item.records.describe_unused(())
    return notes


def extract_items(records: Records) -> dict[str, Item]:
    """Return, by id, the items that name a photo file. URLs, as in shop exports, are ignored."""
    columns, others = records.columns, dict(records.other_columns)
    categories, families = columns["category"], columns["family"]
    # To a merchandiser a family is a fine category, such as Jewellery; to a shop, a style number.
    is_family_a_category = any(families) and not any(
        character.isdigit() for name in families for character in name or ""
    )
    if is_family_a_category and (any(columns["design"]) or not any(categories)):
        others["category"], categories, families = categories, families, columns["design"]
    elif not any(families):
        families = columns["design"]
    items: dict[str, Item] = {}
    for index, (key, image) in enumerate(zip(columns["item"], columns["image"], strict=True)):
        if not image or "://" in image:
            continue
        if key not in items:
            attributes = (
                f"{title}: {cells[index]}" for title, cells in others.items() if cells[index]
            )
            tags = "\n".join(" ".join(attribute.split()) for attribute in attributes)
            name = columns["name"][index]
            items[key] = Item(name, categories[index], families[index], tags, image, records, index)
        elif image != items[key].image:
            raise records.create_row_error(
                index, f"item {key!r} had another photo in an earlier row."
            )
    return items


class ItemPhotos:
    """Reads photos from a table's directory, from its `images/`, or from its `images.zip`."""

    def __init__(self, directory: Path, stack: ExitStack) -> None:
        self._directory, self._stack = directory, stack

    def read(self, item: Item) -> bytes:
        """Return the item's photo file, or raise `UnreadablePhotoError`."""
        name = item.image.replace("\\", "/")
        for path in (self._directory / name, self._directory / "images" / name):
            if path.exists() or is_member_path(path):
                return read_photo_file(path)
        try:
            archive, members = self._archive
            member = members.get(name) or members.get(PurePosixPath(name).name)
            if not archive or not member:
                raise UnreadablePhotoError("not beside the table, in images/ or in images.zip")
            if member.file_size > MAX_PHOTO_BYTES:
                raise UnreadablePhotoError(f"larger than {MAX_PHOTO_BYTES // 2**20} MB")
            return archive.read(member)
        except ARCHIVE_ERRORS as error:
            raise UnreadablePhotoError(f"images.zip cannot be read: {error}") from error

    @cached_property
    def _archive(self) -> tuple[zipfile.ZipFile | None, dict[str, zipfile.ZipInfo]]:
        if not (path := self._directory / "images.zip").exists():
            return None, {}
        archive = self._stack.enter_context(zipfile.ZipFile(path))
        by_path = {member.filename: member for member in archive.infolist()}
        return archive, {
            PurePosixPath(name).name: member for name, member in by_path.items()
        } | by_path


@contextmanager
def open_item_photos(directory: Path) -> Iterator[ItemPhotos]:
    """Yield a photo reader, and close its archive on exit."""
    with ExitStack() as stack:
        yield ItemPhotos(directory, stack)


@contextmanager
def report_photo_errors(item: Item) -> Iterator[None]:
    """Convert `UnreadablePhotoError` to an error that names the item's row."""
    try:
        yield
    except UnreadablePhotoError as error:
        raise item.records.create_row_error(item.index, f"{item.image}: {error}.") from error
