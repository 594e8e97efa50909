"""The sample market on disk: its photos, and each shop's history as a CSV file."""

import csv
import json
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path

from PIL import Image

from trendloom.demo.drawing.photos import Photo, draw_look, draw_packshot
from trendloom.demo.market import Market
from trendloom.demo.sites import Shop
from warehouse.files import atomic_write
from warehouse.threads import map_in_threads

PHOTO_DIRECTORY = "photos"


def write_market(market: Market, directory: Path) -> dict[str, Path]:
    """Draw the photos missing from `directory`, and return each shop's history file by source."""
    renderers: dict[str, Callable[[], Photo]] = {
        product.photo_filename: partial(draw_packshot, product.design, product.shop.backdrop)
        for product in market.products
    } | {
        look.photo_filename: partial(draw_look, look.designs, look.backdrop)
        for article in market.magazine.articles
        for look in article.looks
    }

    def write_missing_photo(filename: str) -> None:
        if not (path := directory / PHOTO_DIRECTORY / filename).exists():
            image = Image.fromarray(renderers[filename]().pixels)
            with atomic_write(path) as temporary_path:
                image.save(temporary_path, quality=90, subsampling=0)

    list(map_in_threads(write_missing_photo, renderers))
    return {shop.source: _write_history(market, shop, directory) for shop in market.shops}


def _write_history(market: Market, shop: Shop, directory: Path) -> Path:
    rows = [
        {
            "date": observation.day.isoformat(),
            "sku": product.sku,
            "name": product.name,
            "brand": product.brand,
            "family": product.family,
            "department": product.style.department,
            "price": observation.price,
            "list_price": observation.list_price,
            "currency": shop.currency,
            "in_stock": str(observation.in_stock).lower(),
            "sizes": json.dumps(observation.sizes),
            "rating": observation.rating,
            "rating_count": observation.rating_count,
            "launch_date": product.launched_on,
            "barcode": product.barcode,
            "style_code": product.style_code,
            "image_file": f"{PHOTO_DIRECTORY}/{product.photo_filename}",
        }
        for product in market.products
        for observation in product.observations
        if product.shop == shop and observation.day < market.today
    ]
    rows.sort(key=lambda row: str(row["date"]))
    return write_table(directory / f"{shop.domain}.csv", rows[0], (row.values() for row in rows))


def write_table(path: Path, header: Iterable[str], rows: Iterable[Iterable[object]]) -> Path:
    """Write a CSV file atomically, and return `path`."""
    with (
        atomic_write(path) as temporary_path,
        temporary_path.open("w", encoding="utf-8", newline="") as file,
    ):
        csv.writer(file).writerows([header, *rows])
    return path
