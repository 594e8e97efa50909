"""Matches: where the user is dearer or cheaper, and each product beside its closest rivals."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import groupby
from math import ceil
from operator import attrgetter

import streamlit as st
from markupsafe import escape

from dashboard.cards import Card, to_card
from dashboard.page import Page
from dashboard.renderer import get_integer_parameter
from dashboard.sections.rate_note import render_rate_note
from rank.listing.product_filter import ProductFilter
from rank.matching.queries import (
    KindPosition,
    Match,
    MatchSummary,
    format_position_interval,
    format_price_difference,
    load_match_details,
    summarize_matches,
)
from warehouse.formatting import format_count
from warehouse.publication import open_publication

_PAGE_SIZE = 6


def render_page(page: Page) -> None:
    """Render the summary by kind, or one page of the products with their matches."""
    tab = page.render_tabs("matches", "by", {"kind": "By kind", "product": "Side by side"})
    # Products keep their published order, so that a decision moves none to another page.
    workspace = page.workspace if tab == "kind" else None
    summary = summarize_matches(page.publication, page.scope, workspace)
    both_sides = page.include_counterparts("own", "rival")
    page.render_heading("", _link_coverage(both_sides, summary))
    render_rate_note(both_sides)
    if tab == "kind" and summary.kinds:
        _render_kinds(page, summary.kinds)
    elif summary.kinds_by_matched_id:
        _render_products(page, summary.kinds_by_matched_id)


def _link_coverage(page: Page, summary: MatchSummary) -> str:
    count = summary.own_product_count
    total = format_count(count, "product")
    link = page.format_count_link(count, ProductFilter(is_own=True), total)
    return escape(summary.describe_coverage()).replace(total, link)


def _render_products(page: Page, kinds_by_id: Mapping[str, str | None]) -> None:
    kind = st.query_params.get("kind") or None
    all_ids = [key for key, value in kinds_by_id.items() if kind in (None, value)]
    last_page = max(1, ceil(len(all_ids) / _PAGE_SIZE))
    page_number = min(get_integer_parameter("page") or 1, last_page)
    product_ids = all_ids[(page_number - 1) * _PAGE_SIZE :][:_PAGE_SIZE]
    products, matches = load_match_details(
        page.workspace, page.publication, page.scope, product_ids
    )
    page.render(
        "matches",
        products=sorted(products, key=lambda product: product_ids.index(product.product_id)),
        matches_by_product={
            product_id: [(match, _to_rival_card(match)) for match in sorted(group, key=_get_order)]
            for product_id, group in groupby(matches, attrgetter("product_id"))
        },
        kind=kind,
        product_count=len(all_ids),
        page_number=page_number,
        last_page=last_page,
        format_price_difference=format_price_difference,
        format_position_interval=format_position_interval,
    )

    def list_csv_rows() -> list[Match]:
        with open_publication(page.workspace) as publication:  # The page's session has closed.
            return load_match_details(page.workspace, publication, page.scope, all_ids).matches

    page.render_csv_download("matches", list_csv_rows)


def _render_kinds(page: Page, kinds: Sequence[KindPosition]) -> None:
    def format_link(position: KindPosition, text: str) -> object:
        return page.format_link(text, "matches", by="product", kind=position.kind)

    page.render_heading(
        "",
        "Your price against the closest rival products, per garment. A kind is called dearer or "
        "cheaper only if its whole 95% interval says so.",
    )
    page.render_table(
        "price-positions",
        kinds,
        {
            "Kind": lambda row: format_link(row, row.kind.capitalize()),
            "Your products": lambda row: format_link(row, f"{row.products:,}"),
            "Yours is": lambda row: format_link(row, format_price_difference(row.price_ratio)),
            "Interval": format_position_interval,
            "Before discounts": lambda row: format_price_difference(row.full_price_ratio),
            "Verdict": lambda row: page.call_macro("price_verdict", row.verdict),
        },
    )


def _get_order(match: Match) -> tuple[float, str]:
    """Order by score alone, so that a card stays where it is when the user decides on it."""
    return -(match.score or 1), match.rival_product_id


def _to_rival_card(match: Match) -> Card:
    return replace(
        to_card(match),
        product_id=match.rival_product_id,
        name=match.rival_name,
        price=match.rival_price,
        list_price=match.rival_list_price,
        currency=match.rival_currency,
    )
