"""The in-memory index of every product's evidence, delisted products included."""

from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
lazy from scipy.sparse import csr_matrix
lazy from sklearn.feature_extraction.text import HashingVectorizer, TfidfTransformer

from encode.model_selection import load_published_model
from encode.semantic.attributes import AttributeClassifier
from encode.semantic.lexical import ALTERNATIVE_WEIGHT, LexicalIndex, extract_terms, normalize_word
from encode.semantic.vocabulary import Vocabulary, load_vocabulary
from encode.shapes import EMBEDDING_SIZE
from encode.titles.languages import ENGLISH, load_languages
from rank.catalog.embeddings import get_product_embeddings
from rank.styles.embedding_index import EmbeddingIndex
from rank.trackers.conditions import ConditionParser
from warehouse.arrays import to_matrix
from warehouse.database import load_script
from warehouse.publication import Publication
from warehouse.taxonomy import CATEGORIES
from warehouse.workspace import Workspace

_PRODUCTS = load_script(__file__, "products")
_STYLE_EMBEDDINGS = load_script(__file__, "style_embeddings")
_ATTRIBUTES = load_script(__file__, "attributes")


class TrackerIndex:
    """Every array has one row per product, ordered by `product_id`."""

    def __init__(self, publication: Publication, vocabulary: Vocabulary) -> None:
        database = publication.database
        self.vocabulary = vocabulary
        self.parser = ConditionParser(vocabulary)
        self.model = load_published_model(publication)
        self.semantic = get_product_embeddings(publication)
        items = database.fetch_arrow(_PRODUCTS).combine_chunks()
        garments = database.fetch_arrow(_STYLE_EMBEDDINGS)
        styles = np.zeros((len(items), EMBEDDING_SIZE), np.float32)
        rows = self.semantic.find_rows(garments["product_id"])
        styles[rows] = to_matrix(garments["embedding"], EMBEDDING_SIZE)
        self.products = EmbeddingIndex(items, styles)
        """With the style embeddings, which exist without the semantic model too."""
        self._attributes = database.fetch_arrow(_ATTRIBUTES)
        self._probabilities: dict[str, dict[str, np.ndarray]] = {}

    def __len__(self) -> int:
        return len(self.products.items)

    def match_attribute(
        self, attribute: str, *values: str, is_from_title: bool = False
    ) -> np.ndarray:
        """Return a mask of the products that have one of `values`, or without any, some value."""
        predicate = pc.field("attribute") == attribute
        if values:
            predicate &= pc.field("value").isin(values)
        if is_from_title:
            predicate &= pc.field("origin") == "title"
        mask = np.zeros(len(self), bool)
        mask[self.semantic.find_rows(self._attributes.filter(predicate)["product_id"])] = True
        return mask

    def match_words(self, text: str) -> np.ndarray:
        """Return a mask of the products whose title, brand and SKU have every word of `text`."""
        terms = extract_terms(text)
        alternatives = [self._find_alternatives(term) for term in terms]
        return self._lexical.compute_coverage(terms, alternatives) >= ALTERNATIVE_WEIGHT

    def get_photo_probabilities(self, attribute: str) -> dict[str, np.ndarray]:
        """Return the zero-shot probability of each value that has prompts, by value."""
        if attribute not in self._probabilities:
            self._probabilities[attribute] = self._classify_photos(attribute)
        return self._probabilities[attribute]

    @cached_property
    def _lexical(self) -> LexicalIndex:
        """The terms of each product's title, brand and SKU."""
        items = self.products.items
        keywords = list(zip(items["brand"].to_pylist(), items["sku"].to_pylist(), strict=True))
        return LexicalIndex(items["title"], pa.chunked_array([keywords], pa.list_(pa.string())))

    @cached_property
    def title_terms(self) -> csr_matrix:
        """Unit-norm TF-IDF rows. Hashing, unlike a fitted vocabulary, accepts empty titles."""
        vectorizer = HashingVectorizer(analyzer=extract_terms, alternate_sign=False, norm=None)
        counts = vectorizer.transform(self.products.items["title"].to_pylist())
        return TfidfTransformer().fit_transform(counts)

    def _find_alternatives(self, term: str) -> set[str]:
        """Return the translations of `term`, and the compounds that it or they are part of."""
        lexical = self._lexical
        alternatives = set() if term in lexical else set(lexical.find_compounds(term))
        for code, language in load_languages().items():
            for phrase, english in language.meanings.items():
                if code != ENGLISH and normalize_word(english) == term:
                    alternatives.add(translation := normalize_word(phrase))
                    if language.has_compounds:
                        alternatives.update(lexical.find_compounds(translation))
        return alternatives

    def _classify_photos(self, attribute: str) -> dict[str, np.ndarray]:
        probabilities: dict[str, np.ndarray] = {}
        if not self.model:
            return probabilities
        classifier = AttributeClassifier(self.model, self.vocabulary)
        for category in CATEGORIES:
            mask = self.products.match_column("category", category) & self.semantic.has_photo
            colours = self.products.items["hex"].filter(pa.array(mask)).to_pylist()
            values, matrix = classifier.compute_probabilities(
                attribute, self.semantic.photos[mask], category, colours
            )
            for value, column in zip(values, matrix.T, strict=True):
                probabilities.setdefault(value, np.zeros(len(self), np.float32))[mask] = column
        return probabilities


def get_tracker_index(workspace: Workspace, publication: Publication) -> TrackerIndex:
    """Return the cached index of a publication."""
    return publication.get_cached(_load_index, workspace=workspace)


def _load_index(publication: Publication, workspace: Workspace) -> TrackerIndex:
    return TrackerIndex(publication, load_vocabulary(workspace.vocabulary_path))
