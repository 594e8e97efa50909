"""This week: the strongest movements, trackers, magazines, new products and incomplete crawls."""

from dashboard.page import Page
from dashboard.sections.first_day import render_first_day
from dashboard.sections.report_download import render_report_button
from dashboard.sections.trends import render_magazine_boards, render_movements, render_tracker_grid
from rank.catalog.queries import list_sources
from rank.market.queries import list_new_in_ids
from rank.popularity.queries import list_top_products
from warehouse.records import Outcome

_NEW_IN_COUNT = 12


def render_page(page: Page) -> None:
    """Render each section of the summary. A section with nothing to say adds nothing."""
    for render_section in (
        _render_crawl_status,
        render_report_button,
        render_first_day,
        render_movements,
        render_tracker_grid,
        _render_new_in,
        render_magazine_boards,
    ):
        render_section(page)


def _render_crawl_status(page: Page) -> None:
    sources = list_sources(page.publication)
    page.render(
        "week",
        incomplete_sources=[source for source in sources if source.outcome != Outcome.COMPLETE],
    )


def _render_new_in(page: Page) -> None:
    publication, scope = page.publication, page.scope
    # Fetch extra, because the ranking keeps one colourway per family.
    new_ids = list_new_in_ids(publication, scope, page.period_start, 3 * _NEW_IN_COUNT)
    page.render(
        "card_grid",
        title="New in",
        rows=list_top_products(
            publication, scope, _NEW_IN_COUNT, order="newest", product_ids=new_ids
        ),
        see_all_href=page.format_href("products", order="newest", new_since=page.period_start),
        empty_text="Nothing new in this period. "
        "New products show from a shop's second complete crawl.",
    )
