"""Names the styles of a category by the traits that distinguish them."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import compress, count, product

import numpy as np

type Trait = tuple[str, str]
"""An attribute and one of its values, such as ("silhouette", "wide-leg")."""

# A name has at most one trait from each slot, in this order. The weights favour shape and print;
# a trait of weight 0 is used only to separate equal names.
_SLOTS: dict[str, dict[str, float]] = {
    "department": {"department": 0},
    "fit": {"fit": 0},
    "sleeve": {"sleeve": 0.7},
    "neckline": {"neckline": 0.8},
    "leg": {"silhouette": 1.5},
    "colour": {"wash": 1, "shade": 0.5, "colour": 0.45, "colour_family": 0.3},
    "print": {"print": 1.6, "pattern": 1.5},
    "details": {"details": 1},
    "fabric": {"fabric": 1},
    "other": {},
    "length": {"length": 1.2},
    "silhouette": {"silhouette": 1.5},
    "kind": {"kind": 0},
}
_SLOT_BY_ATTRIBUTE = {name: slot for slot, weights in _SLOTS.items() for name in weights}
_DESCRIPTIVE_SLOTS = ("colour", "print", "leg", "silhouette", "length")
"""These describe even a style without peers, whereas "denim" adds nothing to "jeans"."""
_DESCRIPTIVE_BONUS = 0.6
_PLAIN = ("pattern", "plain")
_COMMON_TRAITS = {
    ("sleeve", "long"),
    ("sleeve", "short"),
    ("neckline", "round"),
    _PLAIN,
}
"""These go without saying, so they enter a name only where most peers have another value."""
_PLURALS = {"dress": "dresses", "top": "tops", "skirt": "skirts", "bag": "bags", "hat": "hats"}
_TAGS = ("Alder", "Birch", "Cedar", "Elm", "Hazel", "Juniper", "Larch", "Maple", "Rowan", "Willow")

_INITIAL_WORD_COUNT, _MAX_WORD_COUNT = 3, 4
_MIN_SCORE = 0.15
_MIN_ADDED_SHARE = 0.58
"""A trait enters a name at this share and leaves it at 0.5, so a few new members change nothing."""

DISTINCT_SHARE_DIFFERENCE = 0.35
"""Two styles are distinct if their shares of a trait differ by this much."""


@dataclass(frozen=True)
class TraitMatrix:
    """The traits of one category's garments."""

    category: str
    labels: dict[Trait, str]
    """Each trait's words in a name, in column order. A kind's are plural."""
    has_trait: np.ndarray
    """Shape (garment_count, trait_count)."""

    def find_implied_traits(self, kind: Trait) -> set[Trait]:
        """Return the traits that every garment of `kind` has."""
        rows = self.has_trait[:, list(self.labels).index(kind)]
        return set(compress(self.labels, self.has_trait[rows].all(0)))

    def format_name(self, traits: Collection[Trait]) -> str:
        """Return the name that consists of `traits`, in lower case except for proper nouns."""
        ordered = sorted(traits, key=lambda trait: list(_SLOTS).index(_get_slot(trait)))
        words = [self.labels[trait] for trait in ordered]
        if not _get_kind(traits):
            words.append(_PLURALS.get(self.category, self.category))
        return " ".join(words)


class _Candidate:
    """A style and the traits chosen so far for its name."""

    def __init__(
        self, matrix: TraitMatrix, is_member: np.ndarray, history: Sequence[Sequence[Trait]]
    ) -> None:
        members = matrix.has_trait[is_member]
        self.labels = matrix.labels
        self.member_count = len(members)
        self.shares = dict(zip(matrix.labels, members.mean(0).tolist(), strict=True))
        self.max_shares = dict(self.shares)
        """As `shares`, but a garment may have a common value if its attribute is unknown."""
        for attribute, value in matrix.labels.keys() & _COMMON_TRAITS:
            is_known = members[:, [trait[0] == attribute for trait in matrix.labels]].any(1)
            self.max_shares[attribute, value] += 1 - is_known.mean()
        self.majority_masks = {
            trait: members[:, column]
            for column, trait in enumerate(matrix.labels)
            if self.shares[trait] > 0.5
        }
        kept_traits = next(filter(self.has_majority, filter(None, history)), None)
        self.is_kept = kept_traits is not None
        kinds = [trait for trait in self.majority_masks if trait[0] == "kind"]
        self.traits = kinds if kept_traits is None else list(kept_traits)

    def has_majority(self, traits: Sequence[Trait]) -> bool:
        """Return whether most members have all of `traits`."""
        if not self.majority_masks.keys() >= set(traits):
            return False
        return bool(np.all([self.majority_masks[trait] for trait in traits], axis=0).mean() > 0.5)

    def is_addable(self, trait: Trait, max_word_count: int) -> bool:
        """Return whether the name has room for `trait`, and stays true of most members with it."""
        if self.shares.get(trait, 0) < _MIN_ADDED_SHARE:
            return False
        slots = {_get_slot(other) for other in self.traits}
        has_room = _get_slot(trait) not in slots and len(slots - {"kind"}) < max_word_count
        stems = _extract_stems(" ".join(self.labels[other] for other in self.traits))
        is_repetition = stems & _extract_stems(self.labels[trait])
        return has_room and not is_repetition and self.has_majority([*self.traits, trait])


def choose_name_traits(
    matrix: TraitMatrix,
    style_ids: np.ndarray,
    histories: Mapping[int, Sequence[Sequence[Trait]]],
    min_share_differences: Sequence[float] = (DISTINCT_SHARE_DIFFERENCE,),
) -> dict[int, list[Trait]]:
    """Return the traits of each style's name, which together are true of most of its members.

    Args:
        style_ids: Each garment's style, shape (garment_count,).
        histories: Each style's earlier names, oldest first. The first that is still true is kept.
        min_share_differences: Equal names get a trait whose shares differ by the first of these
            thresholds; those that are still equal, by the next.
    """
    candidates = {
        style_id: _Candidate(matrix, style_ids == style_id, histories.get(style_id, ()))
        for style_id in np.unique(style_ids).tolist()
    }
    for candidate in candidates.values():
        if not candidate.is_kept:
            _add_distinctive_traits(matrix, candidate, candidates.values())
    for min_difference in min_share_differences:
        while _separate_equal_names(matrix, candidates.values(), min_difference):
            pass
    return {style_id: sorted(candidate.traits) for style_id, candidate in candidates.items()}


def make_names_unique(names: Mapping[int, str], reserved: Mapping[int, str]) -> dict[int, str]:
    """Return capitalised names that all differ. The oldest style keeps a contested name.

    Args:
        reserved: The names that users gave. They replace those in `names`, and are never altered.
    """
    used_names = {name.casefold() for name in reserved.values()}
    unique_names = {}
    for style_id, name in sorted(names.items()):
        if style_id not in reserved:
            variants = _iter_variants(name, style_id)
            variant = next(text for text in variants if text.casefold() not in used_names)
            used_names.add(variant.casefold())
        unique_names[style_id] = reserved.get(style_id) or variant[0].upper() + variant[1:]
    return unique_names


def _iter_variants(name: str, style_id: int) -> Iterator[str]:
    yield name
    yield f"other {name}"
    # The first tag depends on the id alone, so that it survives changes among the other styles.
    offset = style_id % len(_TAGS)
    for length in count(1):
        for tags in product(_TAGS[offset:] + _TAGS[:offset], repeat=length):
            yield f"{name} ({'-'.join(tags)} group)"


def _add_distinctive_traits(
    matrix: TraitMatrix, candidate: _Candidate, candidates: Collection[_Candidate]
) -> None:
    """Add the traits that are most over-represented, compared with styles of the same kind."""
    kind = _get_kind(candidate.traits)
    peers = [peer for peer in candidates if kind in (None, _get_kind(peer.traits))]
    peer_count = sum(peer.member_count for peer in peers)
    implied_traits = matrix.find_implied_traits(kind) if kind else set()
    scores = {}
    for trait in candidate.majority_masks:
        share, slot = candidate.shares[trait], _get_slot(trait)
        baseline = sum(peer.max_shares[trait] * peer.member_count for peer in peers) / peer_count
        if trait != _PLAIN and not (trait in _COMMON_TRAITS and baseline > 0.5):
            lift = 0 if trait in implied_traits else np.log(share / baseline)
            lift += _DESCRIPTIVE_BONUS * (slot in _DESCRIPTIVE_SLOTS)
            scores[trait] = _SLOTS[slot].get(trait[0], 1) * share * lift
    for trait in sorted(scores, key=lambda trait: -scores[trait]):
        if scores[trait] >= _MIN_SCORE and candidate.is_addable(trait, _INITIAL_WORD_COUNT):
            candidate.traits.append(trait)
    if candidate.is_addable(_PLAIN, 1):
        candidate.traits.append(_PLAIN)


def _separate_equal_names(
    matrix: TraitMatrix, candidates: Collection[_Candidate], min_difference: float
) -> bool:
    """Add one trait to names that are equal, new names first. Return whether any was added."""
    groups = defaultdict(list)
    for candidate in candidates:
        groups[matrix.format_name(candidate.traits)].append(candidate)
    is_changed = False
    for group in groups.values():
        additions = [
            (candidate, trait)
            for candidate in group
            if (trait := _find_separating_trait(candidate, group, min_difference))
        ]
        for candidate, trait in [pair for pair in additions if not pair[0].is_kept] or additions:
            candidate.traits.append(trait)
            is_changed = True
    return is_changed


def _find_separating_trait(
    candidate: _Candidate, group: list[_Candidate], min_difference: float
) -> Trait | None:
    differences = {}
    for trait in candidate.majority_masks:
        other_share = min(other.max_shares[trait] for other in group)
        if other_share < 0.5:  # Otherwise the longer name would fit the other style too.
            differences[trait] = candidate.shares[trait] - other_share
    for trait in sorted(differences, key=lambda trait: -differences[trait]):
        if differences[trait] >= min_difference and candidate.is_addable(trait, _MAX_WORD_COUNT):
            return trait
    return None


def _extract_stems(text: str) -> set[str]:
    """Return the first four letters of each word, so that "cable-knit" overlaps "knitted"."""
    return set(re.findall(r"\b\w{4}", text))


def _get_slot(trait: Trait) -> str:
    attribute, value = trait
    if attribute == "silhouette" and value.endswith("-leg"):
        return "leg"
    return _SLOT_BY_ATTRIBUTE.get(attribute, "other")


def _get_kind(traits: Collection[Trait]) -> Trait | None:
    return next((trait for trait in traits if trait[0] == "kind"), None)
