"""Convert products' titles to the Arrow tables that the core tables are built from."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

import numpy as np
import pyarrow as pa

from encode.attributes import complete_title_values
from encode.semantic.vocabulary import Vocabulary
from encode.title_parser import TitleParser
from encode.titles.english import NOT_WORN
from encode.titles.products import ProductTitle
from warehouse.arrays import build_text_table


def build_title_table(titles: Sequence[ProductTitle]) -> pa.Table:
    """Return one row per product, with what its words name and what the model predicts."""
    columns = {
        "product_id": [title.listing.product_id for title in titles],
        "category": [title.parsed.category for title in titles],
        "kind": [title.parsed.kind for title in titles],
        "department": [title.parsed.department for title in titles],
        "predicted_category": [title.predicted and title.predicted.category for title in titles],
        "predicted_kind": [title.predicted and title.predicted.kind for title in titles],
    }
    return pa.table({name: pa.array(values, pa.string()) for name, values in columns.items()})


def build_attribute_table(
    titles: Sequence[ProductTitle], parser: TitleParser, vocabulary: Vocabulary
) -> pa.Table:
    """Return the attribute values that products have by their text alone, colour included."""
    product_ids, title_values, colours = [], [], []
    for title in titles:
        category, kind = title.predicted or (title.parsed.category, title.parsed.kind)
        if category is None or category == NOT_WORN:
            continue
        product_ids.append(title.listing.product_id)
        values = title.select_values(parser, category)
        title_values.append(values | {"kind": [kind]} if kind else values)
        if colour := title.parsed.colour:
            colours.append((title.listing.product_id, "colour", colour, "title"))
    names = ["product_id", "attribute", "value", "origin"]
    known = complete_title_values(title_values, vocabulary)
    known = known.append_column("product_id", pa.array(product_ids, pa.string()).take(known["row"]))
    return pa.concat_tables([known.select(names), build_text_table(names, colours)])


def build_embedding_table(
    titles: Sequence[ProductTitle], embeddings: Mapping[str, np.ndarray]
) -> pa.Table:
    """Return each embedding once, with the products that share it."""
    product_ids = defaultdict(list)
    for title in titles:
        if title.embedded_text:
            product_ids[title.embedded_text].append(title.listing.product_id)
    return pa.table(
        {
            "product_ids": pa.array(product_ids.values(), pa.list_(pa.string())),
            "embedding": pa.array(
                [embeddings[text].tobytes() for text in product_ids], pa.binary()
            ),
        }
    )
