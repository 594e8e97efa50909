from dataclasses import replace
from functools import partial
from itertools import combinations

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.metrics import roc_auc_score

from encode.autoencoder import Autoencoder
from encode.shapes import EMBEDDING_SIZE, FORM_SIZE
from recommend.outfits.cooccurrence import CooccurrenceIndex, find_basket_pairs
from recommend.outfits.features import build_features, select_common_tags
from recommend.outfits.fill_in_blank import MODEL_NAMES, Question, QuestionSet, generate_questions
from recommend.outfits.fitting import fit_model
from recommend.outfits.model import (
    STARTER_PATH,
    VICS,
    create_single_blend,
    deserialise_model,
    load_starter_model,
    serialise_model,
)
from recommend.outfits.networks import GRAPH_NETWORKS
from recommend.outfits.pieces import NegativeSampler, PieceArrays, PieceInput, flatten_outfits
from recommend.outfits.scoring import OutfitScorer
from recommend.outfits.selection import select_default, select_model, split_training_data

SLOTS, TASTES, PIECES_PER_TASTE = ("top", "trousers", "jewellery"), 8, 6
STARTER_MODEL = load_starter_model("")


def get_row(slot, taste, number):
    return (slot * TASTES + taste) * PIECES_PER_TASTE + number


def generate_pieces():
    """Pieces of one taste are compatible, but their embeddings are unrelated across slots."""
    random = np.random.default_rng(0)
    centres = random.normal(size=(len(SLOTS), TASTES, 1, EMBEDDING_SIZE))
    embeddings = (
        random.normal(centres, 0.3, (len(SLOTS), TASTES, PIECES_PER_TASTE, EMBEDDING_SIZE))
        / EMBEDDING_SIZE**0.5
    )
    return PieceArrays.from_rows(
        [
            PieceInput(slot, embedding)
            for slot, slot_embeddings in zip(SLOTS, embeddings, strict=True)
            for embedding in slot_embeddings.reshape(-1, EMBEDDING_SIZE)
        ]
    )


def generate_outfits(count, numbers, seed, is_matched=True):
    random = np.random.default_rng(seed)
    tastes = random.integers(TASTES, size=(count, 1 if is_matched else len(SLOTS)))
    return get_row(
        np.arange(len(SLOTS)), tastes, random.choice(numbers, (count, len(SLOTS)))
    ).tolist()


def fit_outfits(outfits):
    data = split_training_data(PIECES, outfits, [])
    return fit_model(STARTER_MODEL, STARTER_MODEL, PIECES, data, {"complements", "outfits"})


PIECES = generate_pieces()
TRAINING_OUTFITS = generate_outfits(240, range(4), seed=1)


@pytest.fixture(scope="module")
def model():
    return fit_outfits(TRAINING_OUTFITS)


@pytest.mark.slow
def test_every_model_fills_blanks_with_unseen_pieces(model):
    questions = [
        Question(
            [get_row(0, taste, 4), get_row(2, taste, 5)],
            [get_row(1, (taste + step) % TASTES, number) for step in (3, 0, 1, 2)],
            1,
        )
        for taste in range(TASTES)
        for number in (4, 5)
    ]
    table = QuestionSet(OutfitScorer(model, PIECES, TRAINING_OUTFITS), questions).evaluate_models(
        {"default": model.blend}
    )
    metrics = {row.model: row for row in table}
    for name in (*MODEL_NAMES, "default"):
        assert metrics[name].cold_accuracy >= 0.9, name
        assert metrics[name].auc >= 0.85, name
    assert metrics["Co-occurrence"].accuracy == metrics["Most popular choice"].accuracy == 0.25
    assert metrics["Cosine of codes"].accuracy < 0.6


@pytest.mark.slow
def test_random_outfits_show_no_skill():
    metrics = fit_outfits(
        generate_outfits(300, range(PIECES_PER_TASTE), seed=2, is_matched=False)
    ).metrics
    assert len(metrics) == 8
    assert all(row.accuracy < 0.42 for row in metrics)


@pytest.mark.slow
def test_default_has_the_best_held_out_accuracy(model):
    accuracies = {t.model: t.accuracy for t in model.metrics if not t.is_baseline}
    assert accuracies[model.default] == max(accuracies.values())
    assert not model.is_starter


@pytest.mark.parametrize("is_vics_only", [False, True])
@pytest.mark.slow
def test_worse_retraining_is_rejected_unless_outfits_were_withdrawn(model, is_vics_only):
    select = partial(select_model, pieces=PIECES, is_vics_only=is_vics_only)
    data = split_training_data(PIECES, TRAINING_OUTFITS, [])
    current = select(STARTER_MODEL, model, data=data)
    untrained = select_default(STARTER_MODEL, PIECES, data)
    retained = deserialise_model(serialise_model(select(current, untrained, data=data)))
    assert (
        not retained.is_starter
        and retained.rejected_accuracies[0] < retained.rejected_accuracies[1]
    )
    assert select(retained, model, data=data).rejected_accuracies is None
    fewer_outfits = replace(data, outfits=data.outfits[9:])
    assert select(current, untrained, data=fewer_outfits).is_starter


@pytest.mark.slow
def test_fit_is_deterministic_and_survives_serialisation(model):
    restored = deserialise_model(serialise_model(fit_outfits(TRAINING_OUTFITS)))
    assert restored.blend == model.blend
    outfits = np.array(TRAINING_OUTFITS)
    assert np.array_equal(
        *(
            OutfitScorer(m, PIECES, TRAINING_OUTFITS).score_choices(
                TRAINING_OUTFITS[0][:2], outfits[:, 2]
            )
            for m in (model, restored)
        )
    )


@pytest.mark.parametrize("name", GRAPH_NETWORKS)
@pytest.mark.slow
def test_numpy_and_pytorch_give_the_same_scores(model, name):
    outfits = np.array(TRAINING_OUTFITS[:5])
    inputs = (
        model.compute_committee_vectors(PIECES)[outfits][:, :, None],
        model.get_node_indexes(PIECES)[outfits],
    )
    weights = {part: torch.tensor(array) for part, array in model.networks[name].items()}
    trained = GRAPH_NETWORKS[name](weights, *map(torch.tensor, inputs), torch).numpy()
    assert GRAPH_NETWORKS[name](model.networks[name], *inputs, np) == pytest.approx(
        trained, abs=1e-4
    )


outfits_of_any_size = st.lists(st.integers(0, len(PIECES) - 1), min_size=2, max_size=7, unique=True)


@settings(max_examples=15)
@given(st.lists(outfits_of_any_size, min_size=1, max_size=4))
@pytest.mark.slow
def test_score_is_invariant_to_piece_order_and_batch(model, outfits):
    scorer = OutfitScorer(model, PIECES, TRAINING_OUTFITS)
    _, together = scorer.score_outfits(outfits)
    _, reversed_alone = scorer.score_outfits([outfits[0][::-1]])
    for name, scores in together.items():
        assert scores[0] == pytest.approx(reversed_alone[name][0], abs=1e-3), name


@pytest.mark.slow
def test_unseen_slot_can_be_scored(model):
    external = PieceArrays.from_rows([PieceInput("umbrella", PIECES.embeddings[0])])
    assert np.isfinite(
        OutfitScorer(model, PIECES + external, TRAINING_OUTFITS).score_outfit([30, len(PIECES)])
    )


@pytest.mark.slow
def test_auc_matches_scikit_learn(model):
    questions = generate_questions(TRAINING_OUTFITS[:40], PIECES, 1)
    scorer = OutfitScorer(
        replace(model, blend=create_single_blend("co-occurrence")), PIECES, TRAINING_OUTFITS[40:]
    )
    scores = scorer.score_outfits([[*q.given, c] for q in questions for c in q.choices])[1][
        "co-occurrence"
    ]
    metrics = QuestionSet(scorer, questions).evaluate_models({})[-1]
    assert metrics.auc == pytest.approx(roc_auc_score([1, 0, 0, 0] * len(questions), scores))


def test_new_colourway_inherits_family_cooccurrence():
    index = CooccurrenceIndex([[0, 1], [2, 3]], np.array(["a", "b", "c", "d", "b"]))
    signals = index.compute_signals(np.array([[0, 4], [2, 4]]))
    assert not signals["co-occurrence"].any()
    assert (signals["family co-occurrence"][:, -1] > 0).tolist() == [True, False]
    assert (signals["family overlap"][:, -1] > 0).tolist() == [True, False]


def test_basket_pairs_exclude_a_merely_popular_piece():
    random = np.random.default_rng(0)
    baskets = [[n, n + 10, n + 20] for n in random.integers(10, size=400)]
    baskets = [[*basket, 30] if random.random() < 0.5 else basket for basket in baskets]
    slots = np.repeat(["top", "skirt", "top", "bag"], 10)
    expected = [[n, n + 10] for n in range(20)]
    assert sorted(find_basket_pairs(baskets, slots)) == expected
    assert find_basket_pairs([], slots) == []


def test_negatives_keep_the_category_and_follow_pool_frequency():
    pool = np.array([0] * 9 + [1, get_row(1, 0, 0)])
    drawn = NegativeSampler(PIECES, pool).sample_negatives(
        np.full(2000, 5), np.random.default_rng(0)
    )
    assert set(drawn) == {0, 1}
    assert np.mean(drawn == 0) == pytest.approx(0.9, abs=0.03)


def test_repeated_outfit_is_never_in_both_splits():
    data = split_training_data(
        PIECES, TRAINING_OUTFITS + [outfit[::-1] for outfit in TRAINING_OUTFITS], []
    )
    sides = [set(map(frozenset, side)) for side in (data.outfits, data.held_out)]
    assert all(sides) and all(first.isdisjoint(second) for first, second in combinations(sides, 2))
    assert len(flatten_outfits(data.outfits)) + len(flatten_outfits(data.held_out)) == 2 * len(
        flatten_outfits(TRAINING_OUTFITS)
    )


def test_few_outfits_keep_the_starter_and_count_as_cooccurrences():
    model = fit_outfits(TRAINING_OUTFITS[:3])
    assert model.is_starter and list(model.networks) == [VICS] and not model.metrics
    assert OutfitScorer(model, PIECES, TRAINING_OUTFITS[:3]).score_outfit(
        TRAINING_OUTFITS[0]
    ) > OutfitScorer(model, PIECES, []).score_outfit(TRAINING_OUTFITS[0])


def test_starter_matches_the_shipped_encoder_and_otherwise_uses_only_colour():
    version = Autoencoder().version
    assert deserialise_model(STARTER_PATH.read_bytes()).encoder_version == version
    assert STARTER_PATH.stat().st_size <= 350_000
    negated = PIECES.embeddings.copy()
    negated[:, :FORM_SIZE] *= -1
    for encoder, is_same in ((version, False), ("another", True)):
        vectors = map(
            load_starter_model(encoder).compute_complement_vectors, (PIECES.embeddings, negated)
        )
        assert np.allclose(*vectors) == is_same


def test_features_include_only_common_tags_and_sku_parts():
    rows = [
        PieceInput("top", embedding, sku=f"AW2{number % 2}{number}", tags=f"n: {number}")
        for number, embedding in enumerate(PIECES.embeddings[:9])
    ]
    pieces = PieceArrays.from_rows(rows)
    tags = select_common_tags(pieces)
    assert tags == ["top", "sku: AW", "sku 1: A", "sku 2: W", "sku 3: 2", "sku: AW20", "sku 4: 0"]
    assert (build_features(pieces, tags)[:, -1] > 0).tolist() == [n % 2 == 0 for n in range(9)]
