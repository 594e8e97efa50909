"""Fits every network for which there are enough outfits."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np

from recommend.outfits.features import build_features, select_common_tags
from recommend.outfits.fill_in_blank import QuestionSet
from recommend.outfits.model import COMMITTEE, VICS, OutfitModel
from recommend.outfits.networks import GRAPH_NETWORKS, Weights, apply_siamese
from recommend.outfits.pieces import Outfit, PieceArrays, flatten_outfits
from recommend.outfits.scoring import OutfitScorer
from recommend.outfits.selection import (
    MIN_TRAINING_OUTFITS,
    TrainingData,
    generate_validation_questions,
    select_default,
)
from recommend.outfits.training import SiameseConfig, fit_graph, fit_siamese
from warehouse.progress import report_progress

REGULARIZED_CONFIG = SiameseConfig(
    epochs=8, noise=0.9, temperature=0.45, whitening=0.75, category_weight=0.02
)
"""For data in which most pieces occur once, where the default would overfit."""

_COMMITTEE_CONFIGS = 2 * (
    SiameseConfig(width=128, noise=0.5),
    SiameseConfig(width=128, noise=0.25, temperature=0.2, whitening=0.75, category_weight=0.02),
    SiameseConfig(width=128, noise=0.35, frequency_exponent=0.3),
)
"""Strongly regularised, weakly regularised, and weighted towards rare pieces."""
_COMMITTEE_WIDTH = 128
_OUTFITS_PER_MEMBER = 500
_PROGRESS_LABEL = "Learning what goes together"


def fit_model(
    model: OutfitModel,
    starter: OutfitModel,
    pieces: PieceArrays,
    data: TrainingData,
    parts: Collection[str],
) -> OutfitModel:
    """Return `model` with `parts` ("complements", "outfits") refitted and a new default."""
    if "complements" in parts:
        report_progress(_PROGRESS_LABEL, 0, None, VICS)
        vics = _fit_vics(starter, pieces, data)
        model = replace(model, networks=model.networks | vics.networks, is_starter=vics.is_starter)
    if "outfits" in parts:
        model = _fit_outfit_networks(model, pieces, list(data.outfits))
    model = select_default(model, pieces, data)
    report_progress(_PROGRESS_LABEL, 1, 1, "done")
    return model


def _fit_vics(starter: OutfitModel, pieces: PieceArrays, data: TrainingData) -> OutfitModel:
    """Return a model with only ViCs, which is `starter` if that is better on held-out outfits."""
    outfits = [*data.outfits, *data.weak_outfits]
    if len(outfits) < MIN_TRAINING_OUTFITS:
        return starter
    questions, rows = generate_validation_questions(pieces, data), flatten_outfits(outfits)
    configs = [SiameseConfig()]
    if questions and len(rows) < 2 * len(np.unique(rows)):
        configs.append(REGULARIZED_CONFIG)
    candidates = [
        replace(
            starter, networks={VICS: fit_siamese(pieces, outfits, [], config)}, is_starter=False
        )
        for config in configs
    ]

    def compute_accuracy(model: OutfitModel) -> float:
        question_set = QuestionSet(OutfitScorer(model, pieces, []), questions)
        return question_set.evaluate_models({})[0].accuracy

    return max([*candidates, starter], key=compute_accuracy) if questions else candidates[0]


def _fit_outfit_networks(
    model: OutfitModel, pieces: PieceArrays, outfits: list[Outfit]
) -> OutfitModel:
    """Return `model` with a new committee, NGNN and HGNN, or with none if `outfits` are too few."""
    networks = {VICS: model.networks[VICS]}
    if len(outfits) < MIN_TRAINING_OUTFITS:
        return replace(model, networks=networks)
    training_pieces = pieces[np.unique(flatten_outfits(outfits))]
    tags, slots = select_common_tags(training_pieces), sorted(set(training_pieces.slots))
    report_progress(_PROGRESS_LABEL, 0, None, COMMITTEE)
    configs = _COMMITTEE_CONFIGS[: 1 + len(outfits) // _OUTFITS_PER_MEMBER]
    members = [
        fit_siamese(pieces, outfits, tags, config, seed) for seed, config in enumerate(configs, 1)
    ]
    networks[COMMITTEE] = _stack_members(members, build_features(training_pieces, tags))
    model = replace(model, networks=networks, tags=tags, slots=slots)
    vectors, nodes = model.compute_committee_vectors(pieces), model.get_node_indexes(pieces)
    graphs = {}
    for name in GRAPH_NETWORKS:
        report_progress(_PROGRESS_LABEL, 0, None, name)
        graphs[name] = fit_graph(name, pieces, vectors, nodes, outfits)
    return replace(model, networks=networks | graphs)


def _stack_members(members: list[Weights], features: np.ndarray) -> Weights:
    """Stack the weights, and add the principal axes of the members' concatenated vectors."""
    vectors = np.hstack([apply_siamese(member, features)[0] for member in members])
    axes = np.linalg.eigh(vectors.T @ vectors)[1][:, ::-1][:, :_COMMITTEE_WIDTH]
    return {
        part: np.stack([np.atleast_2d(member[part]) for member in members]) for part in members[0]
    } | {"axes": axes}
