"""Queries about any subject: its verdict within a scope, and its typical products."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, Unpack

from rank.styles.queries import Figures
from warehouse.database import load_query, load_script
from warehouse.publication import Publication
from warehouse.records import Box
from warehouse.scope import Scope, ScopeParameters

type Topic = Literal[
    "style", "pool", "category", "kind", "attribute", "trait", "tracker", "editorial"
]
"""As `subjects.topic`. An editorial subject is a style in magazine and street photos."""


@dataclass(frozen=True, slots=True)
class Subject(Figures[int | None]):
    """A row of the view `subjects`. `category` is empty if the subject spans categories."""

    topic: Topic
    subject: str
    products: int
    share_of: str

    @property
    def key(self) -> str:
        """The identifier that `ProductFilter.subject` takes."""
        return f"{self.topic}:{self.subject}"


@dataclass(frozen=True, slots=True)
class SubjectExample:
    """A product that is typical of the subject `key`. Without a photo it has no garment."""

    key: str
    product_id: str
    name: str | None
    category: str | None
    photo_id: str | None
    box: Box | None


_ALL_SUBJECTS = load_query(__file__, "all_subjects", Subject)
_SCOPED_SUBJECTS = load_query(__file__, "scoped_subjects", Subject)
_EDITORIAL_STYLES = load_query(__file__, "editorial_styles", Subject)
_EXAMPLES = load_query(__file__, "examples", SubjectExample)
_HAS_SHOP = load_script(__file__, "has_shop")


def list_subjects(publication: Publication, scope: Scope, *topics: Topic) -> list[Subject]:
    """Return the subjects of `topics`, by default all but editorial, in `scope`, largest first."""
    parameters = publication.resolve_scope(scope)
    subjects = publication.get_cached(_load_subjects, **parameters)
    selected = [subject for subject in subjects if not topics or subject.topic in topics]
    if "editorial" in topics:
        selected += publication.get_cached(_load_editorial_styles, **parameters)
    return selected


def _load_subjects(publication: Publication, **scope: Unpack[ScopeParameters]) -> list[Subject]:
    # Only the unfiltered classification is stored. Any other is computed, which is slower.
    query = _SCOPED_SUBJECTS if any(scope.values()) else _ALL_SUBJECTS
    return publication.database.fetch_all(query, **scope)


def _load_editorial_styles(
    publication: Publication, **scope: Unpack[ScopeParameters]
) -> list[Subject]:
    return publication.database.fetch_all(_EDITORIAL_STYLES, **scope)


def find_subject(
    publication: Publication, scope: Scope, topic: Topic, subject: str | int
) -> Subject | None:
    """Return one subject as measured within `scope`, or None if it never had a member there."""
    candidates = list_subjects(publication, scope, topic)
    return next((other for other in candidates if other.subject == str(subject)), None)


def list_subject_examples(
    publication: Publication, scope: Scope, subjects: Sequence[Subject], limit: int
) -> list[SubjectExample]:
    """Return up to `limit` designs of each subject, listed ones with a photo first."""
    keys = [subject.key for subject in subjects]
    parameters = publication.resolve_scope(scope)
    return publication.database.fetch_all(_EXAMPLES, keys=keys, limit=limit, **parameters)


def has_shop(publication: Publication, scope: Scope) -> bool:
    """Return whether any source in `scope` has listings, and not only photos."""
    return bool(publication.database.fetch_value(_HAS_SHOP, **publication.resolve_scope(scope)))
