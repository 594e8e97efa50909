"""The taxonomy: departments, colours, categories and their finer kinds."""

import re
from typing import Literal, NamedTuple

DEPARTMENTS = ("women", "men", "kids", "unisex")

PRICE_BANDS = ("entry", "mid", "premium")

ClusteringMethod = Literal["k-means", "mini-batch", "gaussian-mixture", "dbscan", "spectral"]

# The order is the detector's class order.
CATEGORIES = (
    "top",
    "outerwear",
    "dress",
    "trousers",
    "shorts",
    "skirt",
    "shoes",
    "bag",
    "hat",
    "sunglasses",
)

EXTRA_CATEGORIES = (
    *("jewellery", "watch", "belt", "scarf", "gloves", "tie", "wallet", "hair accessory"),
    *("swimwear", "underwear", "hosiery"),
)
"""The categories of products that the detector does not know, which get no style."""

COLOUR_FAMILIES = {
    **{name: name for name in ("black", "grey", "white", "brown", "red", "pink", "orange")},
    **{name: name for name in ("yellow", "green", "blue", "purple")},
    "beige": "brown",
    "burgundy": "red",
    "olive": "green",
    "navy": "blue",
}

# Within a category the more specific kind comes first: a "polo t-shirt" is a polo. None is the key
# of words that name only the category.
_KIND_PATTERNS: dict[str, dict[str | None, str]] = {
    "top": {
        "polo": r"polo(?! ass| ralph| club| neck)|poloshirt",
        "sweatshirt": r"sweat ?shirt",
        "hoodie": r"hoodie|hoody",
        "t-shirt": r"t[- ]{0,3}shirt|tee(?:[- ]shirt)?",
        "sweater": r"sweater|jumper|pullover",
        "blouse": r"blouse",
        "shirt": r"shirt",
        "long-sleeve top": r"longsleeve",
        None: r"top|topwear|tunic|camisole|kurta|kurti",
    },
    "outerwear": {
        "blazer": r"blazer",
        "cardigan": r"cardigan",
        "coat": r"coat|trench ?coat|overcoat|raincoat|parka",
        "jacket": r"jacket|anorak",
        None: r"outerwear|outwear|gilet|waistcoat",
    },
    "dress": {"jumpsuit": r"jumpsuit|playsuit|romper", None: r"dress|gown"},
    "trousers": {
        "jeans": r"jeans",
        "leggings": r"leggings",
        "joggers": r"jogger|sweatpants|track ?pant",
        None: r"trouser|pant|chino",
    },
    "shorts": {None: r"shorts|bermudas"},
    "skirt": {None: r"skirt|miniskirt"},
    "shoes": {
        "trainers": r"trainer|sneaker",
        "boots": r"boot(?![- ]?cut)",
        "sandals": r"sandal|flip[- ]flop",
        None: r"shoe|footwear|loafer|heels|pumps",
    },
    "bag": {"backpack": r"backpack|rucksack", None: r"bag|handbag|tote|clutch|satchel"},
    "hat": {"cap": r"cap(?![- ]sleeve)", "beanie": r"beanie", None: r"hat|headwear|fedora|beret"},
    "sunglasses": {None: r"sunglasses"},
}

CATEGORY_BY_KIND = {
    kind: category for category, kinds in _KIND_PATTERNS.items() for kind in kinds if kind
}

_FINER_KINDS = (
    *("bodysuit", "vest top", "gilet", "waistcoat", "dungarees", "loafers", "pumps"),
    *("ballet flats", "mules", "lace-ups", "tote", "shoulder bag", "crossbody bag", "clutch"),
    *("bucket hat", "brimmed hat", "beret"),
)
"""The kinds of the shipped attribute vocabulary that the autoencoder does not have."""

VERTICALS = (*CATEGORIES, *CATEGORY_BY_KIND, *_FINER_KINDS, *EXTRA_CATEGORIES)

BASIC_ATTRIBUTES = ("kind", "pattern", "sleeve", "neckline", "fit", "fabric")
"""The attributes that titles name often enough to learn from."""


class GarmentKind(NamedTuple):
    """A category and, if it is known, the finer kind within it."""

    category: str
    kind: str | None


# The order is the autoencoder's output order.
GARMENT_KINDS = [
    GarmentKind(category, kind) for category, kinds in _KIND_PATTERNS.items() for kind in kinds
]
GARMENT_PATTERN = re.compile(
    r"\b(?:{})(?:e?s)?\b".format(
        "|".join(f"({pattern})" for kinds in _KIND_PATTERNS.values() for pattern in kinds.values())
    ),
    re.IGNORECASE,
)
PHRASE_SEPARATOR = re.compile(r"\b(?:with|for|in|by)\b|[(|,]| [-\N{EN DASH}] ", re.IGNORECASE)


def parse_garment_kind(title: str | None) -> GarmentKind | None:
    """Return the garment that an English title names: the last one in the first phrase with any.

    A "shirt dress with bag" is a dress, and a "dress shirt" is a shirt.
    """
    for phrase in PHRASE_SEPARATOR.split(title or ""):
        indexes = [(match.lastindex or 0) - 1 for match in GARMENT_PATTERN.finditer(phrase)]
        if indexes:
            category = GARMENT_KINDS[indexes[-1]].category
            return GARMENT_KINDS[min(i for i in indexes if GARMENT_KINDS[i].category == category)]
    return None


def parse_class_category(name: str) -> str | None:
    """Return the category of a data set's or detector's class, such as one of DeepFashion2's."""
    garment_kind = parse_garment_kind(name.replace("_", " "))
    return (
        garment_kind.category if garment_kind else {"vest": "top", "sling": "top"}.get(name.lower())
    )
