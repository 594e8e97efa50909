"""Model selection: the held-out split, the default network, and accepting a retrained model."""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import compress

import numpy as np

from recommend.outfits.fill_in_blank import Question, QuestionSet, generate_questions
from recommend.outfits.model import VICS, Blend, OutfitModel, create_single_blend
from recommend.outfits.pieces import Outfit, PieceArrays
from recommend.outfits.scoring import OutfitScorer

MIN_TRAINING_OUTFITS = 8
"""A network trained on fewer would be worse than the starter weights."""

_BLEND_NAME = "Blend"
_HELD_OUT_FRACTION = 1 / 8
_MIN_HELD_OUT, _MAX_HELD_OUT = 15, 600
_MIN_QUESTIONS = 30
_UNVALIDATED_WEIGHTS = {VICS: 1.0, "family co-occurrence": 1.0}


@dataclass(frozen=True, kw_only=True)
class TrainingData:
    """Training and validation outfits."""

    outfits: Sequence[Outfit]
    weak_outfits: Sequence[Outfit] = ()
    """Pairs from baskets and looks from photos, which train only ViCs."""
    held_out: Sequence[Outfit] = ()


def split_training_data(
    pieces: PieceArrays, outfits: Sequence[Outfit], weak_outfits: Sequence[Outfit]
) -> TrainingData:
    """Hold out some of `outfits` or, if they are too few to train on, of `weak_outfits`."""
    training, held_out = _split_outfits(pieces, outfits)
    if not held_out and len(outfits) < MIN_TRAINING_OUTFITS:
        weak_outfits, held_out = _split_outfits(pieces, weak_outfits)
    return TrainingData(outfits=training, weak_outfits=weak_outfits, held_out=held_out)


def _split_outfits(
    pieces: PieceArrays, outfits: Sequence[Outfit]
) -> tuple[list[Outfit], list[Outfit]]:
    """Split by hash, so that repeats and colourways are on one side, the same in every refit."""
    fractions = np.array(_hash_outfits(pieces, outfits)) / 2**32
    is_held_out = fractions < min(_HELD_OUT_FRACTION, _MAX_HELD_OUT / max(len(outfits), 1))
    is_held_out &= _MIN_HELD_OUT <= is_held_out.sum() <= len(outfits) - MIN_TRAINING_OUTFITS
    return list(compress(outfits, ~is_held_out)), list(compress(outfits, is_held_out))


def _hash_outfits(pieces: PieceArrays, outfits: Sequence[Outfit]) -> list[int]:
    """Return a 32-bit hash of each outfit's product families."""
    return [zlib.crc32("\n".join(sorted(pieces.families[outfit])).encode()) for outfit in outfits]


def generate_validation_questions(pieces: PieceArrays, data: TrainingData) -> list[Question]:
    """Return questions on the held-out outfits, or none if too few for a reliable estimate."""
    questions = generate_questions(data.held_out, pieces, repeat_count=2) if data.held_out else []
    return questions if len(questions) >= _MIN_QUESTIONS else []


def select_default(model: OutfitModel, pieces: PieceArrays, data: TrainingData) -> OutfitModel:
    """Return `model` with the network or blend of highest held-out accuracy as its default."""
    questions = generate_validation_questions(pieces, data)
    if not questions:
        blend = Blend(_UNVALIDATED_WEIGHTS, _UNVALIDATED_WEIGHTS)
        return replace(model, default=_BLEND_NAME, blend=blend, metrics=[])
    question_set = QuestionSet(OutfitScorer(model, pieces, data.outfits), questions)
    blend = question_set.fit_blend()
    metrics = question_set.evaluate_models({_BLEND_NAME: blend})
    candidates = (row for row in metrics if not row.is_baseline)
    best = max(candidates, key=lambda row: (row.accuracy, row.model == _BLEND_NAME)).model
    blend = blend if best == _BLEND_NAME else create_single_blend(best)
    return replace(model, default=best, blend=blend, metrics=metrics)


def select_model(
    current: OutfitModel,
    candidate: OutfitModel,
    pieces: PieceArrays,
    data: TrainingData,
    *,
    is_vics_only: bool,
) -> OutfitModel:
    """Return `candidate`, unless `current` is more accurate on `data.held_out`.

    `current` competes only if all of its training outfits are still training outfits. Otherwise
    it may have seen the held-out ones, or learnt from outfits that the user has since withdrawn.
    With `is_vics_only`, `candidate` keeps the other networks of `current`.
    """
    hashes = set(_hash_outfits(pieces, [*data.outfits, *data.weak_outfits]))
    current_hashes = set(current.training_hashes)
    if not is_vics_only or len(current.networks) == 1:
        candidate = replace(candidate, training_hashes=sorted(hashes))
    elif current_hashes:
        candidate = replace(candidate, training_hashes=sorted(hashes | current_hashes))
    if candidate.metrics and current_hashes and current_hashes <= hashes:
        current = select_default(current, pieces, data)
        current_accuracy, candidate_accuracy = (
            model.get_metrics(VICS if is_vics_only else model.default).accuracy
            for model in (current, candidate)
        )
        if candidate_accuracy < current_accuracy:
            return replace(current, rejected_accuracies=[candidate_accuracy, current_accuracy])
    return replace(candidate, rejected_accuracies=None)
