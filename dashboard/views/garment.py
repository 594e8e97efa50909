"""The page of one product, or of one garment in a magazine photo."""

from collections.abc import Mapping

import streamlit as st

from dashboard.actions import publish_corrections
from dashboard.page import Page
from rank.catalog.items import GarmentDetails, find_garment, find_product, list_observations
from rank.styles.corrections import GarmentCorrection, correct_garment
from rank.styles.look_alikes import find_item_look_alikes
from warehouse.taxonomy import CATEGORIES, COLOUR_FAMILIES

_LOOK_ALIKE_COUNT = 6


def render_page(page: Page) -> None:
    """Render the product or garment with the URL's `id`."""
    publication, item_id = page.publication, st.query_params.get("id", "")
    garment = find_garment(publication, item_id)
    product = find_product(publication, garment.product_id if garment else item_id)
    if not garment and not product:
        page.render_notice("There is no such product or garment.")
        return
    history = (
        list_observations(publication, product.product_id, page.period_start) if product else []
    )
    page.render("garment", garment=garment, product=product, history=history)
    if history:
        page.render_csv_download("history", lambda: history)
    if garment:
        look_alikes = find_item_look_alikes(
            publication, garment.garment_id, page.scope, _LOOK_ALIKE_COUNT
        )
        page.render(
            "card_grid",
            title="Look-alikes",
            rows=look_alikes,
            empty_text="None within these filters.",
        )
        if look_alikes:
            page.render_csv_download("look-alikes", lambda: look_alikes)
        with st.expander("Exclude or relabel this garment"):
            _render_correction_form(page, garment)


def _render_correction_form(page: Page, garment: GarmentDetails) -> None:
    key = garment.garment_key
    saved = next((row for row in page.corrections.garments if row.garment_key == key), None)
    current = saved or GarmentCorrection(key, False, None, None, None)
    style_names = {
        style.style_id: style.name
        for style in page.all_styles.values()
        if style.category == garment.category
    }
    if current.style_id is not None:
        style_names[current.style_id] = page.get_style_name(current.style_id)
    categories = {name: name for name in CATEGORIES}
    colours = {name: name for name in sorted(COLOUR_FAMILIES)}
    with st.form(f"garment-{key}", border=False):
        is_excluded = st.checkbox("Leave it out of all styles", current.is_excluded)
        with st.container(horizontal=True):
            category = _select_override("Category", categories, current.category)
            colour = _select_override("Colour", colours, current.colour)
            style_id = _select_override("Style", style_names, current.style_id)
        with st.container(horizontal=True):
            if st.form_submit_button("Save", type="primary"):
                correct_garment(
                    page.workspace,
                    key,
                    is_excluded=is_excluded,
                    category=category,
                    colour=colour,
                    style_id=style_id,
                )
                publish_corrections(page.workspace)
            if saved and st.form_submit_button("Withdraw the correction"):
                correct_garment(page.workspace, key)
                publish_corrections(page.workspace)


def _select_override[K](label: str, options: Mapping[K, str], current: K | None) -> K | None:
    """Return the selected key of `options`, or None to keep the inferred value."""
    titles: dict[object, str] = {"": "As seen"}
    titles.update(options.items())
    index = list(titles).index(current) if current in titles else 0
    selected = st.selectbox(label, list(titles), index, titles.__getitem__)
    return next((key for key in options if key == selected), None)
