import csv
from collections import defaultdict
from datetime import date
from itertools import permutations

import numpy as np
import pytest

from sonify.mapping import compute_statistic, map_styles
from sonify.notes import PIANO_PITCHES, Chord, build_default_tune, group_chords
from trendloom.demo.market import build_market
from trendloom.demo.shipments import SIGNATURE, write_shipments

TUNE = group_chords(build_default_tune())


def build_chords(sets):
    return [
        Chord(index, frozenset(style_set), frozenset(style_set))
        for index, style_set in enumerate(sets)
    ]


def generate_sets(symbols, count, seed, size=3):
    random = np.random.default_rng(seed)
    return [set(random.choice(symbols, size).tolist()) for _ in range(count)] + [
        {symbol} for symbol in symbols
    ]


def test_statistics_match_counts_by_hand():
    sequences, symbols = [[{0, 1}, {1}, {2}], [{0}, {2, 9}]], np.arange(3)
    assert compute_statistic("histogram", sequences, symbols) * 6 == pytest.approx([2, 2, 2])
    together = compute_statistic("association", sequences, symbols) * 14**0.5
    assert together == pytest.approx(np.array([[2, 1, 0], [1, 2, 0], [0, 0, 2]]))
    # Nothing follows 2: one client's last shipment does not lead to the next one's first.
    assert compute_statistic("transition", sequences, symbols).tolist() == [
        [0, 0.5, 0.5],
        [0, 0.5, 0.5],
        [0, 0, 0],
    ]


@pytest.mark.parametrize("seed", range(4))
def test_small_mappings_have_the_minimum_distance(seed):
    music = build_chords(generate_sets(range(60, 66), 20, seed))
    for mapping in map_styles([generate_sets(range(6), 20, seed + 9)], np.eye(6), music):
        orders = (np.ix_(*[p] * mapping.reference.ndim) for p in permutations(range(6)))
        least = min(mapping.compute_distance(mapping.initial[order]) for order in orders)
        assert mapping.compute_distance(mapping.permuted) == pytest.approx(least)
        assert mapping.is_optimal


def test_permuted_copy_of_the_reference_is_recovered():
    sets = generate_sets(range(24), 150, 0)
    permutation = np.random.default_rng(1).permutation(24) + 50
    music = build_chords([permutation[list(style_set)].tolist() for style_set in sets])
    _, *by_matrix = map_styles([sets], np.eye(24), music)
    for mapping in by_matrix:
        assert mapping.pitches.tolist() == permutation.tolist()
        assert mapping.is_optimal  # A distance of 0 proves it.


@pytest.mark.slow
@pytest.mark.parametrize("styles", [1, 2, 12, 40, 200])
def test_any_style_count_stays_in_key_and_costs_match_the_mapping(styles):
    sets = generate_sets(range(styles), 100, styles)
    embeddings = np.random.default_rng(0).normal(size=(styles, 4))
    pitch_classes = {pitch % 12 for chord in TUNE for pitch in chord.onsets}
    keys = [key for key in PIANO_PITCHES if key % 12 in pitch_classes]
    for mapping in map_styles([sets], embeddings, TUNE):
        assert set(mapping.pitches) <= set(keys)
        assert len(set(mapping.pitches)) == mapping.holds_key.sum() == min(styles, len(keys))
        pitch_sets = [[{mapping.pitches[style] for style in style_set} for style_set in sets]]
        statistic = compute_statistic(mapping.method, pitch_sets, mapping.matched_pitches)
        assert statistic == pytest.approx(mapping.permuted)
        assert (
            mapping.compute_distance(statistic)
            <= mapping.compute_distance(mapping.by_frequency) + 1e-12
        )
        assert mapping.is_optimal == (styles <= 8 or mapping.method == "histogram")


@pytest.mark.slow
def test_all_88_pitches_are_used_and_a_further_style_shares_the_most_similar():
    embeddings = np.eye(88)[[*range(88), 17]]
    sets = [*generate_sets(range(88), 50, 0), set(range(88)), {88}]
    for mapping in map_styles(
        [sets], embeddings, build_chords(generate_sets(PIANO_PITCHES, 50, 1))
    ):
        assert set(mapping.pitches) == set(PIANO_PITCHES)
        assert mapping.pitches[88] == mapping.pitches[17]


def test_demo_signature_pair_gets_the_most_frequent_pitches(tmp_path):
    market = build_market(date(2026, 3, 1))
    style_of = {product.sku: market.styles.index(product.style) for product in market.products}
    clients = defaultdict(lambda: defaultdict(set))
    for row in csv.DictReader(write_shipments(market, tmp_path).read_text().splitlines()):
        clients[row["client"]][row["date"]].add(style_of[row["item"]])
    sequences = [list(days.values()) for days in clients.values()]
    histogram, association, _ = map_styles(sequences, np.eye(len(market.styles)), TUNE)
    pair = [index for index, style in enumerate(market.styles) if style.name in SIGNATURE]
    most_frequent = histogram.matched_pitches[histogram.reference.argsort()[-2:]]
    assert set(histogram.pitches[pair]) == set(most_frequent)
    low, high = sorted(association.pitches[pair])
    assert (high - low) % 12 in (0, 5, 7)  # An octave, a fourth or a fifth.
