"""The strongest rises and falls among subjects of any topic, each movement listed once."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from math import sqrt
from typing import Literal, Unpack

from rank.momentum.queries import get_pools
from rank.momentum.subjects import Subject, Topic, list_subjects
from warehouse.database import load_script
from warehouse.publication import Publication
from warehouse.scope import Scope, ScopeParameters

type TrendStatus = Literal["trending", "lagging"]
type _Overlaps = Mapping[str, Mapping[str, int]]

HISTORY_LABELS: dict[TrendStatus, str] = {"trending": "Rising", "lagging": "Fading"}
SNAPSHOT_LABELS: dict[TrendStatus, str] = {"trending": "Most stocked", "lagging": "Least stocked"}
EDITORIAL_LABELS: dict[TrendStatus, str] = {"trending": "Most shown", "lagging": "Least shown"}
SNAPSHOT_CAVEAT = (
    "This counts what is there now. It says nothing of sales or of change, "
    "so it is no advice to back or drop a style."
)

_OVERLAPS = load_script(__file__, "overlaps")

_MIN_SNAPSHOT_SIZE = 3
"""A smaller subject is probably an outlier, so a snapshot lists it last."""
_MIN_COSINE_SIMILARITY, _MIN_CONTAINMENT = 0.6, 0.8
_ALWAYS_LISTED_TOPICS = ("style", "kind", "tracker")


@dataclass(frozen=True, slots=True)
class Movement:
    """A subject, and the others that move with it because they have much the same products."""

    subject: Subject
    related: list[Subject] = field(default_factory=list)

    @property
    def strength(self) -> float:
        """The largest absolute strength of its subjects."""
        return max(abs(subject.strength or 0) for subject in (self.subject, *self.related))

    @property
    def related_names(self) -> list[str]:
        """The distinct names of `related`, other than the subject's and those of pools."""
        names = dict.fromkeys(other.name for other in self.related if other.topic != "pool")
        return [name for name in names if name != self.subject.name]


def list_movements(
    publication: Publication, scope: Scope, status: TrendStatus, limit: int, *topics: Topic
) -> list[Movement]:
    """Return the movements with `status` among `topics`, by default all, strongest first.

    Without a history these are the largest or smallest styles, or else kinds or categories.
    """
    subjects = list_subjects(publication, scope, *topics)
    if all(subject.basis == "snapshot" for subject in subjects):
        return list(map(Movement, _rank_snapshot(subjects, status)[:limit]))
    moving = [subject for subject in subjects if subject.status == status]
    if "editorial" in topics:
        movements = list(map(Movement, moving))
    else:
        overlaps = publication.get_cached(
            _load_overlaps,
            keys=[subject.key for subject in moving],
            **publication.resolve_scope(scope),
        )
        movements = _group_subjects(_drop_explained_pools(moving, get_pools(publication)), overlaps)
    return sorted(movements, key=lambda movement: -movement.strength)[:limit]


def get_status_labels(subjects: Sequence[Subject]) -> dict[TrendStatus, str]:
    """Return what each status means for `subjects`, which share their basis and evidence."""
    if any(subject.basis == "history" for subject in subjects):
        return HISTORY_LABELS
    is_editorial = any(subject.topic == "editorial" for subject in subjects)
    return EDITORIAL_LABELS if is_editorial else SNAPSHOT_LABELS


def _rank_snapshot(subjects: Sequence[Subject], status: TrendStatus) -> list[Subject]:
    stocked = [subject for subject in subjects if subject.size]
    topics = {subject.topic for subject in stocked}
    topic = next((name for name in ("editorial", "style", "kind") if name in topics), "category")
    sign = 1 if status == "lagging" else -1
    return sorted(
        (subject for subject in stocked if (subject.topic, subject.status) == (topic, status)),
        key=lambda subject: (subject.size < _MIN_SNAPSHOT_SIZE, sign * subject.size, subject.share),
    )


def _load_overlaps(
    publication: Publication, keys: list[str], **scope: Unpack[ScopeParameters]
) -> _Overlaps:
    """Return the number of products that each two of `keys` share."""
    return publication.database.fetch_mapping(_OVERLAPS, keys=keys, **scope) if keys else {}


def _drop_explained_pools(
    moving: Sequence[Subject], pools: Mapping[int, list[int]]
) -> list[Subject]:
    """Drop each pool that has a style with a verdict of its own, unless another rests on it."""
    pooled_ids = {subject.style_id for subject in moving if subject.is_pooled}
    independent_ids = {subject.style_id for subject in moving} - pooled_ids

    def is_explained(style_id: int) -> bool:
        members = [style_id, *pools[style_id]]
        return style_id not in pooled_ids and not independent_ids.isdisjoint(members)

    return [s for s in moving if not (s.topic == "pool" and is_explained(int(s.subject)))]


def _group_subjects(moving: Sequence[Subject], overlaps: _Overlaps) -> list[Movement]:
    """Attach each subject to the first movement that accounts for it, or start a new one."""

    def is_always_listed(subject: Subject) -> bool:
        return subject.topic in _ALWAYS_LISTED_TOPICS and not subject.is_pooled

    def is_covered(subject: Subject, leader: Subject) -> bool:
        shared_count = overlaps[subject.key].get(leader.key, 0)
        own_count, leader_count = (overlaps[s.key][s.key] for s in (subject, leader))
        return shared_count >= _MIN_COSINE_SIMILARITY * sqrt(own_count * leader_count) or (
            shared_count >= _MIN_CONTAINMENT * own_count
            and leader.topic != "category"
            and abs(leader.strength or 0) >= abs(subject.strength or 0)
        )

    movements: list[Movement] = []
    movement_by_key: dict[str, Movement] = {}
    for subject in sorted(
        moving, key=lambda s: (bool(s.is_pooled), not is_always_listed(s), -abs(s.strength or 0))
    ):
        if subject.is_pooled:
            movement = movement_by_key.get(f"pool:{subject.subject}")
        elif is_always_listed(subject):
            movement = None
        else:
            movement = next((m for m in movements if is_covered(subject, m.subject)), None)
        if movement:
            movement.related.append(subject)
        else:
            movements.append(movement := Movement(subject))
        movement_by_key[subject.key] = movement
    return movements
