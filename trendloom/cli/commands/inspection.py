"""`extract` and `detect`, which show what the extractors and the detector find in files."""

from dataclasses import asdict
from datetime import date
from pathlib import Path
from typing import Annotated

from trendloom.cli.output import print_json, print_message
from trendloom.cli.parameters import InjectedWorkspace, define_bounds
from warehouse.errors import TrendloomError
lazy from encode.inspection import detect_garments
lazy from encode.model_selection import select_model
lazy from spiders.extract.saved import read_saved_page
lazy from spiders.page import Reading
lazy from trendloom.cli.progress import show_progress
lazy from warehouse.records import Listing, Problem
lazy from warehouse.settings import SEMANTIC_MODEL_OFF, load_settings

_CONFIDENCE = define_bounds(float, 0.001, 1, "a number from 0.001 to 1")


def extract_pages(files: list[str], /, *, url: str | None = None) -> int:
    """Print a JSON line for each product or story in saved pages.

    Example: trendloom extract page.html --url https://shop.example/new-in

    Args:
        files: HTML files, plain or .gz. One that fails does not stop the others.
        url: The page's address. Default: its canonical URL.
    """
    status = 0
    for file in files:
        try:
            reading = read_saved_page(Path(file), url)
        except TrendloomError as error:
            print_message(str(error))
            status = 1
            continue
        dated_listings = _list_dated_listings(reading)
        if reading.block:
            print_message(f"{file}: blocked; the page is a refusal ({reading.block}).")
            status = 1
        elif not dated_listings:
            print_message(f"{file}: no product and no editorial photo.")
        if reading.more_urls:
            print_message(f"{file}: the list goes on at {reading.more_urls[0]}")
        for listing, published_on in dated_listings:
            record = {"file": file, **asdict(listing), "published_on": published_on}
            del record["observed_on"]
            print_json(record)
    return status


def _list_dated_listings(reading: Reading) -> list[tuple[Listing, date | None]]:
    """Return the listings, else the detail links, and the stories with their publication dates."""
    stories = [
        (Listing(url=story.url, name=story.title, images=story.images), story.published_on)
        for story in reading.stories
    ]
    links = () if stories else (Listing(url=url) for url in reading.detail_urls)
    return [*((listing, None) for listing in reading.listings or links), *stories]


def detect_photos(
    photos: list[str],
    /,
    *,
    min_confidence: Annotated[float | None, _CONFIDENCE] = None,
    workspace: InjectedWorkspace,
) -> int:
    """Print a JSON line for each garment in photos, the most prominent first.

    Example: trendloom detect look.jpg --min-confidence 0.5

    Args:
        photos: Photos, or directories of them.
        min_confidence: From 0.001 to 1. Default: 0.13, or 0.2 without the semantic model.
    """
    settings = load_settings(workspace.settings_path)
    with show_progress():
        selection = select_model(workspace, settings)
    if settings.semantic_model != SEMANTIC_MODEL_OFF:
        print_message(*selection.notices)
    status = 0
    for file, garments in detect_garments(workspace, photos, min_confidence, selection.model):
        if isinstance(garments, Problem):
            print_message(f"{file}: {garments.cause}")
            status = 1
            continue
        if not garments:
            print_message(f"{file}: no garment")
        for garment in garments:
            print_json({"file": file, **garment})
    return status
