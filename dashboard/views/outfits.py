"""Outfits: complete a look, score it, swap its weakest piece, and upload looks for training."""

from collections.abc import Sequence
from dataclasses import replace

import streamlit as st

from dashboard.actions import retrain_complements
from dashboard.page import Page
from dashboard.query_photos import decode_upload
from rank.popularity.queries import RankedProduct, list_top_products
from recommend.outfits.candidates import Piece
from recommend.outfits.lookup import find_piece
from recommend.outfits.queries import (
    complete_look,
    describe_missing_parts,
    describe_model,
    list_complements,
    score_outfit,
)
from recommend.outfits.saved import compute_outfit_id, list_saved_outfits, load_saved_pieces
from warehouse.errors import TrendloomError
from warehouse.formatting import format_count
lazy from rank.search.queries import ProductMatch, search_products
lazy from recommend.outfits.outfits_import import store_look

_SEARCH_RESULT_COUNT, _COMPLEMENTS_PER_CATEGORY = 12, 6


def render_page(page: Page) -> None:
    """Render the outfit that the URL's `piece` parameters define."""
    search_text = st.query_params.get("words", "")
    requested_ids = dict.fromkeys(st.query_params.get_all("piece"))
    piece_ids = [piece_id for piece_id in requested_ids if _check_piece(page, piece_id)]
    saved_outfits = list_saved_outfits(page.workspace)
    if piece_ids:
        _render_outfit(page, piece_ids, {outfit.outfit_id for outfit in saved_outfits})
    if search_text or not piece_ids:
        # Fetch extra, because a product without a style has no garment to match.
        limit = 4 * _SEARCH_RESULT_COUNT
        candidates: Sequence[ProductMatch | RankedProduct] = (
            search_products(page.publication, page.scope, search_text, limit=limit)
            if search_text
            else list_top_products(page.publication, page.scope, limit)
        )
        products = [product for product in candidates if product.style_id][:_SEARCH_RESULT_COUNT]
        page.render(
            "outfit_search", products=products, piece_ids=piece_ids, search_text=search_text
        )
    if saved_outfits:
        pieces = load_saved_pieces(page.publication, saved_outfits)
        page.render("saved_outfits", outfits=saved_outfits, pieces=pieces)
    with st.expander("Upload a look to learn from"), st.form("look", True, border=False):
        photo = st.file_uploader("A photo of a whole outfit")
        if st.form_submit_button("Learn from it") and photo:
            decode_upload(photo)
            garment_count = store_look(page.workspace, page.publication, photo.getvalue())
            training_message = retrain_complements(page.workspace)
            st.toast(f"Kept, with {format_count(garment_count, 'garment')}. {training_message}")
    # `page.corrections` is cached, so its first use must follow `store_look`.
    if looks := page.corrections.looks:
        page.render("looks", looks=looks)


def _render_outfit(page: Page, piece_ids: list[str], saved_ids: set[str]) -> None:
    publication = page.publication
    scope = replace(page.scope, verticals=())  # An outfit spans verticals.
    last_piece, complements = list_complements(
        publication, piece_ids[-1], scope, _COMPLEMENTS_PER_CATEGORY
    )
    outfit_score = score_outfit(publication, piece_ids, scope) if len(piece_ids) > 1 else None
    pieces: Sequence[Piece] = outfit_score.pieces if outfit_score else [last_piece]
    filled_slots = {piece.slot for piece in pieces}
    completed_look = complete_look(publication, piece_ids, scope)
    page.render(
        "outfit",
        pieces=pieces,
        outfit_score=outfit_score,
        completed_look=completed_look,
        missing_parts=describe_missing_parts(completed_look),
        is_saved=compute_outfit_id([str(piece.piece_id) for piece in pieces]) in saved_ids,
        complements=[piece for piece in complements if piece.slot not in filled_slots],
        model_description=describe_model(publication, for_complements=not outfit_score),
    )


def _check_piece(page: Page, piece_id: str) -> bool:
    """Return whether `piece_id` exists, and render a notice if it does not."""
    try:
        find_piece(page.publication, piece_id)
    except TrendloomError as error:
        page.render_notice(f"{error} It was left out.")
        return False
    return True
