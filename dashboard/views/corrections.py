"""Your corrections: every merge, name, garment correction and uploaded look, with undo buttons."""

from dashboard.page import Page
from rank.styles.corrections import find_corrected_garments


def render_page(page: Page) -> None:
    """Render the lists, which ignore the filters so that every correction can be found."""
    corrections = page.corrections
    garments = find_corrected_garments(page.publication, corrections.garments)
    page.render("merges", merges=corrections.merges)
    page.render("corrections", corrections=corrections, garments=garments)
    page.render("looks", looks=corrections.looks)
