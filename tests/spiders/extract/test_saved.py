import gzip

import pytest

from spiders.extract import saved
from spiders.extract.saved import read_saved_page
from warehouse.errors import TrendloomError


def render_article(*images: str) -> str:
    tags = "".join(f'<img src="{image}">' for image in images)
    return f"<!-- saved from url=(0024)https://mag.example/look --><article><h1>Été</h1>{tags}"


def test_gzipped_page_is_decoded_with_its_declared_charset(tmp_path):
    page = tmp_path / "look.html.gz"
    text = '<meta charset="windows-1252">' + render_article("one.jpg")
    page.write_bytes(gzip.compress(text.encode("windows-1252")))

    (story,) = read_saved_page(page).stories

    assert (story.title, story.url) == ("Été", "https://mag.example/look")
    assert story.images == ("https://mag.example/one.jpg",)


def test_photos_outside_the_page_directory_are_ignored(tmp_path):
    asset_directory = tmp_path / "saved" / "A look_files"
    asset_directory.mkdir(parents=True)
    inside, outside = asset_directory / "a.jpg", tmp_path / "private.jpg"
    inside.touch()
    outside.touch()
    (asset_directory / "link.jpg").symlink_to(outside)
    page = asset_directory.with_name("A look.html")
    names = ("a.jpg", "../../private.jpg", "link.jpg", "missing.jpg", "%00.jpg")
    images = [f"./A%20look_files/{name}" for name in names]
    page.write_text(render_article(*images, outside.as_uri()), encoding="utf-8")

    assert read_saved_page(page).stories[0].images == (str(inside.resolve()),)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (None, "No such file"),
        (b"<html>", "Not a gzipped file"),
        (gzip.compress(b"<html>")[:-9], "ended before"),
        (gzip.compress(b" " * (2**20 + 1)), "over 1 MiB"),
    ],
    ids=["missing", "not gzip", "truncated", "too large"],
)
def test_unreadable_file_error_names_the_path_and_cause(tmp_path, monkeypatch, content, cause):
    monkeypatch.setattr(saved, "MAX_PAGE_BYTES", 2**20)
    page = tmp_path / "page.html.gz"
    if content:
        page.write_bytes(content)

    with pytest.raises(TrendloomError, match=f"page.html.gz: .*{cause}"):
        read_saved_page(page)


def test_saved_style_sheet_crosses_out_the_former_price(tmp_path):
    (tmp_path / "tee_files").mkdir()
    (tmp_path / "tee_files" / "theme.css").write_text(".a1 { text-decoration: line-through }")
    sheets = ("tee_files/theme.css", "https://fonts.example/a.css")
    (tmp_path / "tee.html").write_text(
        "".join(f'<link rel="stylesheet" href="{sheet}">' for sheet in sheets)
        + '<h1>Tee</h1><p class="price"><b class="a1">$30.00</b> <b>$20.00</b></p>'
        + "<button>Add to cart</button>"
    )

    reading = read_saved_page(tmp_path / "tee.html", "https://shop.example/p/1")

    assert (reading.listings[0].price, reading.listings[0].list_price) == (20, 30)
    assert reading.style_sheets == ("tee_files/theme.css",)
