"""Scores the amounts near a product's heading, and selects its current price."""

import re
from collections.abc import Iterator
from functools import cache, cached_property, partial

from spiders.extract.document import Element, get_ancestors, get_hints
from spiders.extract.visible.price_tags import PriceTag, find_price_tags, get_direct_text
from spiders.extract.visible.product_region import ProductRegion
from spiders.extract.visible.qualifiers import (
    PRICE_HINT,
    get_qualifier,
    has_own_heading,
    has_sale_hint,
)

_CURRENT_HINT = re.compile(r"sale|special|final|current|now\b|our|actual|new|offer|selling|main")
_ASIDE_HINT = re.compile(
    r"shipping|delivery|saving|yousave|you-save|instal+ment|afterpay|klarna|financ|monthly"
    r"|per-?unit|unit-?price|price-?per|coupon|loyalty|reward|warranty|bundle|tier"
    r"|price-tax|ex(?:cl?)?[-_]?(?:vat|tax)|excluding"
)
_RANGE_BOUND = re.compile(
    r"\s*(?:\b(?:from|to|ab|dès|desde)\b|[-\N{EN DASH}](?!\s?\d+\s?%))", re.IGNORECASE
)
_FONT_SIZE = re.compile(r"font(?:-size)?:[a-z\s]*(\d{1,3})p[xt]")
_MIN_LARGE_FONT_SIZE = 18
_MAX_TAG_COUNT = 60
_MIN_SCORE = -2.5
_CLEAR_SCORE = -0.5
_CERTAIN_SCORE = 0.5
_MIN_PRICE_RATIO, _MAX_PRICE_RATIO = 0.3, 1.3
"""The range in which a markdown or tax explains a difference from the markup."""
_SCORE_TOLERANCE = 0.6
_MAX_ADJACENT_DISTANCE = 4
"""Maximum number of text nodes between two prices that are displayed together."""
_MAX_COMPETITOR_DISTANCE = 10


def is_labelled(tag: PriceTag) -> bool:
    """Return whether a class name or the preceding text marks `tag` as a price."""
    return bool(PRICE_HINT.search(f"{_get_ancestor_hints(tag.element)} {tag.before[-12:].lower()}"))


class VisiblePrices:
    """The amounts in a product region, scored by class names, position and qualifiers."""

    def __init__(self, region: ProductRegion) -> None:
        self._region = region
        tags = find_price_tags(region.document, region.texts)
        self._tags = [tag for tag in tags if not tag.is_adjustment][:_MAX_TAG_COUNT]
        self._get_qualifier = cache(partial(get_qualifier, region.document))
        # A cached bound method would be a reference cycle, which keeps the whole tree allocated.
        self._scores: dict[PriceTag, float] = {}

    @cached_property
    def current_tag(self) -> PriceTag | None:
        """The price to pay. Of two similar adjacent prices, CSS crosses out the higher."""
        best = self._find_best_tag()
        if best is None or (score := self._get_score(best)) < _MIN_SCORE:
            return None
        word_count = self._get_qualifier(best).word_count
        reduced = (
            tag
            for tag in self._iter_nearby_tags(best)
            if not tag.is_former
            and tag.money.currency == best.money.currency
            and best.money.amount / 4 < tag.money.amount <= best.money.amount - 1
            and self._get_score(tag) > score - _SCORE_TOLERANCE
            and (has_sale_hint(tag) or self._get_qualifier(tag).word_count <= word_count)
        )
        return next(reduced, best)

    @property
    def has_clear_price(self) -> bool:
        """Whether one price is near the heading, unlike a list's "From £10" or a price filter."""
        tag = self.current_tag
        if tag is None or _RANGE_BOUND.search(tag.before) or _RANGE_BOUND.match(tag.after):
            return False
        return self._get_score(tag) > _CLEAR_SCORE

    def get_list_price(self, price: float | None) -> float | None:
        """Return the crossed-out price beside `price`, preferring one that is not a 30-day low."""
        candidates = [
            other
            for tag in self._tags
            if tag.money.amount == price
            for other in self._iter_nearby_tags(tag)
            if other.is_former and other.money.amount > tag.money.amount
        ]
        candidates.sort(key=lambda tag: self._get_qualifier(tag).is_excluded)
        return candidates[0].money.amount if candidates else None

    def correct_price(self, markup_prices: list[float], currency: str | None) -> float:
        """Return the first of `markup_prices`, unless the page contradicts it.

        The visible price wins if other markup agrees with it, if the page shows the markup's price
        only crossed out or as an excluded amount, or if it shows a clearly different price instead.
        """
        price = markup_prices[0]
        if all(tag.money.amount == price for tag in self._tags) or self.current_tag is None:
            return price
        amount = self.current_tag.money.amount
        tags = [tag for tag in self._tags if tag.money.amount == price]
        if tags:
            is_contradicted = price == self.get_list_price(amount) or (
                self.has_clear_price and all(map(self._is_excluded, tags))
            )
        else:  # The markup is stale, or excludes tax.
            is_contradicted = (
                self.current_tag.money.currency == currency
                and self._get_score(self.current_tag) > _CERTAIN_SCORE
                and self._get_qualifier(self.current_tag).word_count == 0
                and abs(amount - price) >= 1
                and _MIN_PRICE_RATIO <= amount / price <= _MAX_PRICE_RATIO
            )
        return amount if is_contradicted or amount in markup_prices else price

    def _find_best_tag(self) -> PriceTag | None:
        """Return the tag with the highest score, evaluating qualifiers only while they matter."""
        best = None
        base_scores = {tag: self._compute_base_score(tag) for tag in self._tags}
        for tag in sorted(self._tags, key=lambda candidate: -base_scores[candidate]):
            if best is not None and base_scores[tag] <= self._get_score(best):
                break
            if best is None or self._get_score(tag) > self._get_score(best):
                best = tag
        return best

    def _get_score(self, tag: PriceTag) -> float:
        if tag not in self._scores:
            self._scores[tag] = self._compute_score(tag)
        return self._scores[tag]

    def _compute_base_score(self, tag: PriceTag) -> float:
        """Score a tag by its class names and position. This is an upper bound of its score."""
        hints = _get_ancestor_hints(tag.element)
        return (
            1.5 * is_labelled(tag)
            + 0.5 * bool(_CURRENT_HINT.search(hints))
            - 2.0 * bool(_ASIDE_HINT.search(hints))
            + 0.7 * _has_large_font(tag.element)
            - 0.5 * tag.is_former
            - 3.0 * self._region.links_to_other_page(tag.element)
            - 0.5 * (tag.money.currency is None)
            - 4.0 * self._region.compute_distance(tag.element)
        )

    def _compute_score(self, tag: PriceTag) -> float:
        word_count = self._get_qualifier(tag).word_count
        has_plainer_neighbour = word_count > 0 and any(
            not other.is_former
            and self._get_qualifier(other).word_count <= (1 if word_count > 2 else 0)
            and not self._get_qualifier(other).is_excluded
            for other in self._iter_nearby_tags(tag, _MAX_COMPETITOR_DISTANCE)
        )
        return (
            self._compute_base_score(tag)
            - 1.5 * self._is_replaced(tag)
            - 3.0 * self._is_excluded(tag)
            - 1.0 * has_own_heading(tag, self._region.heading, self._region.known_name)
            - (0.4 if has_plainer_neighbour else 0.05) * min(word_count, 5)
            - 0.5 * min(len(get_direct_text(tag.element)) // 15, 4)
        )

    def _is_excluded(self, tag: PriceTag) -> bool:
        """Return whether `tag` is a conditional or unrelated amount near one that is not."""
        qualifier = self._get_qualifier(tag)
        return qualifier.is_excluded and any(
            not self._get_qualifier(other).is_excluded
            and (
                (qualifier.is_unrelated and not other.is_former)
                or (qualifier.is_restricted and other.money.amount > tag.money.amount)
            )
            for other in self._iter_nearby_tags(tag, _MAX_COMPETITOR_DISTANCE)
        )

    def _is_replaced(self, tag: PriceTag) -> bool:
        """Return whether a former price has a current one beside it. Some templates omit it."""
        return tag.is_former and any(
            not other.is_former
            and not _ASIDE_HINT.search(_get_ancestor_hints(other.element))
            and not self._get_qualifier(other).is_restricted
            for other in self._iter_nearby_tags(tag)
        )

    def _iter_nearby_tags(
        self, tag: PriceTag, max_distance: int = _MAX_ADJACENT_DISTANCE
    ) -> Iterator[PriceTag]:
        positions = self._region.positions
        for other in self._tags:
            if abs(positions.get(other.element, 0) - positions.get(tag.element, 0)) <= max_distance:
                yield other


def _has_large_font(element: Element) -> bool:
    """Return whether an inline style on `element`, its parent or a child sets a large font."""
    sizes = (
        _FONT_SIZE.search(node.get("style", "")) for node in (*get_ancestors(element, 2), *element)
    )
    return any(size and int(size[1]) >= _MIN_LARGE_FONT_SIZE for size in sizes)


def _get_ancestor_hints(element: Element) -> str:
    return " ".join(map(get_hints, get_ancestors(element, 3)))
