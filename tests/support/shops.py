"""A synthetic shop on the tests' HTTP server."""

from tests.spiders.crawl.pages import make_product, render_item_list
from tests.spiders.crawl.server import Reply
from tests.support.fixtures import GARMENT_DESIGNS, draw_garment, encode_image


def serve_catalog(site, path, product_numbers, per_page=100):
    """Add routes for a paginated product list with a photo for each, and return its URL."""
    design_names, numbers = list(GARMENT_DESIGNS), list(product_numbers)
    for number in numbers:
        pixels = draw_garment(design_names[number % len(design_names)], number).pixels
        site.routes[f"/img/{number}.jpg"] = Reply(encode_image(pixels), content_type="image/jpeg")
    for start in range(0, len(numbers), per_page):
        cards = [
            make_product(
                number, name=f"Item {number}", brand="Acme", inProductGroupWithID=f"F{number}"
            )
            for number in numbers[start : start + per_page]
        ]
        next_path = f"{path}?from={start + per_page}" if start + per_page < len(numbers) else None
        site.routes[f"{path}?from={start}" if start else path] = render_item_list(cards, next_path)
    return site.url + path
