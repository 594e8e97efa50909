"""Extracts a product's name, price, stock, rating and image from its visible content."""

import re
from collections import Counter
from functools import cached_property

from spiders.extract import data
from spiders.extract.document import Document, Element, get_ancestors, get_hints, get_text
from spiders.extract.listings import merged
from spiders.extract.pictures import get_largest_photo, is_icon_sized, is_photo_url
from spiders.extract.visible.page_price import VisiblePrices
from spiders.extract.visible.product_region import ProductRegion
from spiders.extract.visible.ratings import read_visible_rating
from spiders.extract.visible.stock import (
    SOLD_OUT_HINT,
    is_buy_button,
    is_in_stock_text,
    is_sold_out_text,
)
from warehouse.records import Listing

_SERVICE = re.compile(
    r"chat|delivery|shipping|collect\b|pick-?\s?up|in[ -]stores?\b|gift[ -]?wrap|financ|video"
)
_MAX_NOTICE_DISTANCE = 0.5


class VisibleProduct:
    """The visible fields of a product page, each computed on first use."""

    def __init__(self, document: Document, markup_name: str | None) -> None:
        self.region = ProductRegion(document, markup_name)

    @cached_property
    def prices(self) -> VisiblePrices:
        return VisiblePrices(self.region)

    def read_listing(self) -> Listing:
        """Return the visible name, price and currency."""
        amount, currency = (
            self.prices.current_tag.money if self.prices.current_tag else (None, None)
        )
        return Listing(name=get_text(self.region.heading) or None, price=amount, currency=currency)

    def _get_label(self, element: Element) -> str:
        return self.region.texts.get(element) or (
            element.get("value", "") if element.tag == "input" else ""
        )

    @cached_property
    def _sold_out_notices(self) -> list[Element]:
        """Sold-out notices, without frequent ones, which belong to sizes or other products."""
        notices = [
            element
            for element in self.region.nearby_elements
            if is_sold_out_text(self._get_label(element))
            and not _is_variant_notice(element)
            and not _is_service_notice(element, self._get_label(element).lower())
            and not self.region.links_to_other_page(element)
            and not self.region.document.styles.is_hidden(element)
            and not self._is_template_badge(element)
        ]
        label_counts = Counter(map(self._get_label, notices))
        return [notice for notice in notices if label_counts[self._get_label(notice)] <= 2]

    def _is_template_badge(self, notice: Element) -> bool:
        """Return whether a theme writes `notice` on every page and hides it by linked CSS.

        Such a badge has no ancestor whose class sets the sold-out state, and the buy button works.
        """
        hints = [get_hints(ancestor) for ancestor in get_ancestors(notice, 4)]
        return (
            "badge" in " ".join(hints[:2])
            and not any(SOLD_OUT_HINT.search(hint) for hint in hints if "badge" not in hint)
            and any(map(is_buy_button, self._in_stock_indicators))
        )

    @cached_property
    def _in_stock_indicators(self) -> list[Element]:
        return [
            element
            for element in self.region.nearby_elements
            if (is_buy_button(element) or is_in_stock_text(self._get_label(element)))
            and not self.region.links_to_other_page(element)
        ]

    @cached_property
    def stock_indicator(self) -> Element | None:
        """The stock notice or enabled buy button nearest to the heading."""
        indicators = self._sold_out_notices + self._in_stock_indicators
        return min(indicators, key=self.region.compute_distance, default=None)

    @cached_property
    def in_stock(self) -> bool | None:
        if self.stock_indicator is not None:
            return self.stock_indicator not in self._sold_out_notices
        # A long description or a separate column can put the button outside the region.
        return (
            True
            if self.prices.current_tag and any(map(is_buy_button, self.region.positions))
            else None
        )

    @property
    def is_clearly_sold_out(self) -> bool:
        """Whether the evidence overrides markup, which many templates fix at InStock."""
        is_close = any(
            self.region.compute_distance(notice) < _MAX_NOTICE_DISTANCE
            for notice in self._sold_out_notices
        )
        return is_close and not self._in_stock_indicators

    def read_rating(self) -> Listing:
        """Return the rating near the heading, excluding those of other products."""
        heading = self.region.heading
        containers = [] if heading is None else get_ancestors(heading, 3)[1:]
        own_containers = (
            container for container in containers if not _has_other_products(container)
        )
        return merged(Listing(), *map(read_visible_rating, own_containers))

    def read_images(self) -> tuple[str, ...]:
        """Return the photo nearest to the heading, as a tuple of at most one URL."""
        images = [
            image
            for image in self.region.nearby_elements
            if image.tag == "img"
            and not is_icon_sized(image)
            and not self.region.links_to_other_page(image)
            and not re.search("logo|icon|badge", f"{get_hints(image)} {image.get('src')}")
        ]
        images.sort(key=self.region.compute_distance)
        return data.distinct(get_largest_photo(self.region.document, image) for image in images)[:1]


def _is_variant_notice(element: Element) -> bool:
    return any(
        ancestor.tag == "label" or re.search("swatch|size|option", get_hints(ancestor))
        for ancestor in get_ancestors(element, 3)
    )


def _is_service_notice(element: Element, label: str) -> bool:
    """Return whether `label` is about a service, as in "Click and collect: not available"."""
    hints = " ".join(map(get_hints, get_ancestors(element, 2)))
    mentions_stock = "stock" in label or "sold" in label
    return bool(_SERVICE.search(label if mentions_stock else f"{label} {hints}"))


def _has_other_products(container: Element) -> bool:
    """Return whether `container` has a linked image, which may be another product's card."""
    links = container.xpath(".//a[.//img][not(ancestor::header)]/@href")
    return any(not (link.startswith("#") or link == "/" or is_photo_url(link)) for link in links)
