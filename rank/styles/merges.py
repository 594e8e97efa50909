"""Merging styles. A merge is a mapping between ids; user data keeps the id it was stored under."""

from dataclasses import dataclass

from rank.styles.queries import list_styles
from warehouse.database import Database, load_query, load_script
from warehouse.errors import TrendloomError
from warehouse.publication import Publication
from warehouse.published import open_published
from warehouse.scope import Scope
from warehouse.user_data import open_user_data
from warehouse.workspace import Workspace


@dataclass(frozen=True, slots=True)
class StyleMerge:
    """A merge of `style_id` into `parent_id`, with the names that both had before it."""

    style_id: int
    merged_into: int
    """The root of the chain of parents."""
    parent_id: int
    style_name: str | None
    parent_name: str | None


_MERGES = load_query(__file__, "merges", StyleMerge)
_INSERT_MERGE = load_script(__file__, "insert_merge")
_DELETE_MERGE = load_script(__file__, "delete_merge")
_RESOLVE_MERGES = load_script(__file__, "resolve_merges")
_PUBLISHED_MERGES = load_script(__file__, "published_merges")


def list_merges(user_data: Database) -> list[StyleMerge]:
    """Return every merge, whether published or not."""
    return user_data.fetch_all(_MERGES)


def merge_style(
    workspace: Workspace, publication: Publication, style_id: int, *, into: int
) -> None:
    """Count the garments, shortlisting and plan edits of `style_id` for the style `into`."""
    styles = {style.style_id: style for style in list_styles(publication, Scope())}
    style, parent = styles.get(style_id), styles.get(into)
    if not style or not parent or style is parent or style.category != parent.category:
        raise TrendloomError("A style cannot be merged with itself or across categories.")
    with open_user_data(workspace) as user_data:
        root_ids = {merge.style_id: merge.merged_into for merge in list_merges(user_data)}
        if style_id in root_ids or root_ids.get(into) == style_id:
            raise TrendloomError(f"{style.name!r} is already merged. Undo that merge first.")
        user_data.execute(
            _INSERT_MERGE,
            style_id=style_id,
            parent_id=into,
            style_name=style.name,
            parent_name=parent.name,
        )
        user_data.execute(_RESOLVE_MERGES)


def undo_merge(workspace: Workspace, style_id: int) -> None:
    """Separate `style_id` from its parent. Styles merged into `style_id` stay with it."""
    with open_user_data(workspace) as user_data:
        user_data.execute(_DELETE_MERGE, style_id=style_id)
        user_data.execute(_RESOLVE_MERGES)


def read_published_merges(published: Database) -> dict[int, int]:
    """Map the id of each merged style to the id that it is shown under in `published`."""
    return published.fetch_mapping(_PUBLISHED_MERGES)


def list_member_ids(workspace: Workspace, style_id: int) -> list[int]:
    """Return `style_id`, followed by the styles shown as part of it.

    A merge that is not published yet does not count: the user still sees two styles.
    """
    with open_published(workspace) as published:
        root_ids = read_published_merges(published)
    return [style_id, *(member for member, root_id in root_ids.items() if root_id == style_id)]
