"""Frequent combinations of attribute values (FP-growth), and their effect on ratings."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import pairwise

import numpy as np
from scipy.special import stdtr

type Itemset = frozenset[int]

_REDUNDANCY_RATIO = 0.9
"""An itemset with at least this fraction of a subset's support is redundant."""
MIN_DESIGNS, _MIN_SUPPORT = 5, 0.02
_MAX_ITEMSET_SIZE, _MAX_COMBINATIONS = 3, 60
_MAX_FDR = 0.05


@dataclass(frozen=True)
class Baskets:
    """The items of each product. The last three arrays have shape (product_count,)."""

    items: np.ndarray
    products: np.ndarray
    """The product index of each of `items`, ascending."""
    families: np.ndarray
    weights: np.ndarray
    stars: np.ndarray
    """NaN for an unrated product."""

    def count_designs(self) -> Counter[Itemset]:
        """Return the number of families with each set of items."""
        bounds = np.searchsorted(self.products, np.arange(len(self.families) + 1)).tolist()
        all_items = self.items.tolist()
        designs = {
            (family, frozenset(all_items[start:stop]))
            for family, (start, stop) in zip(self.families.tolist(), pairwise(bounds), strict=True)
        }
        return Counter(items for _, items in designs)

    def select_products(self, item: int) -> np.ndarray:
        """Return a mask of the products that have `item`."""
        return np.bincount(self.products[self.items == item], minlength=len(self.stars)) > 0


@dataclass(frozen=True)
class Combination:
    """Two or three attribute values that many designs share."""

    items: list[int]
    designs: int
    stars_above_parts: float | None
    """The smallest difference in mean stars from the designs that lack exactly one item."""
    is_better_rated: bool
    """Whether all those differences are significant (an intersection-union test)."""


@dataclass(eq=False)
class _Node:
    path: tuple[int, ...]
    count: int = 0
    children: dict[int, _Node] = field(default_factory=dict)


def find_frequent_itemsets(
    baskets: Mapping[Itemset, int], min_count: int, max_size: int
) -> Iterator[tuple[Itemset, int]]:
    """Yield each itemset of up to `max_size` items with its support, if at least `min_count`."""
    for item, nodes in _build_fp_tree(baskets, min_count).items():
        yield frozenset([item]), sum(node.count for node in nodes)
        if max_size > 1:
            conditional_baskets = {frozenset(node.path[:-1]): node.count for node in nodes}
            for prefix, count in find_frequent_itemsets(
                conditional_baskets, min_count, max_size - 1
            ):
                yield prefix | {item}, count


def _build_fp_tree(baskets: Mapping[Itemset, int], min_count: int) -> dict[int, list[_Node]]:
    """Build a prefix tree with the most frequent items first, and return each item's nodes."""
    counts: Counter[int] = Counter()
    for basket, count in baskets.items():
        counts.update(dict.fromkeys(basket, count))
    root, nodes = _Node(()), defaultdict(list)
    for basket, count in baskets.items():
        node = root
        for _, item in sorted(
            (-counts[item], item) for item in basket if counts[item] >= min_count
        ):
            if item not in node.children:
                node.children[item] = _Node((*node.path, item))
                nodes[item].append(node.children[item])
            node = node.children[item]
            node.count += count
    return nodes


def find_combinations(baskets: Baskets, item_groups: Mapping[int, str]) -> list[Itemset]:
    """Return the most frequent non-redundant itemsets.

    Args:
        item_groups: The group of each item that may be combined. An itemset has one per group.
    """
    designs = baskets.count_designs()
    min_count = max(MIN_DESIGNS, round(_MIN_SUPPORT * designs.total()))
    counts = dict(find_frequent_itemsets(designs, min_count, _MAX_ITEMSET_SIZE))
    informative = [
        items
        for items, count in counts.items()
        if 1 < len(items) == len({item_groups[item] for item in items if item in item_groups})
        and all(count < _REDUNDANCY_RATIO * counts[items - {item}] for item in items)
    ]
    informative.sort(key=lambda items: (-counts[items], sorted(items)))
    return informative[:_MAX_COMBINATIONS]


def measure_combinations(baskets: Baskets, itemsets: Sequence[Itemset]) -> list[Combination]:
    """Count the designs of each of `itemsets`, and compare their ratings with its subsets'."""
    item_masks = {item: baskets.select_products(item) for item in set().union(*itemsets)}
    weights = baskets.weights * ~np.isnan(baskets.stars)
    moments = weights * np.nan_to_num(baskets.stars) ** np.arange(3)[:, None]

    def select_products(items: Itemset) -> np.ndarray:
        return np.all([item_masks[item] for item in items], 0)

    lifts, p_values = np.full((2, len(itemsets)), np.nan)
    for index, items in enumerate(itemsets):
        sums = moments @ select_products(items)
        baselines = [moments @ select_products(items - {item}) - sums for item in items]
        if min(other[0] for other in (sums, *baselines)) >= MIN_DESIGNS:
            tests = np.array([_run_welch_test(sums, baseline) for baseline in baselines])
            lifts[index], p_values[index] = tests[:, 0].min(), tests[:, 1].max()
    ordered = np.sort(p_values[~np.isnan(p_values)])
    is_discovery = ordered * len(ordered) <= _MAX_FDR * np.arange(1, len(ordered) + 1)
    threshold = ordered[is_discovery].max(initial=-1)  # Benjamini-Hochberg.
    return [
        Combination(
            sorted(items),
            len(np.unique(baskets.families[select_products(items)])),
            None if np.isnan(lift) else round(float(lift), 6),
            bool(p_value <= threshold),
        )
        for items, lift, p_value in zip(itemsets, lifts, p_values, strict=True)
    ]


def _run_welch_test(moments: np.ndarray, baseline: np.ndarray) -> tuple[float, float]:
    """Return the difference of means, and its one-sided p-value."""
    counts, sums, squares = np.stack([moments, baseline], 1)
    means = sums / counts
    standard_error = np.sqrt(((squares / counts - means**2).clip(1e-9) / (counts - 1)).sum())
    lift = float(means[0] - means[1])
    return lift, float(stdtr(counts.min() - 1, -lift / standard_error))
