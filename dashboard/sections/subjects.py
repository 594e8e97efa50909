"""The cards and the page body that every kind of subject shares."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from dashboard.page import Page
from dashboard.renderer import Columns
from dashboard.sections.price_ladders import render_price_ladders
from rank.forecast.queries import forecast_subject, get_subject_forecast_skill
from rank.listing.product_filter import ProductFilter
from rank.momentum.history import (
    PastVerdict,
    ShopShare,
    list_past_verdicts,
    list_shop_shares,
    list_subject_weeks,
)
from rank.momentum.movements import Movement
from rank.momentum.subjects import Subject, list_subject_examples, list_subjects
from rank.momentum.verdict_record import get_verdict_record
from rank.styles.queries import list_style_examples
from warehouse.formatting import format_date

_PAGE_PHOTO_COUNT, _FORECAST_WEEKS, _GRID_COLUMN_COUNT = 8, 26, 3
_VERDICT_COLUMNS: Columns[PastVerdict] = {
    "Day": lambda verdict: format_date(verdict.judged_on),
    "Verdict": lambda verdict: verdict.stage.capitalize(),
    "Share over its quarter": lambda verdict: verdict.reason or "",
    "Since": lambda verdict: verdict.outcome.capitalize(),
}


class SubjectBoard(NamedTuple):
    """A column of cards."""

    title: str
    description: str
    subjects: Sequence[Subject | Movement]


def render_subject_boards(page: Page, boards: Sequence[SubjectBoard], photo_count: int = 4) -> None:
    """Add `boards` side by side, with `photo_count` examples for each subject."""
    columns = [
        [item if isinstance(item, Movement) else Movement(item) for item in board.subjects]
        for board in boards
    ]
    subjects = [movement.subject for column in columns for movement in column]
    page.render(
        "subject_boards",
        boards=list(zip(boards, columns, strict=True)),
        examples=_load_examples(page, subjects, photo_count),
        photo_count=photo_count,
    )


def render_subject_grid(page: Page, title: str, subjects: Sequence[Subject]) -> None:
    """Add `subjects` under `title` in rows of three, unless there are none."""
    if subjects:
        page.render_heading(title)
        columns = [subjects[index::_GRID_COLUMN_COUNT] for index in range(_GRID_COLUMN_COUNT)]
        render_subject_boards(page, [SubjectBoard("", "", column) for column in columns])


def render_verdict_record(page: Page) -> None:
    """Add what a verdict means and how earlier ones turned out, if the scope has verdicts."""
    if not page.has_history:
        return
    text = get_verdict_record(page.publication).describe_outcomes()
    subjects = list_subjects(page.publication, page.scope)
    if not any(subject.can_tell_season for subject in subjects):
        text += " With under two years of history, a change of season looks like a trend."
    page.render_heading("", text)


def render_subject(page: Page, subject: Subject) -> None:
    """Add a subject's verdict, examples, chart, shops, prices and earlier verdicts."""
    arguments = page.publication, page.scope, subject
    page.render(
        "subject",
        subject=subject,
        examples=_load_examples(page, [subject], _PAGE_PHOTO_COUNT)[subject.key],
        history=list_subject_weeks(*arguments, page.period_start),
        forecasts=forecast_subject(*arguments)[:_FORECAST_WEEKS],
        forecast_skill=get_subject_forecast_skill(*arguments),
    )
    render_verdict_record(page)
    if shops := list_shop_shares(*arguments):
        _render_shops(page, subject, shops)
        page.render_heading("Prices and stockists", "Per garment, as last seen.")
        render_price_ladders(page, ProductFilter(subject=subject.key), by_style=False)
    if verdicts := list_past_verdicts(*arguments):
        page.render_heading(
            "Earlier verdicts",
            "The same test on the history up to each day, "
            "and what its share did over the next eight weeks.",
        )
        page.render_table("verdicts", verdicts, _VERDICT_COLUMNS)


def _render_shops(page: Page, subject: Subject, shops: list[ShopShare]) -> None:
    columns: Columns[ShopShare] = {
        "Shop": lambda shop: shop.source,
        "First listed": lambda shop: (
            "By " * shop.is_from_first_crawl + format_date(shop.first_listed)
        ),
        f"Share of {subject.share_of}, and products": partial(_format_shop_share, page, subject),
        "Over time": partial(_format_shop_history, page, subject),
    }
    page.render_heading("Shop by shop", "The first to list it comes first.")
    page.render_table("shops", shops, columns)


def _format_shop_share(page: Page, subject: Subject, shop: ShopShare) -> str:
    product_filter = ProductFilter(subject=subject.key, shop=shop.source)
    href = page.format_count_href(shop.products, product_filter) if shop.products else None
    return page.call_macro("share_bar", shop.share, f"{shop.products:,}", href)


def _format_shop_history(page: Page, subject: Subject, shop: ShopShare) -> str:
    scope = replace(page.scope, sources=[shop.source])
    weeks = list_subject_weeks(page.publication, scope, subject, page.period_start)
    return page.call_macro("sparkline", [week.share for week in weeks])


def _load_examples(page: Page, subjects: Sequence[Subject], limit: int) -> dict[str, list[object]]:
    """Map each key to a style's most typical garments, or to a sample of any other's products."""
    publication, scope = page.publication, page.scope
    examples: dict[str, list[object]] = defaultdict(list)
    for topic in ("style", "editorial"):
        if style_ids := [int(s.subject) for s in subjects if s.topic == topic]:
            for garment in list_style_examples(
                publication, scope, style_ids, limit, prefers_magazines=topic == "editorial"
            ):
                examples[f"{topic}:{garment.style_id}"].append(garment)
    if others := [subject for subject in subjects if subject.style_id is None]:
        for product in list_subject_examples(publication, scope, others, limit):
            examples[product.key].append(product)
    return examples
