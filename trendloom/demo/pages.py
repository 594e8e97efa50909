"""The HTML pages and static files of the sample sites."""

import html
import json
from collections.abc import Iterable, Mapping
from functools import cache
from importlib.resources import files
from string import Template

from trendloom.demo.files import PHOTO_DIRECTORY
from trendloom.demo.magazine import Article, Magazine
from trendloom.demo.products import Product
from trendloom.demo.sites import Shop, Site

type Pages = dict[str, str]
"""Response bodies by URL path."""

SHOP_START_PATH, MAGAZINE_START_PATH = "/clothing/", "/fashion/"

_PAGE_SIZE = 24
_SECTIONS = {
    "Tops": ("top",),
    "Outerwear": ("outerwear",),
    "Dresses": ("dress",),
    "Trousers": ("trousers", "shorts"),
    "Skirts": ("skirt",),
}
_CURRENCY_SYMBOLS = {"GBP": "£", "EUR": "€"}
_GENDERS = {"women": "female", "men": "male", "unisex": "unisex"}


class _Markup(str):
    """Text that is already HTML. `_render_template` escapes every other value."""


def render_shop_pages(shop: Shop, products: list[Product], origin: str) -> Pages:
    """Render the listing and product pages of a shop served at `origin`."""
    newest_first = products[::-1]
    lists = {SHOP_START_PATH: ("All clothing", newest_first)}
    for title, categories in _SECTIONS.items():
        section_products = [
            product for product in newest_first if product.style.category in categories
        ]
        lists[f"{SHOP_START_PATH}{title.lower()}/"] = title, section_products
    menu = _render_each(
        "link.html", ({"url": url, "text": text, "rel": ""} for url, (text, _) in lists.items())
    )
    pages = _render_common_pages(shop)
    for path, (title, section_products) in lists.items():
        if shop.needs_javascript:
            api_path = f"/api{path}products.json"
            pages[api_path] = json.dumps(
                {
                    "title": title,
                    "items": [_get_card_values(product) for product in section_products],
                }
            )
            pages[path] = _render_page(
                shop, title, _render_template("shell.html", data=api_path), _Markup()
            )
            pages["/app.js"] = _read_template("app.js")
        else:
            for url, body in _paginate_products(path, title, section_products).items():
                pages[url] = _render_page(shop, title, body, menu)
    for product in products:
        card = _get_card_values(product)
        body = _render_template(
            "product.html",
            **card,
            sku=product.sku,
            shade=product.shade,
            data=_encode_json_ld(_build_product_json_ld(product, origin)),
        )
        pages[card["url"]] = _render_page(shop, product.name, body, menu)
    return pages


def render_magazine_pages(magazine: Magazine, origin: str) -> Pages:
    """Render the section page and articles of a magazine served at `origin`."""
    pages = _render_common_pages(magazine)
    menu = _render_template("link.html", url=MAGAZINE_START_PATH, text="Fashion", rel="")
    teasers = [_get_teaser_values(article) for article in magazine.articles]
    section = _render_template(
        "list.html", title="Fashion", cards=_render_each("teaser.html", teasers), pager=""
    )
    pages[MAGAZINE_START_PATH] = _render_page(magazine, "Fashion", section, menu)
    for article, teaser in zip(magazine.articles, teasers, strict=True):
        looks = [
            {"image": _get_photo_url(look.photo_filename), "caption": look.caption}
            for look in article.looks
        ]
        data = {
            "@type": "Article",
            "headline": article.title,
            "url": origin + teaser["url"],
            "datePublished": teaser["date"],
            "image": [origin + look["image"] for look in looks],
            "publisher": {"@type": "Organization", "name": magazine.name},
        }
        body = _render_template(
            "article.html",
            **teaser,
            looks=_render_each("look.html", looks),
            data=_encode_json_ld(data),
        )
        pages[teaser["url"]] = _render_page(magazine, article.title, body, menu)
    return pages


def _render_common_pages(site: Site) -> Pages:
    return {
        "/robots.txt": _read_template("robots.txt"),
        "/style.css": _render_template("style.css", accent=site.accent),
        "/logo.svg": _render_template("logo.svg", name=site.name, accent=site.accent),
    }


def _paginate_products(path: str, title: str, products: list[Product]) -> dict[str, _Markup]:
    starts = range(0, len(products) or 1, _PAGE_SIZE)
    urls = [f"{path}?page={start // _PAGE_SIZE + 1}" if start else path for start in starts]
    bodies = {}
    for index, start in enumerate(starts):
        links = [
            {"url": urls[index + step], "text": text, "rel": rel}
            for step, text, rel in ((-1, "Previous", "prev"), (1, "Next", "next"))
            if 0 <= index + step < len(urls)
        ]
        cards = _render_each(
            "card.html", map(_get_card_values, products[start : start + _PAGE_SIZE])
        )
        bodies[urls[index]] = _render_template(
            "list.html", title=title, cards=cards, pager=_render_each("link.html", links)
        )
    return bodies


def _get_card_values(product: Product) -> dict[str, str]:
    latest, symbol = product.observations[-1], _CURRENCY_SYMBOLS[product.shop.currency]
    return {
        "url": f"/product/{product.sku.lower()}",
        "image": _get_photo_url(product.photo_filename),
        "name": product.name,
        "brand": product.brand,
        "price": f"{symbol}{latest.price:.2f}",
        "was": f"{symbol}{latest.list_price:.2f}" if latest.list_price else "",
        "stars": f"★ {latest.rating} ({latest.rating_count})"
        if latest.rating
        else "No ratings yet",
        "stock": "In stock" if latest.in_stock else "Sold out",
    }


def _get_teaser_values(article: Article) -> dict[str, str]:
    day = article.published_on
    return {
        "url": f"{MAGAZINE_START_PATH}{article.title.lower().replace(',', '').replace(' ', '-')}",
        "image": _get_photo_url(article.looks[0].photo_filename),
        "title": article.title,
        "date": day.isoformat(),
        "day": f"{day.day} {day:%B %Y}",
    }


def _build_product_json_ld(product: Product, origin: str) -> dict[str, object]:
    latest, card = product.observations[-1], _get_card_values(product)
    offer: dict[str, object] = {
        "@type": "Offer",
        "price": latest.price,
        "priceCurrency": product.shop.currency,
    }
    if latest.list_price:
        offer["priceSpecification"] = {
            "@type": "UnitPriceSpecification",
            "priceType": "https://schema.org/StrikethroughPrice",
            "price": latest.list_price,
            "priceCurrency": product.shop.currency,
        }
    rating = {
        "@type": "AggregateRating",
        "ratingValue": latest.rating,
        "ratingCount": latest.rating_count,
    }
    return {
        "@type": "Product",
        "url": origin + card["url"],
        "name": product.name,
        "sku": product.sku,
        "inProductGroupWithID": product.family,
        "brand": {"@type": "Brand", "name": product.brand},
        "color": product.shade,
        "image": origin + card["image"],
        "audience": {
            "@type": "PeopleAudience",
            "suggestedGender": _GENDERS[product.style.department],
        },
        "releaseDate": str(product.launched_on),
        "offers": [
            {
                **offer,
                "itemOffered": {"@type": "Product", "size": size},
                "availability": f"https://schema.org/{'InStock' if in_stock else 'OutOfStock'}",
            }
            for size, in_stock in latest.sizes.items()
        ],
        **({"gtin13": product.barcode, "mpn": product.style_code} if product.barcode else {}),
        **({"aggregateRating": rating} if latest.rating else {}),
    }


def _get_photo_url(name: str) -> str:
    return f"/{PHOTO_DIRECTORY}/{name}"


def _encode_json_ld(data: Mapping[str, object]) -> _Markup:
    # HTML entities are not decoded inside a script, so "<" needs a JSON escape.
    return _Markup(json.dumps({"@context": "https://schema.org", **data}).replace("<", r"\u003c"))


def _render_page(site: Site, title: str, body: _Markup, menu: _Markup) -> _Markup:
    return _render_template(
        "page.html", site=site.name, domain=site.domain, title=title, menu=menu, body=body
    )


def _render_each(template: str, rows: Iterable[dict[str, str]]) -> _Markup:
    return _Markup("".join(_render_template(template, **row) for row in rows))


def _render_template(template: str, /, **values: str) -> _Markup:
    escaped = {
        key: value if isinstance(value, _Markup) else html.escape(value)
        for key, value in values.items()
    }
    return _Markup(Template(_read_template(template)).substitute(escaped))


@cache
def _read_template(template: str) -> str:
    return (files("trendloom.demo") / "templates" / template).read_text(encoding="utf-8")
