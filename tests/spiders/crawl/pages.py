"""Pages of a synthetic shop and magazine. Product n is named "Tee n" and costs 10 + n."""

import io
import json
from collections.abc import Iterable
from typing import Any

from PIL import Image

from tests.spiders.crawl.server import Reply, Server
from warehouse.records import CollectionResult


def make_photo_reply(number: int) -> Reply:
    file = io.BytesIO()
    Image.new("RGB", (300 + number, 400), "teal").save(file, "JPEG")
    return Reply(file.getvalue(), content_type="image/jpeg")


def make_product(number: int, *, is_rated: bool = True, **overrides: Any) -> dict[str, Any]:
    rating = {"aggregateRating": {"ratingValue": 4.5, "ratingCount": 100 + number}}
    offer = {"price": 10 + number, "priceCurrency": "EUR", "availability": "InStock"}
    return {
        "@type": "Product",
        "name": f"Tee {number}",
        "sku": f"T{number}",
        "url": f"/p/{number}",
        "image": [f"/img/{number}.jpg", f"/img/{number}-back.jpg"],
        "offers": {"@type": "Offer", **offer},
        **(rating if is_rated else {}),
        **overrides,
    }


def render_page(*nodes: dict[str, Any], title: str = "Tees", head: str = "", body: str = "") -> str:
    blocks = "".join(
        f'<script type="application/ld+json">{json.dumps(node)}</script>' for node in nodes
    )
    return f"<html><head><title>{title}</title>{head}{blocks}</head><body>{body}</body></html>"


def render_item_list(items: Iterable[dict[str, Any]], next_url: str | None = None) -> str:
    elements = [
        {"@type": "ListItem", "position": position, "url": item["url"]}
        | ({"item": item} if "name" in item else {})
        for position, item in enumerate(items, 1)
    ]
    head = f'<link rel="next" href="{next_url}">' if next_url else ""
    return render_page({"@type": "ItemList", "itemListElement": elements}, head=head)


def render_product_list(
    numbers: Iterable[int], next_url: str | None = None, **overrides: Any
) -> str:
    return render_item_list((make_product(number, **overrides) for number in numbers), next_url)


def render_link_list(numbers: Iterable[int], next_url: str | None = None) -> str:
    return render_item_list(({"url": f"/p/{number}"} for number in numbers), next_url)


def render_card_grid(numbers: Iterable[int], extra_html: str = "") -> str:
    """Return a list page with visible cards and no structured data."""
    grid = "".join(
        f'<div class="card" style="height: 600px"><a href="/p/{n}">'
        f'<img src="/img/{n}.jpg" width="200" height="200"><h2>Tee {n}</h2></a>'
        f'<span class="price">€{10 + n}.00</span></div>'
        for n in numbers
    )
    return render_page(body=f'<h1>Tees</h1><div id="grid">{grid}</div>{extra_html}')


def render_product_page(number: int, **overrides: Any) -> str:
    """Return a product page that also recommends a product that is in no list."""
    return render_page(make_product(number, **overrides), make_product(999), title=f"Tee {number}")


def serve_products(server: Server, numbers: Iterable[int], **overrides: Any) -> None:
    """Serve the detail page and main photo of each of `numbers`."""
    for number in numbers:
        server.routes[f"/p/{number}"] = render_product_page(number, **overrides)
        server.routes[f"/img/{number}.jpg"] = make_photo_reply(number)


def render_sitemap(urls: Iterable[str], *, is_index: bool = False) -> str:
    root, entry = ("sitemapindex", "sitemap") if is_index else ("urlset", "url")
    entries = "".join(f"<{entry}><loc>{url}</loc></{entry}>" for url in urls)
    namespace = "http://www.sitemaps.org/schemas/sitemap/0.9"
    return f'<?xml version="1.0"?><{root} xmlns="{namespace}">{entries}</{root}>'


def make_text_reply(body: str) -> Reply:
    return Reply(body, content_type="text/plain")


def make_json_reply(value: object) -> Reply:
    return Reply(json.dumps(value), content_type="application/json")


def get_product_numbers(result: CollectionResult) -> list[int]:
    return [int(listing.name.removeprefix("Tee ")) for listing in result.listings]


def get_problem_causes(result: CollectionResult, server: Server) -> dict[str, str]:
    return {problem.subject.removeprefix(server.url): problem.cause for problem in result.problems}


def serve_shopify_collection(
    server: Server, json_pages: Iterable[Iterable[int]], html: str, colours: Iterable[str] = ()
) -> None:
    """Serve `html` at /collections/tees, and each of `json_pages` as a page of its JSON."""
    server.routes["/collections/tees"] = html + '<link href="/cdn/shop/theme.css">'
    for page_number, numbers in enumerate(json_pages, 1):
        products = [
            {
                "id": number,
                "title": f"Tee {number}",
                "handle": str(number),
                "options": [{"name": "Colour"}],
                "variants": [
                    {"option1": colour, "price": f"{10 + number}.00", "available": True}
                    for colour in colours or ["Teal"]
                ],
                "images": [{"src": f"/img/{number}.jpg"}],
            }
            for number in numbers
        ]
        path = f"/collections/tees/products.json?limit=250&page={page_number}"
        server.routes[path] = make_json_reply({"products": products})
