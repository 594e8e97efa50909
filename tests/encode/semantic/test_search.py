from itertools import pairwise

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from encode.semantic.lexical import LexicalIndex, extract_terms
from encode.semantic.search import PRODUCT_TEXT_SCHEMA, SearchIndex

ROWS = [
    ("Women's Striped T-Shirt", [], None, None),
    ("Men's Oxford Shirt", [], None, None),
    ("V Neck Tee", ["black", "t-shirt"], "women", None),
    ("Wide-Leg Jeans", ["blue"], "women", None),
    ("Dress Shirt", ["short sleeve"], None, "top"),
    ("Strickkleid", ["dress"], None, "dress"),
    ("İPEK Şort", ["shorts"], None, "shorts"),
    ("碎花连衣裙", [], None, None),
]
TEXTS = pa.table(list(zip(*ROWS, strict=True)), schema=PRODUCT_TEXT_SCHEMA)
PHRASES = st.lists(
    st.sampled_from(["t", " ", "-", "'s", "Wide", "leg", "für", "é", "\0", "es", "a"]), max_size=6
).map("".join)


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("men", [1]),
        ("Herren shirts", [1]),
        ("tshirt", [2, 0]),
        ("black v-neck", [2]),
        ("stripes", [0]),
        ("wideleg", [3]),
        ("tee", [2, 0]),
        ("dress", [5]),
        ("Kleid", [5]),
        ("robe", [5]),
        ("vestido", [5]),
        ("schwarzes Tshirt", [2]),
        ("shorts", [6]),
        ("ipek sort", [6]),
        ("连衣裙", [7]),
        ("?!", []),
        ("qwxz plorp", []),
    ],
)
def test_words_match_without_a_model(query, expected):
    index = SearchIndex(None, TEXTS, np.zeros((len(TEXTS), 0)))
    assert [hit.row for hit in index.search_products(query)] == expected


@settings(max_examples=40)
@given(st.lists(st.tuples(PHRASES, st.lists(PHRASES, max_size=2)), max_size=4))
def test_index_has_the_terms_and_pairs_of_each_phrase_alone(documents):
    table = pa.Table.from_pylist(
        [{"title": title, "keywords": keywords} for title, keywords in documents],
        PRODUCT_TEXT_SCHEMA,
    )
    index = LexicalIndex(table["title"], table["keywords"])
    phrases = [list(map(extract_terms, [title, *keywords])) for title, keywords in documents]
    expected = [
        {term for terms in document for term in (*terms, *map("".join, pairwise(terms)))}
        for document in phrases
    ]
    for term in {"wideleg"}.union(*expected):
        assert index.compute_coverage([term], [[]]).tolist() == [term in each for each in expected]
    assert index.count_title_terms().tolist() == [len(document[0]) for document in phrases]
