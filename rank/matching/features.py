"""The vectors by which products are matched: one for the photo and one for the title."""

from functools import cache
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from encode.semantic.model import SemanticModel
from encode.semantic.prompts import list_vocabulary_prompts
from encode.semantic.vocabulary import load_vocabulary
from encode.shapes import EMBEDDING_SIZE, FORM_SIZE
from warehouse.arrays import to_matrix, to_numpy_columns
from warehouse.database import Database, load_script

_SHIPPED_EMBEDDINGS = load_script(__file__, "shipped_embeddings")
_SEMANTIC_EMBEDDINGS = load_script(__file__, "semantic_embeddings")
_TITLE_TERMS = load_script(__file__, "title_terms")

_COLOUR_ATTRIBUTES = ("shade", "wash")
_COLOUR_DIRECTION_COUNT = 20
_DESIGN_DIRECTION_COUNT = 128
_BUCKET_COUNT = 512


class Modality(NamedTuple):
    """The products' photos or their titles."""

    vectors: np.ndarray
    """Unit-norm, or zeros for a product that has none; shape (product_count, dimension)."""
    weight: float
    min_similarity: float
    """The cosine from which two products are close by this modality alone."""


def load_modalities(
    database: Database, products: pa.Table, model: SemanticModel | None
) -> tuple[Modality, Modality]:
    """Return the photos and the titles of `products`, which has `row_index` and `product_id`.

    A photo is projected onto the design basis, or without `model` is the shipped form embedding.
    A title is a hashed bag of its words and of the attributes that they name, which are the same in
    every language.
    """
    if model is None:
        garments = database.fetch_arrow(_SHIPPED_EMBEDDINGS, matched_products=products)
        photos = np.zeros((len(products), FORM_SIZE), np.float32)
        forms = to_matrix(garments["embedding"], EMBEDDING_SIZE)[:, :FORM_SIZE]
        photos[garments["row_index"].to_numpy()] = forms
    else:
        garments = database.fetch_arrow(_SEMANTIC_EMBEDDINGS, matched_products=products)
        basis = compute_design_basis(model)
        photos = np.zeros((len(products), basis.shape[1]), np.float32)
        # In a fixed order, since the rounding of a matrix product depends on the row's position.
        garments = garments.sort_by("row_index")
        photos[garments["row_index"].to_numpy()] = (
            to_matrix(garments["embedding"], len(basis)) @ basis
        )
    terms = to_numpy_columns(
        database.fetch_arrow(_TITLE_TERMS, matched_products=products, bucket_count=_BUCKET_COUNT)
    )
    titles = np.zeros((len(products), _BUCKET_COUNT), np.float32)
    titles[terms["row_index"], terms["bucket"]] = terms["weight"]
    return (
        Modality(_normalize_rows(photos), weight=3, min_similarity=0.7),
        Modality(_normalize_rows(titles), weight=1, min_similarity=0.5),
    )


@cache
def compute_design_basis(model: SemanticModel) -> np.ndarray:
    """Return orthonormal directions of cut, fabric and print, shape (dimension, direction_count).

    They are the principal components of the shipped vocabulary's sentences after the directions of
    colour are removed. They are fitted on no product, so a pair has one score in every workspace.
    """
    vocabulary = dict(load_vocabulary())
    colour_vocabulary = {name: vocabulary.pop(name) for name in _COLOUR_ATTRIBUTES}
    colours, designs = (
        embeddings - embeddings.mean(0, dtype=np.float64)
        for attributes in (colour_vocabulary, vocabulary)
        for embeddings in [model.embed_prompts(list_vocabulary_prompts(attributes))]
    )
    colour_count = min(_COLOUR_DIRECTION_COUNT, colours.shape[1] // 8)
    colour_basis = np.linalg.svd(colours, full_matrices=False).Vh[:colour_count]
    designs -= designs @ colour_basis.T @ colour_basis
    basis = np.linalg.svd(designs, full_matrices=False).Vh[:_DESIGN_DIRECTION_COUNT]
    return basis.T.astype(np.float32)


def _normalize_rows(rows: np.ndarray) -> np.ndarray:
    rows /= np.sqrt(np.vecdot(rows, rows)).clip(1e-12)[:, None]
    return rows
