"""The default model on drawn garments."""

import numpy as np
import pyarrow as pa
import pytest

from encode.attributes import Evidence, assign_attributes
from encode.semantic.attributes import AttributeClassifier
from encode.semantic.categories import CategoryChecker
from encode.semantic.prompts import PromptGroups
from encode.semantic.search import PRODUCT_TEXT_SCHEMA, SearchIndex
from encode.semantic.vocabulary import load_vocabulary
from encode.shapes import EMBEDDING_SIZE
from tests.support.attributes import group_attributes
from trendloom.demo.drawing.photos import Design, draw_packshot
from warehouse.records import Detection
from warehouse.taxonomy import GARMENT_KINDS

DESIGNS = [
    Design("wide trousers", "denim", (146, 174, 200)),
    Design("skinny trousers", "denim", (36, 36, 39)),
    Design("wrap dress", "dots", (196, 50, 46)),
]


@pytest.fixture(scope="module")
def items(semantic_model):
    checker = CategoryChecker(semantic_model)
    return [checker.check_photo(draw_packshot(design).pixels, [])[0] for design in DESIGNS]


def test_packshots_are_classified_without_a_detection(items):
    assert [item.category for item in items] == ["trousers", "trousers", "dress"]


def test_wrong_category_is_corrected_and_blank_photo_is_rejected(semantic_model, items):
    checker = CategoryChecker(semantic_model)
    candidates = [Detection("skirt", 0.6, items[0].box)]
    [item] = checker.check_photo(draw_packshot(DESIGNS[0]).pixels, candidates)
    assert (item.candidate_index, item.category) == (0, "trousers")
    assert checker.check_photo(np.full((90, 60, 3), 255, np.uint8), candidates) == []


def test_drawn_attributes_are_predicted(semantic_model, items):
    vocabulary = load_vocabulary()
    classifier = AttributeClassifier(semantic_model, vocabulary)
    expected_values = [{"wide-leg", "light-wash", "jeans"}, {"skinny"}, {"dotted", "red"}]
    for item, expected in zip(items, expected_values, strict=True):
        predicted = set()
        for name in vocabulary:
            values, [confidences] = classifier.predict_values(
                name, item.embedding[None], item.category
            )
            predicted.update(values[index] for index in np.flatnonzero(confidences))
        assert expected <= predicted


def test_implied_value_is_replaced_only_by_a_more_confident_one(semantic_model, items, tmp_path):
    # Three kinds with equal prompts share the probability, so the predicted kind is unsure.
    rule = 'categories = ["dress"]\nprompts = ["a dress"]\nimplies = { pattern = "striped" }\n'
    extension_path = tmp_path / "vocabulary.toml"
    extension_path.write_text(
        "[kind]\nmin_confidence = 0.3\n"
        + "".join(f"[kind.values.{name}]\n{rule}bias = 20\n" for name in "abc")
    )
    vocabulary = load_vocabulary(extension_path)
    evidence = Evidence(
        category="dress",
        title_values=[{}, {"kind": ["a"]}],
        family_ids=np.arange(2),
        embeddings=np.zeros((2, EMBEDDING_SIZE)),
        kind_probabilities=np.zeros((2, len(GARMENT_KINDS))),
        colours=np.array(["#c4322e"] * 2),
        semantic_embeddings=np.array([items[2].embedding] * 2),
    )
    classifier = AttributeClassifier(semantic_model, vocabulary)
    untitled, titled = group_attributes(assign_attributes(evidence, vocabulary, classifier)[0], 2)
    assert untitled["kind"][0].value in "abc"
    assert untitled["pattern"][0][:2] == ("dotted", "photo")
    assert titled["pattern"][0][:2] == ("striped", "kind")


def test_higher_temperature_pools_prompts_towards_their_mean(semantic_model, items):
    sentences, embeddings = ["a photo of jeans.", "a photo of a dress."], items[0].embedding[None]
    [logits] = PromptGroups(semantic_model, [[sentence] for sentence in sentences]).compute_logits(
        embeddings
    )
    for temperature, expected in {
        1: np.logaddexp(*logits),
        1000: logits.mean() + np.log(2),
    }.items():
        groups = PromptGroups(semantic_model, [sentences], temperature)
        assert groups.compute_logits(embeddings).item() == pytest.approx(expected, abs=0.1)


def test_search_finds_photos_by_foreign_text_or_photo(semantic_model, items):
    embeddings = np.array([item.embedding for item in items])
    texts = pa.Table.from_pylist([{}] * 3, PRODUCT_TEXT_SCHEMA)
    index = SearchIndex(semantic_model, texts, embeddings)
    assert [hit.row for hit in index.search_products("rotes Kleid mit Punkten")] == [2]
    assert index.search_products(photo_embedding=embeddings[1])[0].row == 1
