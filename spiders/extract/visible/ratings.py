"""Extracts a visible star rating and its rating and review counts."""

import re
from dataclasses import replace

from lxml import etree

from spiders.extract import data
from spiders.extract.document import Element, get_text, select
from spiders.extract.listings import votes
from spiders.values import parse_rating
from warehouse.records import Listing

_WIDGET_SELECTOR = (
    "[class*=rating], [class*=Rating], [class*=stars], [class*=review], [aria-label*=star]"
)
_RATING_TEXT_XPATH = etree.XPath(".//*[text()[contains(., '★') or contains(., 'out of 5')]]")
_STARS = re.compile(
    r"(?<![\d.,])\d(?:[.,]\d+)?\s*(?:(?:out of|/|von|sur|de|su)\s*(?:5|10)\b|stars?\b|★)"
    r"|^\W*\d[.,]\d\d?(?![\dkKLM])"
)
_NUMBER = r"(?<![\d.,/])(\d[\d,.]{0,12}\s?[kKLM]?\+?)"
_RATINGS = re.compile(rf"{_NUMBER}\s*(?i:ratings?|votes?|bewertungen)\b|\({_NUMBER}\)")
_REVIEWS = re.compile(rf"{_NUMBER}\s*(?i:(?:customer )?reviews?|avis|opiniones|recensioni)\b")
_MAX_LABEL_LENGTH = 80


def read_visible_rating(container: Element) -> Listing:
    """Parse the first rating widget in a card or in the container of a product's heading."""
    labels = [
        label
        for widget in select(container, _WIDGET_SELECTOR)[:8] + _RATING_TEXT_XPATH(container)[:2]
        for label in (widget.get("aria-label"), widget.get("title"), get_text(widget, " "))
        if label and len(label) <= _MAX_LABEL_LENGTH
    ]
    stars = data.first(map(_STARS.search, labels))
    ratings = data.first(map(_RATINGS.search, labels))
    reviews = data.first(map(_REVIEWS.search, labels))
    return replace(
        votes(ratings[0] if ratings else None),
        rating=parse_rating(stars[0]) if stars else None,
        review_count=data.count(reviews[1]) if reviews else None,
    )
