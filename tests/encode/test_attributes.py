import numpy as np
import pytest

from encode.attributes import UNKNOWN, Evidence, assign_attributes, predict_kinds
from encode.pooling import pool_embeddings
from encode.semantic.vocabulary import load_vocabulary
from encode.title_parser import TitleParser, remove_brand
from tests.support.attributes import group_attributes
from warehouse.taxonomy import GARMENT_KINDS

VOCABULARY = load_vocabulary()
PARSER = TitleParser(VOCABULARY)


@pytest.mark.parametrize(
    ("name", "brand", "expected"),
    [
        (
            "Floral Print Slim Fit V-Neck Full Sleeve Linen Blouse",
            None,
            "top, blouse, floral, long, v, slim, linen",
        ),
        ("Cotton On tee", "Cotton On", "top, t-shirt"),
        ("Faux leather midi skirt", None, "skirt, faux leather, midi"),
        ("Wide-Leg Jeans", None, "trousers, jeans, wide-leg, relaxed"),
        ("Pleated lace dress", None, "dress, pleats, lace"),
        ("Mini wide-leg bag", None, "bag"),
        ("Merino jumper with 3/4 sleeves", None, "top, sweater, wool, three-quarter"),
        ("Long sleeve bodysuit", None, "top, bodysuit, long"),
        ("Suede loafers", None, "shoes, loafers, leather"),
    ],
)
def test_title_is_parsed_into_attributes(name, brand, expected):
    title = remove_brand(name, brand)
    category, kind = PARSER.parse_kind(title)
    values = {value for row in PARSER.parse_attributes(title, category).values() for value in row}
    assert {category, kind, *values} - {None} == set(expected.split(", "))


def test_missing_title_names_nothing():
    assert PARSER.parse_kind(remove_brand(None, None)) is None


def assign_clusters(clusters, patterns, likely_kind=("top", "hoodie")):
    rng, count = np.random.default_rng(0), len(clusters)
    evidence = Evidence(
        category="top",
        title_values=[{"pattern": [pattern]} if pattern else {} for pattern in patterns],
        family_ids=np.arange(count),
        embeddings=rng.normal(size=(9, 128))[clusters] + rng.normal(0, 0.3, (count, 128)),
        kind_probabilities=np.tile(
            [0.9 if kind == likely_kind else 0.003 for kind in GARMENT_KINDS], (count, 1)
        ),
        colours=np.full(count, "#000000"),
        semantic_embeddings=np.zeros((count, 0)),
    )
    table, heads = assign_attributes(evidence, VOCABULARY, None)
    return group_attributes(table, count), heads


def list_patterns(garments):
    return [garment["pattern"][0][:2] if "pattern" in garment else None for garment in garments]


def test_head_labels_similar_garments_but_not_outliers():
    clusters = [0] * 30 + [1] * 30 + [0] * 10 + [2] * 10
    garments, heads = assign_clusters(clusters, ["striped"] * 30 + ["floral"] * 30 + [None] * 20)
    patterns = list_patterns(garments)
    assert heads["pattern"].has_skill and {origin for _, origin in patterns[:60]} == {"title"}
    assert patterns[60:70].count(("striped", "learnt")) >= 7
    assert set(patterns[70:]) == {None}


def test_head_without_skill_predicts_nothing():
    garments, heads = assign_clusters([0] * 90, ["striped", "floral", None] * 30)
    assert not heads["pattern"].has_skill
    assert set(list_patterns(garments)[2::3]) == {None}


def test_confident_kind_is_assigned_with_its_implied_attributes():
    [confident], _ = assign_clusters([0], [None])
    assert confident["kind"][0][:2] == ("hoodie", "photo")
    assert confident["neckline"][0][:2] == ("hood", "kind")
    assert assign_clusters([0], [None], likely_kind=None)[0] == [{}]


def test_pooling_averages_a_group_and_ignores_missing_embeddings():
    embeddings = np.array([[1.0, 0], [0, 0], [0, 1], [0, 0]])
    pooled = pool_embeddings(embeddings, np.array([0, 0, 0, 1]))
    assert np.allclose(pooled, [[0.5**0.5, 0.5**0.5], [0, 0]])


def test_untrained_kind_is_never_predicted():
    kind_probabilities = np.array(
        [[0.9 if label.kind == "backpack" else 0.003 for label in GARMENT_KINDS]]
    )
    assert predict_kinds("bag", kind_probabilities)[0].tolist() == [UNKNOWN]
