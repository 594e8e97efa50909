"""How a tracker's words are split into conditions."""

import pytest

from encode.semantic.vocabulary import load_vocabulary
from rank.trackers.conditions import ConditionParser

PARSER = ConditionParser(load_vocabulary())


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Barrel-leg JEANS", {"category": "trousers", "kind": "jeans", "silhouette": "barrel"}),
        ("skinny jeans", {"category": "trousers", "kind": "jeans", "silhouette": "skinny"}),
        ("men's hoodie", {"category": "top", "kind": "hoodie", "department": "men"}),
        ("dress with a collar", {"category": "dress", "neckline": "collar"}),
        ("polka dots", {"pattern": "dotted"}),
        ("navy blue", {"colour": "navy"}),
        ("butter yellow", {"shade": "butter"}),
        ("leopard print", {"pattern": "animal", "print": "leopard"}),
        ("brown western skirt", {"category": "skirt", "colour": "brown", "words": "western"}),
        ("black and white", {"colour": "black", "words": "white"}),
        ("sweater dress", {"category": "dress", "words": "sweater"}),
        ("quiet luxury", {"words": "quiet luxury"}),
        ("schwarzes Leinenkleid", {"category": "dress", "fabric": "linen", "colour": "black"}),
        ("robe chemise", {"category": "dress", "silhouette": "shirt dress"}),
        ("silk scarf", {"category": "scarf", "fabric": "silk"}),
        ("blaue Jeans", {"category": "trousers", "kind": "jeans", "colour": "blue"}),
        ("vest", {"words": "vest"}),
        ("dress without sleeves", {"category": "dress", "sleeve": "sleeveless"}),
        ("cashmere", {"fabric": "wool", "words": "cashmere"}),
        ("Wildlederrock", {"category": "skirt", "fabric": "leather", "words": "suede"}),
        ("Mary Janes", {"category": "shoes", "kind": "ballet flats", "words": "mary janes"}),
        ("skorts", {"category": "skirt", "words": "skorts"}),
        ("kimono", {"category": "outerwear", "kind": "jacket", "words": "kimono"}),
        ("fur coat", {"category": "outerwear", "kind": "coat", "words": "fur"}),
        ("Mantel für Damen", {"category": "outerwear", "kind": "coat", "department": "women"}),
        ("dirndl", {"category": "dress", "words": "dirndl"}),
        ("earrings", {"category": "jewellery", "words": "earrings"}),
        ("perfume", {"words": "perfume"}),
        ("", {}),
    ],
)
def test_words_become_conditions(text, expected):
    conditions = PARSER.parse_words(text).conditions
    assert {condition.attribute: condition.value for condition in conditions} == expected


@pytest.mark.parametrize(
    ("text", "alternatives", "exclusions"),
    [
        ("black, red or navy dress", ["dress black", "dress red", "dress navy"], []),
        ("dresses and skirts", ["dress", "skirt"], []),
        ("black and white dress", ["dress black white"], []),
        ("linen or silk", ["linen", "silk"], []),
        ("skirts, but not mini or pleated", ["skirt"], ["mini", "pleats"]),
        ("dress without a collar", ["dress"], ["collar"]),
        ("dress without sleeves", ["dress sleeveless"], []),
        ("", [""], []),
    ],
)
def test_query_has_alternatives_and_exclusions(text, alternatives, exclusions):
    values = [
        [" ".join(condition.value for condition in words.conditions) for words in group]
        for group in PARSER.parse_query(text)
    ]
    assert values == [alternatives, exclusions]
