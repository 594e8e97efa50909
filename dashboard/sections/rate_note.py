"""The note that states the exchange rates behind converted prices."""

from dashboard.page import Page
from rank.pricing.rates import describe_rates, find_missing_rates, list_rates_in_use


def render_rate_note(page: Page) -> None:
    """State the exchange rates used in the page's scope, and ask for those that are missing."""
    if text := describe_rates(page.publication, page.scope):
        is_missing = bool(find_missing_rates(list_rates_in_use(page.publication, page.scope)))
        page.render("rate_note", text=text, is_missing=is_missing)
