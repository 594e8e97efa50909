"""Rivals: shops side by side, for the whole range or one category."""

from dashboard.page import Page
from dashboard.sections.shop_profiles import render_shop_comparison
from rank.rivals.queries import list_shop_profiles


def render_page(page: Page) -> None:
    """Render a tab for each category, and a row for each shop."""
    profiles = list_shop_profiles(page.publication, page.scope)
    categories = [*dict.fromkeys(profile.category for profile in profiles)]
    if category := page.render_category_tabs("rivals", categories):
        render_shop_comparison(page, category)
