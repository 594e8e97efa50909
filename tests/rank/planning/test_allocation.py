from collections import Counter
from itertools import product

from hypothesis import given
from hypothesis import strategies as st

from rank.planning.allocation import Candidate, allocate_options

candidate_lists = st.lists(
    st.fixed_dictionaries(
        {
            "category": st.sampled_from(["top", "dress", "skirt"]),
            "colour": st.sampled_from(["black", "red"]),
            "role": st.sampled_from(["core", "trend", "test"]),
            "weight": st.floats(0.001, 1),
            "is_required": st.booleans(),
        }
    ),
    min_size=2,
    max_size=12,
).map(lambda rows: [Candidate(subject=index + 1, **row) for index, row in enumerate(rows)])
mixes = st.sampled_from([{}, {"top": 0.5}, {"top": 0.7, "dress": 0.3}, {"skirt": 0}])


def build_candidates(*rows):
    return [
        Candidate(subject=index + 1, category=category, role=role, weight=weight)
        for index, (category, role, weight) in enumerate(rows)
    ]


def test_core_options_are_proportional_to_weights():
    candidates = build_candidates(("top", "core", 6), ("dress", "core", 3), ("top", "core", 1))
    assert allocate_options(10, candidates) == [6, 3, 1]


def test_the_only_core_style_of_a_category_does_not_inherit_its_options():
    blouse, knit, riser, dress = allocate_options(
        40,
        build_candidates(
            ("top", "core", 7), ("top", "test", 50), ("top", "trend", 30), ("dress", "core", 39)
        ),
    )
    assert (blouse, knit, riser, dress) == (4, 2, 15, 19)


@given(candidate_lists, st.integers(1, 40), mixes)
def test_all_options_are_allocated_and_required_subjects_have_priority(candidates, total, mix):
    counts = allocate_options(total, candidates, mix=mix)
    assert sum(counts) == total
    required = [count for count, line in zip(counts, candidates, strict=True) if line.is_required]
    assert all(required[:total])


@given(candidate_lists, st.integers(1, 40), mixes, st.integers(0, 50))
def test_an_edited_line_is_fixed_and_the_others_rebalance(candidates, total, mix, count):
    counts = allocate_options(total, candidates, mix=mix, edited_counts={0: count})
    assert counts[0] == count and sum(counts) == max(total, count)


@given(candidate_lists, st.integers(1, 40), st.integers(0, 40))
def test_an_edit_moves_only_the_options_that_it_must(candidates, total, count):
    before = allocate_options(total, candidates)
    after = allocate_options(total, candidates, edited_counts={0: min(count, total)})
    changes = [abs(new - old) for old, new in zip(before, after, strict=True)]
    assert sum(changes[1:]) == changes[0]
    if before[0]:
        assert allocate_options(total, candidates, edited_counts={0: None}) == before


def test_mix_is_met_by_kind_and_category_and_the_rest_follows_demand():
    garments = [("outerwear", "coat"), ("outerwear", "jacket"), ("top", None), ("dress", None)]
    candidates = [
        Candidate(subject=garment, category=garment[0], kind=garment[1], weight=weight)
        for garment, weight in zip(garments, (1, 1, 30, 10), strict=True)
    ]
    mix = {"coat": 0.3, "outerwear": 0.1}
    assert allocate_options(40, candidates, mix=mix) == [12, 4, 18, 6]
    assert allocate_options(40, candidates, mix=mix, edited_counts={2: 20}) == [12, 4, 20, 4]


def test_a_small_kind_has_an_option_in_its_peak_season():
    top = Candidate(subject=1, category="top", weight=100)
    for is_peak, expected in ((False, [20, 0]), (True, [19, 1])):
        coat = Candidate(subject=2, category="outerwear", weight=1, is_in_peak_season=is_peak)
        assert allocate_options(20, [top, coat]) == expected


def test_trend_quota_scales_with_trend_factor():
    candidates = build_candidates(
        *[("top", "core", 10)] * 4, *[("top", "trend", 0.1)] * 3, *[("top", "test", 0.1)] * 3
    )
    for trend_factor, expected in ((1, [24, 12, 4]), (0.5, [30, 6, 4])):
        counts = allocate_options(40, candidates, trend_factor=trend_factor)
        assert [sum(counts[:4]), sum(counts[4:7]), sum(counts[7:])] == expected


def test_small_range_matches_market_colour_shares():
    colour_weights = [("black", 0.1)] * 4 + [("white", 0.02)] * 20 + [("red", 0.01)] * 20
    categories = ["top", "dress", "skirt", "shoes", "bag"]
    candidates = [
        Candidate(subject=index + 1, category=category, weight=weight, colour=colour)
        for index, (category, (colour, weight)) in enumerate(product(categories, colour_weights))
    ]
    colours = Counter()
    for candidate, count in zip(candidates, allocate_options(10, candidates), strict=True):
        colours[candidate.colour] += count
    assert colours == {"black": 4, "white": 4, "red": 2}
