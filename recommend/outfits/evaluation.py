"""Trains every model on a data set of outfits, and evaluates on fill-in-the-blank questions."""

import gzip
import hashlib
import json
import zlib
from collections import defaultdict
from collections.abc import Container, Iterator
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

from encode.inference import InferencePipeline, load_inference_pipeline
from encode.model_selection import select_model
from recommend.outfits.embeddings import ItemPhoto, embed_items
from recommend.outfits.fill_in_blank import Question, QuestionSet
from recommend.outfits.model import ModelMetrics
from recommend.outfits.pieces import MAX_OUTFIT_SIZE, PieceArrays, PieceInput
from recommend.outfits.scoring import OutfitScorer
from recommend.outfits.selection import MIN_TRAINING_OUTFITS, TrainingData, split_training_data
from recommend.outfits.starter import load_adapted_starter
from recommend.outfits.tables import (
    Item,
    extract_items,
    group_outfit_rows,
    open_item_photos,
    read_items,
    read_outfits,
    report_photo_errors,
)
from warehouse.errors import TrendloomError
from warehouse.photos import decode_photo
from warehouse.records import Pixels
from warehouse.settings import load_settings
from warehouse.workspace import Workspace
lazy from recommend.outfits.fitting import fit_model

_SPLITS = {"train": "train", "test": "test"} | dict.fromkeys(
    ("val", "valid", "validation"), "valid"
)


@dataclass(frozen=True)
class OutfitEvaluation:
    """The default model's choice for each question, and the metrics of every model."""

    predictions: list[str]
    metrics: list[ModelMetrics]
    """Empty unless every question has an answer."""


class _QuestionRecord(NamedTuple):
    given_ids: list[str]
    choice_ids: list[str]
    answer_index: int | None


def evaluate_outfits(
    workspace: Workspace, directory: Path, questions_path: Path, *, needs_answers: bool = False
) -> OutfitEvaluation:
    """Fit on the train split and select on valid. The workspace's own model is not changed."""
    items, splits = _read_dataset(directory)
    records = list(_read_questions(questions_path, items))
    has_answers = all(record.answer_index is not None for record in records)
    if needs_answers and not has_answers:
        raise TrendloomError(
            f"{questions_path.name} lacks answers to score against. Give --predictions FILE."
        )
    id_lists = [
        *splits["train"],
        *splits["valid"],
        *(given + choices for given, choices, _ in records),
    ]
    item_ids = sorted({item_id for ids in id_lists for item_id in ids})
    rows = {item_id: row for row, item_id in enumerate(item_ids)}
    settings = load_settings(workspace.settings_path)
    pipeline = load_inference_pipeline(workspace, settings, select_model(workspace, settings).model)
    pieces = _embed_dataset(workspace, pipeline, directory, {key: items[key] for key in item_ids})

    def get_rows(ids: list[str]) -> list[int]:
        return [rows[item_id] for item_id in ids]

    train, valid = (list(map(get_rows, splits[name])) for name in ("train", "valid"))
    data = TrainingData(outfits=train, held_out=valid)
    if not valid:
        data = split_training_data(pieces, train, [])
    starter = load_adapted_starter(pipeline)
    model = fit_model(starter, starter, pieces, data, {"complements", "outfits"})

    questions = [
        Question(get_rows(given), get_rows(choices), answer) for given, choices, answer in records
    ]
    question_set = QuestionSet(OutfitScorer(model, pieces, train), questions)
    indexes = question_set.predict_choices(model.blend)
    predictions = [record.choice_ids[index] for record, index in zip(records, indexes, strict=True)]
    metrics = []
    if has_answers:
        metrics = question_set.evaluate_models({f"Default ({model.default})": model.blend})
        starter_set = QuestionSet(OutfitScorer(starter, pieces, train), questions)
        metrics.append(replace(starter_set.evaluate_models({})[0], model="Starter ViCs"))
    return OutfitEvaluation(predictions, metrics)


def _read_dataset(directory: Path) -> tuple[dict[str, Item], dict[str, list[list[str]]]]:
    """Return the items by id, and each split's outfits as lists of item ids."""
    if not (directory / "outfits.csv").is_file():
        raise TrendloomError(f"{directory} has no outfits.csv.")
    records = read_outfits(directory / "outfits.csv")
    items = extract_items(records) or read_items(directory / "items.csv")
    splits = defaultdict(list)
    for rows in group_outfit_rows(records).values():
        names = {_SPLITS.get((records.columns["split"][row] or "train").lower()) for row in rows}
        if None in names or len(names) > 1:
            cause = "an outfit's split is one of train, valid and test."
            raise records.create_row_error(rows[0], cause)
        for row in rows:
            if (key := records.columns["item"][row]) not in items:
                raise records.create_row_error(row, f"there is no item {key!r} with a photo file.")
        if len(keys := list(dict.fromkeys(records.columns["item"][row] for row in rows))) > 1:
            splits[str(*names)].append(keys)
    if len(splits["train"]) < MIN_TRAINING_OUTFITS:
        raise TrendloomError(
            f"{directory} needs {MIN_TRAINING_OUTFITS} outfits or more to train on."
        )
    return items, splits


def _read_questions(path: Path, item_ids: Container[str]) -> Iterator[_QuestionRecord]:
    """Read JSON lines, plain or gzipped."""
    try:
        with gzip.open(path) if path.suffix == ".gz" else path.open("rb") as file:
            lines = [(number, line) for number, line in enumerate(file, 1) if line.strip()]
    except (gzip.BadGzipFile, zlib.error, EOFError) as error:
        raise TrendloomError(f"{path.name} cannot be read as a .gz file: {error}.") from error
    if not lines:
        raise TrendloomError(f"{path.name} has no questions.")
    for number, line in lines:
        try:
            yield _parse_question(json.loads(line), item_ids)
        except ValueError as error:
            raise TrendloomError(f"{path.name}, line {number}: {error}.") from error


def _parse_question(record: object, item_ids: Container[str]) -> _QuestionRecord:
    if not isinstance(record, dict):
        raise ValueError("it is not a JSON object")
    ids = {}
    for field, min_size in (("given", 1), ("choices", 2)):
        values = record.get(field)
        if not isinstance(values, list) or not min_size <= len(values) <= MAX_OUTFIT_SIZE:
            raise ValueError(f"{field} must be a list of {min_size} to {MAX_OUTFIT_SIZE} items")
        ids[field] = list(map(str, values))
        if unknown_ids := [item_id for item_id in ids[field] if item_id not in item_ids]:
            raise ValueError(f"there is no item {unknown_ids[0]!r}")
    if (answer := record.get("answer")) is not None and str(answer) not in ids["choices"]:
        raise ValueError(f"the answer {answer!r} is not among the choices")
    answer_index = None if answer is None else ids["choices"].index(str(answer))
    return _QuestionRecord(ids["given"], ids["choices"], answer_index)


def _embed_dataset(
    workspace: Workspace, pipeline: InferencePipeline, directory: Path, items: dict[str, Item]
) -> PieceArrays:
    with open_item_photos(directory) as photos:

        def load_pixels(item: Item) -> Pixels:
            with report_photo_errors(item):
                return decode_photo(photos.read(item)).pixels

        item_photos = []
        for item in items.values():
            with report_photo_errors(item):
                photo_id = hashlib.sha256(photos.read(item)).hexdigest()
            item_photos.append(ItemPhoto(photo_id, item.category, partial(load_pixels, item)))
        results = filter(None, embed_items(workspace, pipeline, item_photos, "evaluated"))
    return PieceArrays.from_rows(
        [
            PieceInput(
                result.slot, result.embedding, item.category, item.family, item_id, item.tags
            )
            for (item_id, item), result in zip(items.items(), results, strict=True)
        ]
    )
