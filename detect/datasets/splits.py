"""Splits labelled photos into a training set and a validation set."""

import zlib
from collections.abc import Callable, Sequence
from pathlib import Path

from detect.datasets.examples import (
    Example,
    MissingSplitError,
    Segmenter,
    read_catalogue_dataset,
    read_yolo_dataset,
)
from warehouse.errors import TrendloomError

_HOLDOUT_HASH_LIMIT = 2**32 // 8


def read_training_sets(directory: Path, segment: Segmenter) -> tuple[list[Example], list[Example]]:
    """Return the training and validation examples of a catalogue or a YOLO-format directory.

    Without a validation split, part of the training split is held out.
    """
    is_catalogue = (directory / "labels.csv").is_file()

    def read_split(split: str) -> list[Example]:
        if is_catalogue:
            return read_catalogue_dataset(directory, split, segment)
        return read_yolo_dataset(directory, split)

    examples = read_split("train")
    try:
        return examples, read_split("test" if is_catalogue else "valid")
    except MissingSplitError:
        labelled = [example for example in examples if len(example.boxes)]
        training, validation = split_holdout(labelled, lambda example: example.pixels.tobytes())
        return training + [example for example in examples if not len(example.boxes)], validation


def split_holdout[T](items: Sequence[T], get_key: Callable[[T], bytes]) -> tuple[list[T], list[T]]:
    """Return training and validation items: about an eighth is held out, and neither is empty.

    The split is by a hash of the key, so duplicates share a side and keep it in later trainings.
    """
    hashes = [zlib.crc32(get_key(item)) for item in items]
    if (photo_count := len(set(hashes))) < 2:
        raise TrendloomError(
            f"Training needs at least 2 labelled photos, to hold one out; got {photo_count}."
        )
    limit = min(max(_HOLDOUT_HASH_LIMIT, min(hashes)), max(hashes) - 1)
    training = [item for item, key_hash in zip(items, hashes, strict=True) if key_hash > limit]
    validation = [item for item, key_hash in zip(items, hashes, strict=True) if key_hash <= limit]
    return training, validation
