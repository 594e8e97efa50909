import numpy as np
from scipy.stats import ortho_group

from encode.inference import load_inference_pipeline
from encode.shapes import COLOUR_SIZE, COLOUR_WEIGHT, FORM_SIZE, STYLE_COLOUR_WEIGHT
from recommend.outfits.model import load_starter_model
from recommend.outfits.networks import normalize
from recommend.outfits.starter import load_adapted_starter
from warehouse.settings import Settings


def test_starter_gives_the_same_vectors_in_the_style_embedding(workspace, semantic_model):
    rng = np.random.default_rng(0)
    forms, colours = (normalize(rng.normal(size=(3000, n))) for n in (FORM_SIZE, COLOUR_SIZE))
    crops = np.hstack([forms * (1 - COLOUR_WEIGHT**2) ** 0.5, colours * COLOUR_WEIGHT])
    rotated = forms @ ortho_group.rvs(FORM_SIZE, random_state=0)
    styles = np.hstack(
        [rotated * (1 - STYLE_COLOUR_WEIGHT**2) ** 0.5, colours * STYLE_COLOUR_WEIGHT]
    )
    pipeline = load_inference_pipeline(workspace, Settings(), semantic_model)

    adapted = load_adapted_starter(pipeline, styles, crops)

    expected = load_starter_model(pipeline.autoencoder.version).compute_complement_vectors(crops)
    np.testing.assert_allclose(adapted.compute_complement_vectors(styles), expected, atol=0.02)
    assert adapted.encoder_version == pipeline.embedding_version
    without_pairs = load_adapted_starter(pipeline).networks["ViCs"]["hidden"]
    assert not without_pairs[:FORM_SIZE].any()
