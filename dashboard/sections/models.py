"""The Models tab: the measured skill of each model, and reconstructions from embeddings."""

from contextlib import suppress
from operator import itemgetter

import streamlit as st

from dashboard.page import Page
from dashboard.renderer import Columns
from encode.inspection import PhotoCrop, reconstruct_garment
from rank.catalog.items import sample_garments
from rank.catalog.queries import AttributeHead, list_attribute_heads
from rank.forecast.queries import format_forecast_skill, get_forecast_skill
from rank.popularity.queries import list_model_skills
from rank.styles.queries import list_clustering_scores
from recommend.outfits.queries import describe_model
from recommend.twins.queries import get_model_skill
from warehouse.photos import UnreadablePhotoError
from warehouse.settings import load_settings
from warehouse.taxonomy import CATEGORIES
from warehouse.thumbnails import encode_data_url
from warehouse.workspace import Workspace

_RECONSTRUCTION_COUNT = 12


def render_models_tab(page: Page) -> None:
    """Render the tab, which is on the sources page."""
    _render_skills(page)
    _render_reconstructions(page)
    _render_clustering_scores(page)
    _render_attribute_heads(page)


def _render_skills(page: Page) -> None:
    publication = page.publication
    skills = {
        "Forecasts": format_forecast_skill(get_forecast_skill(publication)),
        **{
            f"{skill.outcome.capitalize()} from a {skill.evidence}": skill.verdict
            for skill in list_model_skills(publication)
        },
        "Style twins": get_model_skill(page.workspace).description,
        "Complements": describe_model(publication, for_complements=True),
        "Outfit scores": describe_model(publication),
    }
    page.render_heading("How far to trust each model", "Each was tested on what it had not seen.")
    page.render_table(
        "skill",
        list(skills),
        {"Model": str, "Skill": skills.get},
        lambda model: {"model": model, "skill": skills[model]},
    )


def _render_reconstructions(page: Page) -> None:
    versions, pairs = page.publication.get_model_versions(), []
    for garment in sample_garments(page.publication, _RECONSTRUCTION_COUNT):
        crop = PhotoCrop(garment.photo_id, garment.box, garment.category)
        if garment.category in CATEGORIES:
            with suppress(UnreadablePhotoError):
                pairs.append((garment, _reconstruct_image(page.workspace, crop, versions.encoder)))
    page.render("reconstructions", pairs=pairs, has_semantic_model=bool(versions.semantic_model))


@st.cache_data(max_entries=2 * _RECONSTRUCTION_COUNT, show_spinner=False)
def _reconstruct_image(workspace: Workspace, crop: PhotoCrop, encoder_version: str) -> str:
    return encode_data_url(reconstruct_garment(workspace, crop))


def _render_clustering_scores(page: Page) -> None:
    method = load_settings(page.workspace.settings_path).clustering
    page.render_heading(
        "Ways of grouping styles",
        f"The silhouette runs from -1 to 1: the higher, the cleaner the groups. In use: {method}.",
    )
    # Pivot to one row per category and one column per method.
    records: dict[str, dict[str, object]] = {}
    for score in list_clustering_scores(page.publication):
        record = records.setdefault(score.category, {"category": score.category})
        record[score.method] = score.silhouette and round(score.silhouette, 3)
    if not records:
        page.render_notice("A comparison needs 20 garments of one category.")
        return
    rows = list(records.values())
    names = sorted(rows[0], key=lambda name: (name != "category", name))
    page.render_table(
        "clusterings", rows, {name.capitalize(): itemgetter(name) for name in names}, dict
    )


def _render_attribute_heads(page: Page) -> None:
    page.render_heading("Details learnt from your listings' titles")
    if not (heads := list_attribute_heads(page.publication)):
        page.render_notice(
            "Nothing yet: this takes titles that name details such as pattern or sleeve."
        )
        return
    columns: Columns[AttributeHead] = {
        "Category": lambda head: head.category.capitalize(),
        "Detail": lambda head: head.attribute,
        "Titles": lambda head: f"{head.examples:,}",
        "Right from the photo": lambda head: f"{head.accuracy:.0%}",
        "By guessing the commonest": lambda head: f"{head.baseline:.0%}",
        "Used": lambda head: "Yes" if head.has_skill else "No: it does not beat guessing",
    }
    page.render_table("details", heads, columns)
