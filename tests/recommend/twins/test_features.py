import numpy as np
import pyarrow as pa
import pytest

from recommend.twins.features import ATTRIBUTE_SCHEMA, Entities, FeatureEncoder
from recommend.twins.similarity import select_diverse_rows


def build_entities(ids, *attributes, embeddings=None):
    rows = [dict(zip(ATTRIBUTE_SCHEMA.names, attribute, strict=True)) for attribute in attributes]
    return Entities(pa.array(list(ids)), pa.Table.from_pylist(rows, ATTRIBUTE_SCHEMA), embeddings)


def test_missing_value_is_imputed_with_the_mean():
    colours = zip("abcde", ["red", "red", "blue", "blue", "green"], strict=True)
    embeddings = np.vstack([np.eye(5), np.zeros(5)])
    items = build_entities(
        "abcdef", *((o, "colour", c, 1) for o, c in colours), embeddings=embeddings
    )
    *_, green, unknown = FeatureEncoder.fit(items).transform(items)
    assert unknown[0] == 1 and not unknown[1:].any()
    assert (green[1:3] < 0).all()


@pytest.mark.parametrize("unit", [1e-3, 1e3, 1e90])
def test_numeric_feature_is_scale_invariant(unit):
    users = build_entities("abc", *((o, "age", "age", unit * k) for k, o in enumerate("abc", 2)))
    assert FeatureEncoder.fit(users).transform(users)[:, 1] == pytest.approx(
        [-1.2247, 0, 1.2247], abs=1e-3
    )


def test_diverse_selection_covers_each_uncovered_cluster():
    clusters = np.repeat(np.arange(4), [50, 20, 5, 5])
    embeddings = np.eye(4)[clusters]
    selected = select_diverse_rows(embeddings, np.arange(len(clusters)), 3, covered=embeddings[:1])
    assert sorted(clusters[selected]) == [1, 2, 3]
