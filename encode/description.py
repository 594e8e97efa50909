"""The stage that selects each product's primary garment and assigns garment attributes."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from encode.attributes import Evidence, assign_attributes
from encode.pooling import pool_embeddings
from encode.semantic.attributes import AttributeClassifier
from encode.semantic.model import SemanticModel
from encode.semantic.vocabulary import Vocabulary
from encode.shapes import EMBEDDING_SIZE
from encode.title_parser import TitleParser
from encode.titles.products import ProductTitle, read_titles
from encode.titles.tables import build_attribute_table, build_embedding_table, build_title_table
from warehouse import progress
from warehouse.arrays import select_rows, to_matrix
from warehouse.database import Database, load_script
from warehouse.taxonomy import CATEGORIES, GARMENT_KINDS

_GARMENTS = load_script(__file__, "garments")
_CREATE_ATTRIBUTE_TABLES = load_script(__file__, "create_attribute_tables")
_ATTRIBUTE_INPUTS = load_script(__file__, "attribute_inputs")
_INSERT_ATTRIBUTES = load_script(__file__, "insert_attributes")
_INSERT_HEAD = load_script(__file__, "insert_head")


class Descriptions(NamedTuple):
    """The tables that later stages join."""

    titles: pa.Table
    """One row per product: the category, kind and department that its text gives."""
    title_attributes: pa.Table
    """One row per attribute value of a product without a counted garment."""
    title_embeddings: pa.Table
    """One row per embedded title: its `product_ids`, and its `embedding` as float16 bytes."""
    garments: pa.Table
    """One row per garment in a photo: its category, `is_primary` and `is_counted`."""


def describe_garments(
    ledger: Database, vocabulary: Vocabulary, semantic_model: SemanticModel | None
) -> Descriptions:
    """Write `data.vocabulary`, `data.attributes` and `data.attribute_heads`."""
    parser = TitleParser(vocabulary)
    product_titles, title_embeddings = read_titles(ledger, parser, vocabulary, semantic_model)
    titles_by_id = {title.listing.product_id: title for title in product_titles}
    titles = build_title_table(product_titles)
    garments = ledger.fetch_arrow(_GARMENTS, titles=titles)
    ledger.execute(_CREATE_ATTRIBUTE_TABLES, vocabulary=_build_vocabulary_table(vocabulary))
    classifier = None
    if semantic_model:
        classifier = AttributeClassifier(semantic_model, vocabulary, progress.report_progress)
    inputs = ledger.fetch_arrow(_ATTRIBUTE_INPUTS, titles=titles, garments=garments)
    for category in progress.track_progress("Describing garments", CATEGORIES, len(CATEGORIES)):
        members = select_rows(inputs, "category", category).sort_by("garment_id")
        if not members:
            continue
        evidence = _build_evidence(category, members, parser, titles_by_id)
        has_embeddings = evidence.semantic_embeddings.size > 0
        attributes, heads = assign_attributes(
            evidence, vocabulary, classifier if has_embeddings else None
        )
        for name in ("garment_id", "is_colour_corrected"):
            attributes = attributes.append_column(name, members[name].take(attributes["row"]))
        ledger.execute(_INSERT_ATTRIBUTES, new_values=attributes)
        for attribute, head in heads.items():
            ledger.execute(
                _INSERT_HEAD,
                category=category,
                attribute=attribute,
                example_count=head.example_count,
                accuracy=head.accuracy,
                baseline=head.baseline,
                has_skill=head.has_skill,
            )
    counted_ids = set(garments.filter(garments["is_counted"])["product_id"].to_pylist())
    text_only = [title for title in product_titles if title.listing.product_id not in counted_ids]
    return Descriptions(
        titles,
        build_attribute_table(text_only, parser, vocabulary),
        build_embedding_table(product_titles, title_embeddings),
        garments,
    )


def _build_vocabulary_table(vocabulary: Vocabulary) -> pa.Table:
    """Return one row per value: its attribute's position, and its words in a style's name."""
    rows = []
    for position, (attribute_name, attribute) in enumerate(vocabulary.items()):
        for name, value in attribute.values.items():
            default_label = f"{name.removesuffix('s')}s" if attribute_name == "kind" else name
            label = default_label if value.label is None else value.label
            if not value.is_generic:
                rows.append(
                    {"attribute": attribute_name, "value": name, "label": label}
                    | {"position": position}
                )
    return pa.Table.from_pylist(rows)


def _build_evidence(
    category: str, members: pa.Table, parser: TitleParser, titles: Mapping[str, ProductTitle]
) -> Evidence:
    return Evidence(
        category=category,
        title_values=[
            titles[product_id].select_values(parser, category) if product_id else {}
            for product_id in members["titled_product_id"].to_pylist()
        ],
        family_ids=members["family_id"].to_numpy(),
        embeddings=to_matrix(members["embedding"], EMBEDDING_SIZE),
        kind_probabilities=to_matrix(members["kind_probabilities"], len(GARMENT_KINDS)),
        colours=members["colour"].to_numpy(),
        semantic_embeddings=_pool_semantic_embeddings(members),
    )


def _pool_semantic_embeddings(members: pa.Table) -> np.ndarray:
    """Return the mean embedding of each garment's group, or zeros if the group has none."""
    column, group_indexes = members["semantic_embedding"], members["group_index"].to_numpy()
    groups, labels = np.unique(group_indexes[column.is_valid().to_numpy()], return_inverse=True)
    if not len(groups):
        return np.zeros((len(members), 0), np.float32)
    values = column.combine_chunks().flatten().to_numpy().reshape(len(labels), -1)
    embeddings = np.zeros((len(members), values.shape[1]), np.float32)
    mask = np.isin(group_indexes, groups)
    embeddings[mask] = pool_embeddings(values, labels)[np.searchsorted(groups, group_indexes[mask])]
    return embeddings
