"""Finds the photos of a table that was moved or uploaded without its directory structure."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from pathlib import Path, PurePath

from warehouse.records import Listing


def get_unique_suffixes[P: PurePath](paths: Collection[P]) -> dict[P, list[PurePath]]:
    """Return the trailing parts of each path that no other path shares, shortest first."""
    counts = Counter(suffix for path in paths for suffix in _iterate_suffixes(path))
    return {
        path: [PurePath(*suffix) for suffix in _iterate_suffixes(path) if counts[suffix] == 1]
        for path in paths
    }


def _iterate_suffixes(path: PurePath) -> Iterator[tuple[str, ...]]:
    parts = path.parts[bool(path.anchor) :]
    return (parts[-length:] for length in range(1, len(parts) + 1))


def relocate_images(listings: Sequence[Listing], directory: Path) -> Sequence[Listing]:
    """Replace each path in a missing directory by a file in `directory` that only it can mean.

    "images/x.jpg" finds "x.jpg", unless the table also has "thumbnails/x.jpg".
    """
    references = {image for listing in listings for image in listing.images}
    paths = {Path(reference) for reference in references if "://" not in reference}
    missing = {parent for parent in {path.parent for path in paths} if not parent.exists()}
    if not missing:
        return listings
    relocations = {
        str(path): str(directory / suffix)
        for path, suffixes in get_unique_suffixes(paths).items()
        if path.parent in missing
        for suffix in suffixes
        if (directory / suffix).is_file()
    }
    return [
        replace(listing, images=tuple(relocations.get(image, image) for image in listing.images))
        if not relocations.keys().isdisjoint(listing.images)
        else listing
        for listing in listings
    ]
