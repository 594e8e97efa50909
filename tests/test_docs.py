"""The generated reference is current, links resolve, and example queries return rows."""

import re
from pathlib import Path

from docs.generate_reference import (
    REFERENCE_DIRECTORY,
    join_blocks,
    render_commands,
    render_settings,
    render_sql,
)
from tests.support.workspaces import query_published

ROOT = Path(__file__).parents[1]
PAGES = sorted((ROOT / "docs").rglob("*.md"))


def assert_page_is_current(name, blocks):
    actual = (REFERENCE_DIRECTORY / name).read_text()
    assert actual == join_blocks(blocks), "Run `python -m docs.generate_reference`."


def test_command_reference_is_current():
    assert_page_is_current("commands.md", render_commands())


def test_settings_reference_is_current():
    assert_page_is_current("settings.md", render_settings())


def test_sql_reference_is_current(demo):
    assert_page_is_current("sql.md", render_sql(demo[0]))


def list_anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_every_relative_link_resolves():
    model_cards = [*ROOT.glob("[a-z]*/MODEL_CARD.md"), *ROOT.glob("[a-z]*/*/MODEL_CARD.md")]
    broken_links = []
    for page in (*PAGES, *ROOT.glob("*.md"), *model_cards):
        for path, anchor in re.findall(r"]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
            target = page.parent / (path or page.name)
            if not target.exists() or (anchor and anchor not in list_anchors(target)):
                broken_links.append((page.name, path, anchor))
    assert broken_links == []


def test_every_example_query_returns_rows(demo):
    documentation = "".join(page.read_text() for page in PAGES)
    queries = re.findall(r"```sql\n(.*?)```", documentation, re.DOTALL)
    assert queries and [query for query in queries if not query_published(demo[0], query)] == []
