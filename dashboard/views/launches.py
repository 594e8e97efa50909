"""Launches: what shops have lately launched, and what is over-represented among it."""

from dashboard.page import Page
from dashboard.sections.launches import render_launches


def render_page(page: Page) -> None:
    """Render the over-represented attribute values and the newest launches."""
    render_launches(page, card_count=24)
