"""Decide which stored outfits a new file corrects."""

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple


class Outfit(NamedTuple):
    """An outfit or a basket. Its name is unique only within one sheet."""

    name: str
    piece_ids: tuple[str, ...]
    """Sorted."""


def find_superseded_outfits(
    stored: dict[str, set[Outfit]], path: str, new: set[Outfit], *, are_baskets: bool
) -> dict[str, set[Outfit]]:
    """Return, by path, the stored outfits that the file at `path` takes over or corrects.

    Args:
        stored: Outfits by the path of their file, which is empty where it was not recorded.
    """
    superseded = {}
    for stored_path, outfits in stored.items():
        if stored_path and outfits == stored.get(path):
            superseded[stored_path] = _find_corrected(outfits, new, are_baskets)
        else:
            superseded[stored_path] = _find_revised(outfits, new)
            if not stored_path:
                superseded[stored_path] |= outfits & new
    return superseded


def _find_corrected(stored: set[Outfit], new: set[Outfit], are_baskets: bool) -> set[Outfit]:
    """Compare two versions of one file. An export of further outfits keeps the earlier ones."""
    stored_names, new_names = ({outfit.name for outfit in outfit} for outfit in (stored, new))
    if are_baskets:
        # Orders are exported in rolling windows, and equal baskets are separate purchases.
        is_correction = new_names <= stored_names and 2 * len(new_names) >= len(stored_names)
    else:
        stored_pieces = {outfit.piece_ids for outfit in stored}
        is_correction = bool(stored_names & new_names) or all(
            outfit.piece_ids in stored_pieces for outfit in new
        )
    return {outfit for outfit in stored - new if is_correction or outfit.name in new_names}


def _find_revised(stored: set[Outfit], new: set[Outfit]) -> set[Outfit]:
    """Compare with another file, whose outfits may share names with `new` by coincidence.

    It is an earlier version only if most of the shared names have the same pieces.
    """
    changed = _group_by_name(new - stored)
    same_named = {outfit for outfit in stored - new if outfit.name in changed}
    if len(stored & new) <= len(changed.keys() & {outfit.name for outfit in same_named}):
        return set()
    return {
        outfit
        for outfit in same_named
        if any(set(outfit.piece_ids) & set(other.piece_ids) for other in changed[outfit.name])
    }


def _group_by_name(outfits: Iterable[Outfit]) -> dict[str, list[Outfit]]:
    groups = defaultdict(list)
    for outfit in outfits:
        groups[outfit.name].append(outfit)
    return groups
