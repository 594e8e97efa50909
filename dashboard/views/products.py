"""Products: the paginated ranking, with search by text or by photo."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict
from functools import partial
from typing import cast

import streamlit as st

from dashboard.page import Page
from dashboard.query_photos import encode_preview_url, get_query_photo, render_photo_uploader
from dashboard.renderer import COMPLETE_LIST_PARAMETER, get_integer_parameter
from rank.listing.product_filter import ProductFilter
from rank.listing.totals import count_products
from rank.momentum.queries import find_trait_name
from rank.momentum.subjects import Topic, find_subject
from rank.popularity.queries import (
    PredictedGarment,
    ProductOrder,
    RankedProduct,
    get_prediction_skill,
    list_predicted_garments,
    list_top_products,
)
from warehouse.publication import Publication, open_publication
lazy from rank.search.queries import CSV_HEADER, ProductMatch, embed_query_photo, search_products

PAGE_SIZE, _MAX_ROWS = 24, 100_000
_TITLE_BY_ORDER = {
    "rating": "Best rated",
    "demand": "Most in demand",
    "momentum": "Fastest gaining",
    "newest": "Newest",
    "sell-outs": "Most sold out",
    "markdown": "Deepest markdown",
    "predicted": "Unrated, by prediction",
    "photo": "Search by photo",
}
_DESCRIPTION_BY_ORDER = {
    "match": "The best match first, by titles and photos together.",
    "photo": "The best match first. Words narrow it.",
    "rating": "By ratings, allowing for how many there are and for each shop's habits. The bar is "
    "the range in which a product's true stars very likely lie. Then the unrated, by demand.",
    "demand": "By sales, falling stock or sizes selling out at full price, as a multiple of a "
    "typical product in the same shop, with a 95% interval. Each shop's best come first.",
    "momentum": "By new ratings or, where those are few, by demand in the last four weeks, "
    "against the shop's usual pace.",
    "newest": "By the day on which each was first seen.",
    "sell-outs": "By how often each sold out at full price in the last 13 weeks.",
    "markdown": "By how far each is below the highest price that it was seen at.",
}
_RELEVANCE_ORDERS = ("match", "photo")

type _Rows = Sequence[RankedProduct | PredictedGarment | ProductMatch]


def render_page(page: Page) -> None:
    """Render one page of the ranking, or of the search results, that the URL selects."""
    product_filter = parse_product_filter(st.query_params)
    search_text, photo = st.query_params.get("words", "").strip(), get_query_photo(page)
    parameters = {
        COMPLETE_LIST_PARAMETER: st.query_params.get(COMPLETE_LIST_PARAMETER),
        "words": search_text,
        "photo": photo and st.query_params["photo"],
    }
    query: dict[str, object] = {name: value for name, value in parameters.items() if value}
    query |= product_filter.to_url_parameters() if product_filter else {}
    is_search = bool(search_text or photo)
    titles = ({"match": "Best match"} if is_search else {}) | _TITLE_BY_ORDER
    order = page.render_tabs("products", "order", titles, **query)
    if order == "photo":
        render_photo_uploader("A photo of the garment to look for")
        if not is_search:
            return
    garment = (
        embed_query_photo(page.workspace, page.publication, photo, search_text) if photo else None
    )

    def list_rows(publication: Publication, limit: int, offset: int = 0) -> _Rows:
        search = partial(search_products, publication, page.scope, search_text, garment)
        rank = partial(list_top_products, publication, page.scope, product_filter=product_filter)
        if order in _RELEVANCE_ORDERS:
            members = rank(_MAX_ROWS) if product_filter else None
            return search(limit=limit, offset=offset, product_ids=_list_ids(members))
        if order == "predicted" and not query:  # This list includes garments in magazines.
            return list_predicted_garments(publication, page.scope, limit, offset)
        matches = search(limit=_MAX_ROWS) if is_search else None
        return rank(limit, offset, order=cast(ProductOrder, order), product_ids=_list_ids(matches))

    def list_csv_rows() -> _Rows:
        with open_publication(page.workspace) as publication:  # The page's session has closed.
            return list_rows(publication, _MAX_ROWS)

    page_number = get_integer_parameter("page") or 1
    rows = list_rows(page.publication, PAGE_SIZE + 1, (page_number - 1) * PAGE_SIZE)
    if not rows and page_number > 1:  # A filter has shortened the list.
        page_number, rows = 1, list_rows(page.publication, PAGE_SIZE + 1)
    totals = None
    if product_filter and not is_search:
        totals = count_products(page.publication, page.scope, product_filter)
    description = _DESCRIPTION_BY_ORDER.get(order)
    page.render(
        "products",
        products=rows[:PAGE_SIZE],
        has_next_page=len(rows) > PAGE_SIZE,
        query=query,
        order=order,
        page_number=page_number,
        garment=garment,
        photo_url=photo and encode_preview_url(photo),
        description=description or get_prediction_skill(page.publication)["listing"].verdict,
        criteria=_describe_filter(page, product_filter) if product_filter else [],
        totals=totals,
    )
    if rows:
        to_record = _format_match_record if order in _RELEVANCE_ORDERS else asdict
        page.render_csv_download("products", list_csv_rows, to_record)


def parse_product_filter(parameters: Mapping[str, str]) -> ProductFilter | None:
    """Return the filter in the URL's `parameters`, or None if they request the ranking."""
    product_filter = ProductFilter.from_url_parameters(parameters)
    is_requested = product_filter.to_url_parameters() or COMPLETE_LIST_PARAMETER in parameters
    return product_filter if is_requested else None


def _describe_filter(page: Page, product_filter: ProductFilter) -> list[str]:
    topic, _, subject_id = (product_filter.subject or "").partition(":")
    subject = (
        find_subject(page.publication, page.scope, cast(Topic, topic), subject_id)
        if topic
        else None
    )
    return product_filter.describe_criteria(
        subject=subject.name if subject else "a trend outside these filters",
        style=page.get_style_name(product_filter.style) if product_filter.style else None,
        trait=find_trait_name(page.publication, product_filter.trait),
    )


def _list_ids(products: Sequence[RankedProduct | ProductMatch] | None) -> list[str] | None:
    return None if products is None else [product.product_id for product in products]


def _format_match_record(match: ProductMatch) -> dict[str, object]:
    return {name: getattr(match, name) for name in CSV_HEADER}
