"""Classify titles by their embeddings, in any language that the semantic model knows."""

import numpy as np
from scipy.special import softmax

from encode.semantic.model import SemanticModel
from encode.titles.english import NOT_WORN
from warehouse.progress import report_progress
from warehouse.taxonomy import GarmentKind, parse_garment_kind

_NAMES = {
    "top": "top, t-shirt, shirt, blouse, sweater, knitwear, sweatshirt, hoodie, polo, tank top",
    "outerwear": "jacket, coat, blazer, cardigan, puffer jacket, waistcoat, suit, trench coat",
    "dress": "dress, midi dress, evening dress, jumpsuit",
    "trousers": "trousers, pants, jeans, leggings, joggers",
    "shorts": "shorts, bermuda shorts",
    "skirt": "skirt, midi skirt",
    "shoes": "shoes, trainers, sneakers, basketball shoes, running shoes, boots, sandals, loafers, "
    "slippers, ballet flats",
    "bag": "bag, handbag, backpack, tote bag",
    "hat": "hat, cap, beanie",
    "sunglasses": "sunglasses",
    "jewellery": "earrings, necklace, bracelet, ring, brooch, cufflinks",
    "watch": "watch",
    "belt": "belt",
    "scarf": "scarf, shawl, silk scarf, bandana",
    "gloves": "gloves",
    "tie": "necktie, bow tie",
    "wallet": "wallet",
    "hair accessory": "hair clip",
    "swimwear": "swimsuit, bikini, swim shorts",
    "underwear": "bra, briefs, pyjamas",
    "hosiery": "socks",
    NOT_WORN: "perfume, cosmetics, face cream, cushion, bedding, towel, candle, tableware, "
    "umbrella, keyring, gift set, gift card, book, toy, sports equipment, yoga equipment, "
    "accessories, product, name, emma",
}
"""The last few attract the titles that are only a name, which say nothing of the product."""
_TEMPERATURE = 0.01
_MIN_CATEGORY_PROBABILITY = 0.4
_MIN_KIND_PROBABILITY = 0.5


def classify_titles(model: SemanticModel, embeddings: np.ndarray) -> list[GarmentKind | None]:
    """Return each title's category and, if it is clear, its kind. None if no category is clear.

    Args:
        embeddings: Shape (title_count, dimension).
    """
    labels = [(category, name) for category, names in _NAMES.items() for name in names.split(", ")]
    categories, names = map(np.array, zip(*labels, strict=True))
    kinds = np.array([(named := parse_garment_kind(name)) and named.kind for name in names])
    prototypes = model.embed_prompts(names.tolist(), report_progress)
    probabilities = softmax(embeddings @ prototypes.T / _TEMPERATURE, axis=1)
    is_same_category = categories[:, None] == categories
    by_category = probabilities @ is_same_category
    by_kind = probabilities @ (is_same_category & (kinds[:, None] == kinds))
    # The most probable kind within the most probable category.
    columns = np.lexsort((by_kind, by_category.round(5)))[:, -1]
    return [
        GarmentKind(
            str(categories[column]),
            kinds[column] if by_kind[row, column] >= _MIN_KIND_PROBABILITY else None,
        )
        if by_category[row, column] >= _MIN_CATEGORY_PROBABILITY
        else None
        for row, column in enumerate(columns)
    ]
