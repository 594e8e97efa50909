from collections import Counter
from itertools import combinations

from hypothesis import given
from hypothesis import strategies as st

from rank.momentum.combinations import find_frequent_itemsets


@given(st.lists(st.frozensets(st.integers(0, 6)), max_size=30), st.integers(1, 5))
def test_fp_growth_matches_brute_force_counts(baskets, min_count):
    expected = Counter(
        frozenset(items)
        for basket in baskets
        for size in (1, 2, 3)
        for items in combinations(basket, size)
    )
    itemsets = list(find_frequent_itemsets(Counter(baskets), min_count, 3))
    assert Counter(itemsets) == Counter(
        entry for entry in expected.items() if entry[1] >= min_count
    )
