"""An uploaded table finds its uploaded photos."""

import io
import zipfile
from pathlib import Path

import pytest

from ingest.tables import read_table
from ingest.uploads import preview_tables, store_uploads
from warehouse.errors import TrendloomError


def build_table(*references, name="range.csv"):
    return name, ("sku,image\n" + "".join(f"A{i},{r}\n" for i, r in enumerate(references))).encode()


def build_archive(*uploads):
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        for name, content in uploads:
            archive.writestr(name, content)
    return "upload.zip", file.getvalue()


def read_photos(table_path):
    paths = [Path(listing.images[0]) for listing in read_table(table_path).listings]
    return [path.read_bytes() if path.exists() else None for path in paths]


@pytest.mark.parametrize(
    "reference", ["x.jpg", "images/x.jpg", r"C:\Photos\x.jpg", "../new/x.jpg", "/Users/ann/x.jpg"]
)
def test_uploaded_photo_is_matched_by_its_path_suffix(workspace, reference):
    [path] = store_uploads(workspace, "Rival", [build_table(reference), ("x.jpg", b"x")])
    assert read_photos(path) == [b"x"]


def test_photos_of_one_name_need_their_directories(workspace):
    table = build_table("images/red/1.jpg", "images/blue/1.jpg")
    with pytest.raises(TrendloomError, match=r"Two different files are named 1\.jpg"):
        store_uploads(workspace, "A", [table, ("1.jpg", b"red"), ("1.jpg", b"blue")])
    [path] = store_uploads(workspace, "B", [table, ("1.jpg", b"red")])
    assert read_photos(path) == [None, None]
    photos = [(f"export/images/{colour}/1.jpg", colour.encode()) for colour in ("red", "blue")]
    for source, uploads in {
        "C": [table, build_archive(*photos)],
        "D": [build_archive(table, *photos, ("README.txt", b"Spring range"))],
    }.items():
        [path] = store_uploads(workspace, source, uploads)
        assert read_photos(path) == [b"red", b"blue"]


def test_later_table_keeps_an_earlier_photo_of_the_same_name(workspace):
    paths = [
        store_uploads(workspace, "A", [build_table("1.jpg", name=name), ("1.jpg", content)])[0]
        for name, content in (("week1.csv", b"1"), ("week2.csv", b"2"), ("week2.csv", b"3"))
    ]
    assert (list(map(read_photos, paths[:2])), paths[1]) == ([[b"1"], [b"3"]], paths[2])


def test_archive_is_extracted_within_the_upload_directory(workspace):
    [directory] = store_uploads(workspace, "A", [build_archive(("../../x.jpg", b"x"))])
    assert list(workspace.root.parent.rglob("x.jpg")) == [directory / "x.jpg"]
    with pytest.raises(TrendloomError, match="cannot be read as a ZIP file"):
        store_uploads(workspace, "A", [("damaged.zip", b"PK")])


def test_preview_follows_overrides():
    uploads = [("range.csv", b"name,x,y\nTee,8.50,20.00\n")]
    [inferred], [corrected] = (preview_tables(uploads, columns) for columns in ({}, {"price": "y"}))
    assert (inferred.titles, len(inferred.questions)) == ({"name": "name"}, 2)
    assert corrected.titles == {"name": "name", "price": "y"}
