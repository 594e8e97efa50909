"""Colours and details: the palette, attributes and attribute combinations of one category."""

from functools import partial

from dashboard.page import Page
from dashboard.renderer import Columns
from dashboard.sections.subjects import render_verdict_record
from rank.catalog.queries import list_categories
from rank.listing.product_filter import ProductFilter
from rank.momentum.queries import format_momentum
from rank.momentum.trait_queries import Trait, get_shades, list_attribute_names, list_traits


def render_page(page: Page) -> None:
    """Render the traits of the selected category."""
    category = page.render_category_tabs("details", list_categories(page.publication, page.scope))
    if not category:
        return
    traits = list_traits(page.publication, page.scope, category, page.period_start)
    page.render(
        "palette",
        colours=[trait for trait in traits if trait.attribute == "colour"],
        shades=get_shades(page.publication, page.scope, category),
    )
    names = list_attribute_names(page.publication)
    _render_attributes(
        page, [trait for name in names for trait in traits if trait.attribute == name]
    )
    _render_combinations(page, [trait for trait in traits if trait.attribute == "combination"])
    render_verdict_record(page)


def _render_attributes(page: Page, traits: list[Trait]) -> None:
    page.render_heading(
        "Details", "From titles and photos. A product whose detail is unknown is in no row."
    )
    if not traits:
        page.render_notice("None is known. Details come from listings whose titles name them.")
        return
    columns: Columns[Trait] = {
        "Detail": lambda trait: trait.attribute.capitalize(),
        "Value": partial(_format_name, page),
        "Share, and products": partial(_format_share, page),
        **_get_history_columns(page),
    }
    page.render_table("details", traits, columns)


def _render_combinations(page: Page, traits: list[Trait]) -> None:
    page.render_heading(
        "Combinations", "Those that many designs share, the moving and best rated first."
    )
    if not traits:
        page.render_notice("None yet. A combination needs five designs in shops that share it.")
        return
    traits.sort(key=lambda trait: (trait.status in (None, "steady"), not trait.is_better_rated))
    columns: Columns[Trait] = {
        "Combination": partial(_format_name, page),
        "Designs": lambda trait: page.format_count_link(
            trait.designs or 0, _to_filter(trait), unit="designs"
        ),
        "Rating": _format_rating,
        **_get_history_columns(page),
    }
    page.render_table("combinations", traits, columns)


def _get_history_columns(page: Page) -> Columns[Trait]:
    if not page.has_history:
        return {}
    return {
        "Over time": lambda trait: page.call_macro("sparkline", trait.shares, trait.reason),
        "Verdict": partial(page.call_macro, "stage_badge"),
        "Change (95% interval)": format_momentum,
    }


def _format_name(page: Page, trait: Trait) -> str:
    name = trait.name.capitalize()
    return (
        page.format_link(name, "subject", topic="trait", id=trait.subject)
        if trait.subject
        else name
    )


def _format_share(page: Page, trait: Trait) -> str:
    href = page.format_count_href(trait.garments, _to_filter(trait)) if trait.subject else None
    return page.call_macro("share_bar", trait.share, f"{trait.garments:,}", href)


def _to_filter(trait: Trait) -> ProductFilter:
    return ProductFilter(subject=f"trait:{trait.subject}")


def _format_rating(trait: Trait) -> str:
    if trait.is_better_rated:
        return f"{trait.stars_above_parts:.2f} stars above its parts"
    return "Too few ratings" if trait.stars_above_parts is None else "No better than its parts"
