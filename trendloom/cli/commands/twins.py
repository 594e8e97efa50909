"""`recommend twins` and `recommend items`."""

from collections.abc import Sequence
from pathlib import Path
from textwrap import shorten

from trendloom.cli.output import (
    format_optional,
    print_csv,
    print_dataclass_csv,
    print_message,
    print_table,
    warn_if_simulated,
)
from trendloom.cli.parameters import NO_SCOPE, Count, CsvFlag, InjectedWorkspace, ScopeOptions
from warehouse.errors import TrendloomError
from warehouse.workspace import Workspace
lazy from recommend.twins import queries
lazy from recommend.twins.photo_queries import list_items_similar_to_photo, predict_photo_rating
lazy from warehouse.publication import open_publication
lazy from warehouse.scope import Scope

_WEAK_SIMILARITY = 0.2
_ITEM_COLUMNS = {
    "item_id": ("Item", ""),
    "name": ("Name", ".56"),
    "category": ("Category", ""),
    "source": ("Source", ""),
    "likeness": ("Likeness", ".2f"),
    "stars": ("Stars", ""),
    "expected_stars": ("Expected", ".2f"),
    "own_stars": ("Given", ""),
}
"""The title and the format specification of each field."""
_NUMERIC_COLUMNS = ("Likeness", "Stars", "Expected", "Given", "Ratings", "Agree")


def recommend_twins(
    user: str, /, *, limit: Count = 10, csv: CsvFlag = False, workspace: InjectedWorkspace
) -> None:
    """List the users who share a user's taste.

    Example: trendloom recommend twins ada.marsh

    Args:
        user: As named in the ratings.
        limit: How many users to list.
    """
    twins = queries.list_twins(workspace, user, limit)
    _print_caveats(workspace)
    if not twins:
        print_message("Nobody shares this taste yet.")
        return
    if twins[0].likeness < _WEAK_SIMILARITY:
        print_message(
            "These likenesses are faint: the ratings show little that sets this user apart."
        )
    if csv:
        columns = ("user_id", "likeness", "ratings", "rated_by_both")
        rows = (
            [*(getattr(twin, name) for name in columns), [item.item_id for item in twin.agreed]]
            for twin in twins
        )
        print_csv((*columns, "agreed"), rows)
    else:
        header = ("Twin", "Likeness", "Ratings", "Agree", "On (own stars/twin's)")
        print_table(header, map(_format_twin, twins), _NUMERIC_COLUMNS)


def _format_twin(twin: queries.Twin) -> list[str]:
    agreed_items = (
        f"{item.name or item.item_id} ({item.own_stars}/{item.twin_stars})" for item in twin.agreed
    )
    return [
        twin.user_id,
        f"{twin.likeness:.2f}",
        f"{twin.ratings:,}",
        f"{len(twin.agreed)} of {twin.rated_by_both}",
        shorten(", ".join(agreed_items), 100, placeholder=" \N{HORIZONTAL ELLIPSIS}"),
    ]


def recommend_items(
    user: str | None = None,
    /,
    *,
    item: tuple[str, ...] = (),
    photo: tuple[Path, ...] = (),
    limit: Count = 10,
    csv: CsvFlag = False,
    scope: ScopeOptions = NO_SCOPE,
    workspace: InjectedWorkspace,
) -> None:
    """List items for a user or similar to an item, or predict a user's ratings.

    Example: trendloom recommend items ada.marsh --vertical dress

    Args:
        user: As named in the ratings. Without one, list items similar to --item or --photo.
        item: An id, SKU, URL or name. May be repeated.
        photo: A photo of a new item. May be repeated.
        limit: How many items to list.
    """
    rows = _query_items(workspace, user, list(item), photo, limit, scope.to_scope())
    _print_caveats(workspace)
    if not rows:
        print_message("No items match.")
    elif csv:
        print_dataclass_csv(rows, exclude=("photo_id", "box"))
    else:
        columns = {
            name: column
            for name, column in _ITEM_COLUMNS.items()
            if any(getattr(row, name, None) is not None for row in rows)
        }
        lines = (
            [format_optional(getattr(row, name, None), spec) for name, (_, spec) in columns.items()]
            for row in rows
        )
        print_table([title for title, _ in columns.values()], lines, _NUMERIC_COLUMNS)


def _query_items(
    workspace: Workspace,
    user: str | None,
    item_names: list[str],
    photos: Sequence[Path],
    limit: int,
    scope: Scope,
) -> Sequence[object]:
    if user is None:
        if len(item_names) + len(photos) != 1:
            raise TrendloomError("Name a user, or else exactly one --item or --photo.")
        if photos:
            return list_items_similar_to_photo(workspace, photos[0], limit, scope)
        return queries.list_similar_items(workspace, item_names[0], limit, scope)
    if photos:
        if not scope.is_empty:
            raise TrendloomError(
                "--source, --vertical, --department and --price select catalogue items, so they "
                "cannot be combined with both a user and --photo."
            )
        photo_ratings = [predict_photo_rating(workspace, user, photo) for photo in photos]
        return [*queries.predict_ratings(workspace, user, item_names), *photo_ratings]
    if item_names:
        return queries.predict_ratings(workspace, user, item_names, scope)
    return queries.list_recommendations(workspace, user, limit, scope)


def _print_caveats(workspace: Workspace) -> None:
    with open_publication(workspace) as publication:
        warn_if_simulated(publication)
    if not (skill := queries.get_model_skill(workspace)).has_skill:
        print_message(skill.description)
