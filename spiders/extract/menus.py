"""Removes link menus from HTML before it is parsed. They can be most of a page's elements."""

import re
from functools import lru_cache

_START_TAG = re.compile(r"""<(nav|footer)(?:\s(?:[^<>"']|"[^<>"]*"|'[^<>']*')*+)?>""")
_MIN_LINK_COUNT = 20
# A backslash shows that the element is text in a script.
_CONTENT_MARKERS = (
    *("<h1", "<main", "<article", "<script", "</script", "<style", "<meta", "<link", "\\"),
    *("itemprop", "itemtype", "typeof", "breadcrumb"),
)
# If one of these is left open, the end tag does not close the menu.
_BLOCK_TAGS = ("div", "nav", "footer", "table")


def remove_menus(source: str) -> str:
    """Return `source` with the content of each `nav` and `footer` that is a link menu removed."""
    parts, copied_length, end = [], 0, 0
    while start_tag := _START_TAG.search(source, end):
        end = source.find(f"</{start_tag[1]}>", start_tag.end())
        if end < 0:
            break
        if _is_link_menu(start_tag[0], source[start_tag.end() : end]):
            parts.append(source[copied_length : start_tag.end()])
            copied_length = end
    return "".join([*parts, source[copied_length:]])


@lru_cache(maxsize=16)  # The pages of a shop repeat their menus.
def _is_link_menu(start_tag: str, content: str) -> bool:
    start_tag, content = start_tag.lower(), content.lower()
    return (
        content.count("</a>") >= _MIN_LINK_COUNT
        and not any(marker in start_tag or marker in content for marker in _CONTENT_MARKERS)
        and all(content.count(f"<{tag}") == content.count(f"</{tag}") for tag in _BLOCK_TAGS)
    )
