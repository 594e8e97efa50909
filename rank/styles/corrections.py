"""The user's style names, garment corrections and uploaded looks.

They are stored immediately. `preview.py` shows them until the next analysis.
"""

from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass

from rank.styles.merges import StyleMerge, list_merges
from warehouse.database import load_query, load_script
from warehouse.errors import TrendloomError
from warehouse.publication import Publication
from warehouse.published import NothingPublishedError, open_published
from warehouse.records import Box
from warehouse.user_data import open_user_data, read_user_data
from warehouse.workspace import Workspace

MAX_NAME_LENGTH = 80
PREVIEWED_TABLES = ("style_names", "style_merges", "corrections")


@dataclass(frozen=True, slots=True)
class StyleName:
    """A name that the user gave to a style."""

    style_id: int
    name: str


@dataclass(frozen=True, slots=True)
class GarmentCorrection:
    """The labels that override a garment's inferred ones. None keeps the inferred label."""

    garment_key: str
    is_excluded: bool
    category: str | None
    colour: str | None
    style_id: int | None


@dataclass(frozen=True, slots=True)
class UploadedLook:
    """A photo of an outfit that the user added to the training data."""

    photo_id: str
    categories: str
    """Comma-separated."""


@dataclass(frozen=True, slots=True)
class Corrections:
    """The current user data, whether published or not."""

    style_names: list[StyleName]
    merges: list[StyleMerge]
    garments: list[GarmentCorrection]
    looks: list[UploadedLook]


@dataclass(frozen=True, slots=True)
class CorrectedGarment:
    """The published garment that a correction applies to."""

    garment_key: str
    garment_id: str
    photo_id: str
    box: Box
    category: str
    colour: str
    name: str | None


_STYLE_NAMES = load_query(__file__, "style_names", StyleName)
_GARMENT_CORRECTIONS = load_query(__file__, "garment_corrections", GarmentCorrection)
_UPLOADED_LOOKS = load_query(__file__, "uploaded_looks", UploadedLook)
_CORRECTED_GARMENTS = load_query(__file__, "corrected_garments", CorrectedGarment)
_PUBLISHED_NAMES = load_script(__file__, "published_names")
_IS_PREVIEW = load_script(__file__, "is_preview")
_RENAME_STYLE = load_script(__file__, "rename_style")
_CORRECT_GARMENT = load_script(__file__, "correct_garment")
_REMOVE_LOOK = load_script(__file__, "remove_look")


def load_corrections(workspace: Workspace) -> Corrections:
    """Read the style names, merges, garment corrections and uploaded looks."""
    with read_user_data(workspace) as user_data:
        return Corrections(
            style_names=user_data.fetch_all(_STYLE_NAMES),
            merges=list_merges(user_data),
            garments=user_data.fetch_all(_GARMENT_CORRECTIONS),
            looks=user_data.fetch_all(_UPLOADED_LOOKS),
        )


def rename_style(
    workspace: Workspace, style_id: int, name: str, merging_ids: Collection[int] = ()
) -> None:
    """Name a style. An empty `name` restores the generated one.

    Raises:
        TrendloomError: Another style has `name`, and is not one of `merging_ids`.
    """
    name = " ".join(name.split())[:MAX_NAME_LENGTH]
    names: dict[int, str] = {}
    with suppress(NothingPublishedError), open_published(workspace, allow_older_format=True) as db:
        names = db.fetch_mapping(_PUBLISHED_NAMES)
    with open_user_data(workspace) as user_data:
        names |= {row.style_id: row.name for row in user_data.fetch_all(_STYLE_NAMES)}
        for other_id in {style_id, *merging_ids, *(m.style_id for m in list_merges(user_data))}:
            names.pop(other_id, None)
        if name.casefold() in map(str.casefold, names.values()):
            raise TrendloomError(
                f"Another style is already named {name!r}. Choose another name, or merge the two."
            )
        user_data.execute(_RENAME_STYLE, style_id=style_id, name=name)


def correct_garment(
    workspace: Workspace,
    garment_key: str,
    *,
    is_excluded: bool = False,
    category: str | None = None,
    colour: str | None = None,
    style_id: int | None = None,
) -> None:
    """Replace the correction of a garment, or delete it if no keyword is given."""
    with open_user_data(workspace) as user_data:
        user_data.execute(
            _CORRECT_GARMENT,
            garment_key=garment_key,
            is_excluded=is_excluded,
            category=category,
            colour=colour,
            style_id=style_id,
        )


def find_corrected_garments(
    publication: Publication, corrections: Sequence[GarmentCorrection]
) -> dict[str, CorrectedGarment]:
    """Return the garments of `corrections` by `garment_key`, omitting those no longer published."""
    keys = [correction.garment_key for correction in corrections]
    garments = publication.database.fetch_all(_CORRECTED_GARMENTS, garment_keys=keys)
    return {garment.garment_key: garment for garment in garments}


def remove_look(workspace: Workspace, photo_id: str) -> None:
    """Exclude an uploaded look from every later training."""
    with open_user_data(workspace) as user_data:
        user_data.execute(_REMOVE_LOOK, photo_id=photo_id)


def has_unpublished_changes(workspace: Workspace, publication: Publication) -> bool:
    """Return whether a name, merge, correction or tracker still awaits an analysis."""
    if publication.database.fetch_value(_IS_PREVIEW):
        return True
    with read_user_data(workspace) as user_data:
        for table_name in (*PREVIEWED_TABLES, "trackers", "tracker_answers"):
            published = publication.database.connection.table(f"entered.{table_name}")
            # The published copy may predate a migration that added columns.
            current = user_data.connection.table(table_name).select(*published.columns)
            if set(current.fetchall()) != set(published.fetchall()):
                return True
    return False
