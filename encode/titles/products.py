"""Read the text of every product: by word lists first, and else with the semantic model."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from itertools import chain
from typing import NamedTuple

import numpy as np

from encode.semantic.model import SemanticModel
from encode.semantic.translation import translate_embedding
from encode.semantic.vocabulary import Vocabulary
from encode.title_parser import ParsedTitle, TitleParser
from encode.titles.classifier import classify_titles
from encode.titles.embedding_cache import embed_texts
from encode.titles.languages import ENGLISH
from encode.titles.parse_cache import TitleInputs, TitleValues, parse_titles
from warehouse.database import Database, load_script
from warehouse.taxonomy import GarmentKind

_LANGUAGE_SAMPLE_SIZE = 2000
_MAX_LEARNT_WORDS = 500
_MIN_WORD_LENGTH = 3


class _Listing(NamedTuple):
    product_id: str
    source: str
    name: str | None
    brand: str | None
    shop_category: str | None
    detected_category_count: int


@dataclass(slots=True)
class ProductTitle:
    """What is known of a product from its title and shop category."""

    listing: _Listing
    parsed: ParsedTitle
    cached_values: TitleValues
    """The attribute values for `parsed.category`, if there is one."""
    embedded_text: str | None = None
    """The key of its embedding. None if its photo and its words make one unnecessary."""
    predicted: GarmentKind | None = None
    """The semantic model's reading, if `parsed` names no product."""

    def select_values(self, parser: TitleParser, category: str) -> TitleValues:
        """Return the values that the title names, if the product is of `category`."""
        if category == self.parsed.category:
            return self.cached_values
        return parser.select_values(self.parsed, category)


_LISTINGS = load_script(__file__, "listings")


def read_titles(
    ledger: Database, parser: TitleParser, vocabulary: Vocabulary, model: SemanticModel | None
) -> tuple[list[ProductTitle], dict[str, np.ndarray]]:
    """Return one title per product, and the embeddings by `embedded_text`."""
    listings_by_source = defaultdict(list)
    columns = ledger.fetch_arrow(_LISTINGS).select(_Listing._fields).to_pydict().values()
    for listing in map(_Listing, *columns, strict=True):
        listings_by_source[listing.source].append(listing)
    inputs = [_list_title_inputs(parser, listings) for listings in listings_by_source.values()]
    results = parse_titles(ledger, parser, vocabulary, chain.from_iterable(inputs))
    shops = [
        [_build_title(listing, *results[key]) for listing, key in zip(listings, keys, strict=True)]
        for listings, keys in zip(listings_by_source.values(), inputs, strict=True)
    ]
    titles = [title for shop in shops for title in shop]
    if model is None:
        return titles, {}
    for title in titles:
        # With a photo, the model is needed only to choose among several garments.
        category_count = title.listing.detected_category_count
        if category_count == 0 or (category_count > 1 and not title.parsed.category):
            title.embedded_text = title.parsed.design_name or title.listing.shop_category
    embeddings = embed_texts(ledger, model, {*filter(None, (t.embedded_text for t in titles))})
    for shop in shops:
        unnamed = [title for title in shop if title.embedded_text and not title.parsed.category]
        if unnamed:
            vectors = np.array([embeddings[title.embedded_text or ""] for title in unnamed], "f4")
            for title, kind in zip(unnamed, classify_titles(model, vectors), strict=True):
                title.predicted = kind
        if len(unnamed) > len(shop) / 2:
            _apply_learnt_words(ledger, model, vocabulary, unnamed)
    return titles, embeddings


def _list_title_inputs(parser: TitleParser, listings: Sequence[_Listing]) -> list[TitleInputs]:
    """Return the inputs of one shop's `listings`, with its language."""
    sample = listings[:: 1 + len(listings) // _LANGUAGE_SAMPLE_SIZE]
    language = parser.translator.detect_language(
        [f"{listing.name or ''} {listing.shop_category or ''}" for listing in sample]
    )
    return [TitleInputs(row.name, row.brand, row.shop_category, language) for row in listings]


def _build_title(listing: _Listing, parsed: ParsedTitle, values: TitleValues) -> ProductTitle:
    if parsed.is_uncertain and listing.detected_category_count:
        parsed = parsed._replace(category=None, kind=None)
    return ProductTitle(listing, parsed, values)


def _apply_learnt_words(
    ledger: Database, model: SemanticModel, vocabulary: Vocabulary, titles: list[ProductTitle]
) -> None:
    """Read attributes in a language without a word list, by translating its most frequent words.

    Products with a detected garment are left out, because a title overrules the photo.
    """
    titles = [title for title in titles if not title.listing.detected_category_count]
    counts = Counter(
        word
        for name in dict.fromkeys(title.parsed.design_name for title in titles)
        for word in name.split()
        if word.isalpha() and len(word) >= _MIN_WORD_LENGTH
    )
    words = [word for word, _ in counts.most_common(_MAX_LEARNT_WORDS)]
    learnt_words = {
        word: meanings[0]
        for word, embedding in embed_texts(ledger, model, words).items()
        if (meanings := translate_embedding(model, embedding))
    }
    parse_title = cache(TitleParser(vocabulary, learnt_words).parse_title)
    for title in titles:
        parsed = parse_title(title.parsed.design_name, title.listing.shop_category, ENGLISH)
        title.parsed = parsed._replace(
            category=None,
            kind=None,
            colour=title.parsed.colour or parsed.colour,
        )
