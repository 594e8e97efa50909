"""Synthetic photos and tables with known contents, and the location of the real data sets."""

import csv
import io
from functools import cache
from pathlib import Path

import pytest
from PIL import Image

from trendloom.demo.drawing.photos import STUDIO_GREY, Design, draw_packshot

REAL_DATA_DIRECTORY = Path(__file__).parents[3] / "shared" / "data"
needs_real_data = pytest.mark.skipif(
    not REAL_DATA_DIRECTORY.is_dir(), reason="the real data sets are not installed"
)

GARMENT_DESIGNS = {
    "red tee": ("t-shirt", "plain", (190, 35, 40)),
    "green tee": ("t-shirt", "plain", (40, 130, 70)),
    "breton": ("long-sleeved t-shirt", "breton", (30, 40, 80)),
    "hoodie": ("hoodie", "marl", (150, 150, 152)),
    "jeans": ("straight trousers", "denim", (60, 95, 150)),
    "dress": ("wrap dress", "floral", (30, 100, 60)),
}


@cache
def draw_garment(design_name, seed=0, backdrop=STUDIO_GREY):
    """Render a product photo of one of `GARMENT_DESIGNS`."""
    return draw_packshot(Design(*GARMENT_DESIGNS[design_name], seed=seed), backdrop)


def encode_image(pixels, image_format="JPEG", **options):
    """Return the file contents for an RGB array or a Pillow image."""
    buffer = io.BytesIO()
    image = pixels if isinstance(pixels, Image.Image) else Image.fromarray(pixels)
    image.save(buffer, image_format, **options)
    return buffer.getvalue()


def save_photo(directory, design_name, seed=0):
    """Write a JPEG of a design into `directory`, and return its path."""
    path = directory / f"{design_name} {seed}.jpg"
    directory.mkdir(parents=True, exist_ok=True)
    path.write_bytes(_encode_garment(design_name, seed))
    return path


@cache
def _encode_garment(design_name, seed):
    return encode_image(draw_garment(design_name, seed).pixels, quality=90)


def save_table(path, rows):
    """Write dictionaries as CSV whose header is the union of their keys, and return `path`."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, list({key: None for row in rows for key in row}))
        writer.writeheader()
        writer.writerows(rows)
    return path


def save_catalog(path, product_counts, **columns):
    """Write a table with `product_counts[name]` products of each design, and a photo for each."""
    rows = [
        {"sku": f"{name} {seed}", "image": save_photo(path.parent, name, seed).name, **columns}
        for name, product_count in product_counts.items()
        for seed in range(product_count)
    ]
    return save_table(path, rows)
