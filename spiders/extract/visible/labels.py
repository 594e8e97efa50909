"""Extracts the visible SKU, brand and breadcrumbs of a product page."""

import re
from collections.abc import Iterable

from spiders.extract import data
from spiders.extract.data import Record
from spiders.extract.document import Document, Element, get_hints, get_text, select
from spiders.extract.markup.nodes import get_types
from spiders.extract.urls import get_path, get_query
from spiders.extract.visible.product_region import ProductRegion

_CODE = r"(?=[\w./-]*\d)\w[\w./-]{1,38}\w"
_SKU = re.compile(
    r"(?:\b(?:sku|(?:item|product|article|stock|part|style|catalog(?:ue)?)\s?"
    r"(?:#|no\b|number|code|id\b)|ref(?:erence|erencia|erência)?\b|asin\b|style(?=\s?:)"
    r"|(?:art(?:ikel|ikkel)?|bestell|produkt|vare)[.\s-]*(?:nr|nummer)|réf(?:érence)?|šifra"
    r"|(?:c[oó]d(?:igo|ice|e)?|k[oó]d|id)\.?(?: d[eo]l?)? (?:produ\w+|prodotto|arti\w+|zboží)"
    r"|c[oó]digo|codice|tuotenumero|tootekood|cikkszám|(?:ürün|stok) kodu"
    r"|κωδικός|артикул|код товар[ау]"  # noqa: RUF001
    r"|mã (?:sản phẩm|sp)|קוד מוצר|מק\"ט)|商品(?:編號|编号|番号|コード)|品番|상품\s?(?:번호|코드))"  # noqa: RUF001
    rf"[\s.:：#№]*((?a:{_CODE}))",  # noqa: RUF001
    re.IGNORECASE,
)
_SKU_HINT = re.compile(r"sku|(?:product|item|article)[-_]?(?:code|number|ref)")
_ID_IN_PATH = re.compile(r"(?<![^/_-])[a-zA-Z]{0,2}\d{5,}(?=(?:\.\w{3,4})?$)")
_ID_NAME = r"(?:(?:product|prod|item|goods|article)[-_]?(?:id|no|number)|pid|sku)"
_BRAND = re.compile(
    r"(?:brand|designer|manufacturer|marke|marque|marca|merk)\s?(?::\s*(.*))?", re.I
)
_BRAND_HINT = re.compile(r"(?<!navbar-)(?<!site-)(?:brand|vendor|designer)(?![a-z])")
_MAX_BRAND_DISTANCE = 0.4
_MAX_BRAND_LENGTH = 40


def read_visible_sku(region: ProductRegion) -> str | None:
    """Return a labelled SKU near the heading, else the page's only one, else the URL's id."""
    if nearby_skus := _find_labelled_skus(region, region.nearby_elements):
        return nearby_skus[0]
    page_skus = _find_labelled_skus(region, region.positions)
    return page_skus[0] if len(page_skus) == 1 else _find_url_id(region.document)


def _find_labelled_skus(region: ProductRegion, elements: Iterable[Element]) -> tuple[str, ...]:
    # A label's value is often the text that follows its closing tag.
    texts = {
        element: text
        for element in elements
        if (text := f"{element.text or ''} {'' if len(element) else element.tail or ''}".strip())
        and not region.links_to_other_page(element)
    }
    hinted = [
        text
        for element, text in texts.items()
        if re.fullmatch(_CODE, text) and _SKU_HINT.search(get_hints(element))
    ]
    return data.distinct(_SKU.findall(" ".join(texts.values())) + hinted)


def _find_url_id(document: Document) -> str | None:
    """Return the id at the end of the URL, if the source also assigns it to a product id."""
    query = get_query(document.link(document.url))
    in_query = [value for key, value in query.items() if re.fullmatch(f"(?i){_ID_NAME}|id", key)]
    # Another parameter may select a colourway, which this id would not distinguish.
    candidates = in_query[:1] if query else _ID_IN_PATH.findall(get_path(document.url))
    for candidate in filter(str.isalnum, candidates if len(query) <= 1 else ()):
        assignment_pattern = (
            rf"""(?i){_ID_NAME}["']?(?:\s*[:=]\s*|[^<>]{{0,80}}value=)["']?{candidate}\b"""
        )
        if re.search(assignment_pattern, document.source):
            return candidate
    return None


def read_visible_brand(region: ProductRegion) -> str | None:
    """Return the text after "Brand:", or of an element with a brand class near the heading."""
    for element in region.nearby_elements:
        direct_text = region.texts.get(element, "")
        if label := _BRAND.fullmatch(direct_text):
            is_term = label[1] is not None or element.tag in ("dt", "th", "td")
            value = label[1] or get_text(next(iter(element), None)) or data.text(element.tail)
            brand = (value or get_text(element.getnext())) if is_term else None
        elif _BRAND_HINT.search(get_hints(element)) and not element.xpath("ancestor::header"):
            brand = direct_text or (get_text(element) if len(element) == 1 else None)
            brand = brand if region.compute_distance(element) < _MAX_BRAND_DISTANCE else None
        else:
            continue
        if brand and len(brand) <= _MAX_BRAND_LENGTH and not _BRAND.fullmatch(brand):
            return brand.rpartition(": ")[2].removeprefix("by ")
    return None


def read_breadcrumbs(document: Document, nodes: list[Record], name: str | None) -> str | None:
    """Return the breadcrumbs between the home page and the product `name`, joined by " > "."""
    crumbs = [
        data.text(step, "name") or data.text(step, "item.name")
        for node in nodes
        if "breadcrumblist" in get_types(node)
        for step in data.records(node, "itemListElement")
    ]
    if not crumbs and "readcrumb" in document.source:
        links = select(document.html, "[class*=readcrumb] a, [aria-label*=readcrumb] a")
        crumbs = list(map(get_text, links))
    return (
        " > ".join(crumb for crumb in data.distinct(crumbs) if crumb not in ("Home", name)) or None
    )
