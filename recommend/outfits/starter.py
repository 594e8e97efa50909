"""Adapts the starter weights, which were trained on the autoencoder's embedding, to another."""

from dataclasses import replace

import numpy as np

from encode.inference import InferencePipeline
from encode.shapes import COLOUR_WEIGHT, EMBEDDING_SIZE, FORM_SIZE, STYLE_COLOUR_WEIGHT
from recommend.outfits.model import VICS, OutfitModel, load_starter_model

_RIDGE_PENALTY = 0.3
_NO_EMBEDDINGS = np.zeros((0, EMBEDDING_SIZE), np.float32)


def load_adapted_starter(
    pipeline: InferencePipeline,
    style_embeddings: np.ndarray = _NO_EMBEDDINGS,
    crop_embeddings: np.ndarray = _NO_EMBEDDINGS,
) -> OutfitModel:
    """Return the starter model for the embeddings of `pipeline`.

    With a semantic model, a linear map from the style embedding to the autoencoder's is folded
    into the first layer. Colour maps exactly. Form is a ridge regression, which is 0 without data.

    Args:
        style_embeddings: Shape (garment_count, EMBEDDING_SIZE).
        crop_embeddings: The autoencoder's embeddings of the same garments.
    """
    starter = load_starter_model(pipeline.autoencoder.version)
    if pipeline.semantic_model is None:
        return starter
    projection = np.zeros((EMBEDDING_SIZE, EMBEDDING_SIZE))
    np.fill_diagonal(projection[FORM_SIZE:, FORM_SIZE:], COLOUR_WEIGHT / STYLE_COLOUR_WEIGHT)
    gram = style_embeddings.T @ style_embeddings + _RIDGE_PENALTY * np.eye(EMBEDDING_SIZE)
    products = style_embeddings.T @ crop_embeddings[:, :FORM_SIZE]
    projection[:, :FORM_SIZE] = np.linalg.solve(gram, products)
    weights = starter.networks[VICS]
    hidden = (projection @ weights["hidden"]).astype(np.float32)
    networks = {VICS: weights | {"hidden": hidden}}
    return replace(starter, encoder_version=pipeline.embedding_version, networks=networks)
