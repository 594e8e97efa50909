import pytest

from spiders.extract import read_page
from spiders.extract.menus import remove_menus
from spiders.page import Page

LINKS = "".join(f'<li><a href="/c/{number}">Category {number}</a></li>' for number in range(20))


def test_link_menus_are_emptied():
    page = '<nav class="top">{0}</nav><h1>Tee</h1><footer><nav>{0}</nav></footer><p>€20</p>'
    assert remove_menus(page.format(LINKS)) == page.format("").replace("<nav></nav>", "")


@pytest.mark.parametrize(
    "page",
    [
        '<footer><a href="/p/1">Tee</a> €20</footer>',
        f"<nav><h1>Tee</h1>{LINKS}</nav>",
        f'<nav aria-label="Breadcrumbs">{LINKS}</nav>',
        f'<footer>{LINKS}<script type="application/ld+json">{{}}</script></footer>',
        f'<nav x-data="() => open">{LINKS}</nav>',
        f"<nav><div>{LINKS}</nav>",
        f"<nav>{LINKS}",
        f'<script>start = "<nav>"</script>{LINKS}<script>end = "</nav>"</script>',
    ],
)
def test_other_content_is_kept(page):
    assert remove_menus(page) == page


def test_sections_and_the_next_page_are_found_in_a_menu():
    cards = "".join(f'<div><a href="/p/{n}"><img src="/{n}.jpg"></a>€2{n}</div>' for n in range(4))
    menu = f'<nav>{LINKS}<a href="/?page=2">Next</a></nav>'
    reading = read_page(Page("https://shop.example/", f"<main>{cards}</main>{menu}"))
    assert len(reading.section_urls) == 25
    assert reading.more_urls == ("https://shop.example/?page=2",)
