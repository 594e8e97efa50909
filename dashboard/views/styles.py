"""Styles: trending and lagging boards, the map, the full list, and shares by source."""

from functools import partial

from dashboard.page import Page
from dashboard.renderer import Columns
from dashboard.sections.subjects import render_subject_boards, render_verdict_record
from dashboard.sections.trends import build_trend_boards, render_magazine_boards
from rank.listing.product_filter import ProductFilter
from rank.momentum.movements import SNAPSHOT_CAVEAT
from rank.momentum.queries import format_momentum
from rank.momentum.subjects import Subject, Topic, list_subjects
from rank.styles.queries import format_style_rating, list_source_shares
lazy from rank.styles.style_map import build_style_map

_STYLES_PER_BOARD, _PHOTO_COUNT = 12, 5
_MAP_COLUMN_COUNT, _MAP_STYLE_COUNT = 10, 80


def render_page(page: Page) -> None:
    """Render the tab that the URL selects."""
    if not list_subjects(page.publication, page.scope, "style", "category"):
        page.render_empty_state("Trends need photos, or titles that name a garment.")
        return
    tabs = {
        "boards": ("Trending and lagging", _render_boards),
        "map": ("Map", _render_map),
        "list": ("All styles", _render_list),
        "kinds": ("Categories and kinds", _render_kinds),
        "sources": ("Sources side by side", _render_source_shares),
    }
    if not page.styles:
        tabs = {key: tabs[key] for key in ("boards", "kinds")}
    selected = page.render_tabs("styles", "tab", {key: title for key, (title, _) in tabs.items()})
    _, render_tab = tabs[selected]
    if selected not in ("map", "sources"):
        render_verdict_record(page)
    render_tab(page)


def _render_boards(page: Page) -> None:
    if page.has_shop:
        if not page.has_history:
            page.render_notice(SNAPSHOT_CAVEAT)
        topics: tuple[Topic, ...] = ("style", "pool") if page.styles else ("category", "kind")
        boards = build_trend_boards(page, _STYLES_PER_BOARD, *topics)
        boards = [
            board._replace(title=f"{status}: {board.title.lower()}")
            for status, board in zip(("Trending", "Lagging"), boards, strict=True)
        ]
        render_subject_boards(page, boards, _PHOTO_COUNT)
    render_magazine_boards(page, _STYLES_PER_BOARD)


def _render_map(page: Page) -> None:
    cells = build_style_map(page.publication, page.scope, _MAP_COLUMN_COUNT, _MAP_STYLE_COUNT)
    page.render("style_map", cells=cells, column_count=_MAP_COLUMN_COUNT)


def _render_list(page: Page) -> None:
    columns: Columns[Subject] = {
        "Style": page.format_subject_link,
        "Category": lambda style: style.category,
        "Products" if page.has_shop else "Garments": partial(_format_size, page),
        "Share of category": lambda style: f"{style.share:.1%}",
        "Stage": lambda style: style.stage.capitalize(),
        "Change (95% interval)": format_momentum,
        "Rating": format_style_rating,
    }
    page.render_table("styles", list_subjects(page.publication, page.scope, "style"), columns)


def _render_kinds(page: Page) -> None:
    columns: Columns[Subject] = {
        "Name": page.format_subject_link,
        "Level": lambda row: f"Kind of {row.category}" if row.topic == "kind" else "Category",
        "Products": partial(_format_size, page),
        "Share of the range": lambda row: f"{row.share:.1%}",
        "Stage": partial(page.call_macro, "style_badge"),
        "Change (95% interval)": format_momentum,
    }
    if rows := list_subjects(page.publication, page.scope, "category", "kind"):
        page.render_table("kinds", rows, columns)
    else:
        page.render_empty_state("Categories and kinds are counted in shops.")


def _format_size(page: Page, subject: Subject) -> str:
    if not page.has_shop:
        return f"{subject.size:,}"
    return page.format_count_link(subject.products, ProductFilter(subject=subject.key))


def _render_source_shares(page: Page) -> None:
    rows = {
        (row.style_id, row.source): row for row in list_source_shares(page.publication, page.scope)
    }
    sources = sorted({source for _, source in rows})

    def format_cell(source: str, style_id: int) -> str:
        if not (row := rows.get((style_id, source))):
            return ""
        href = page.format_href("style", id=style_id, source=[source])
        return page.call_macro("share_bar", row.share, f"{row.garments:,}", href)

    def to_record(style_id: int) -> dict[str, object]:
        return {"style_id": style_id, "style": page.styles[style_id].name} | {
            f"share in {source}": row.share if (row := rows.get((style_id, source))) else 0
            for source in sources
        }

    columns: Columns[int] = {
        "Style": page.format_style_link,
        **{source: partial(format_cell, source) for source in sources},
    }
    style_ids = [key for key in page.styles if any((key, source) in rows for source in sources)]
    page.render_heading(
        "", "Each style's share of its category in each source, and its garments there."
    )
    page.render_table("sources", style_ids, columns, to_record)
