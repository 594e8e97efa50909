"""Map the labels of the evaluation sets to the vocabulary."""

import re


def _invert_groups(groups: dict[str, str]) -> dict[str, str]:
    return {label: value for value, labels in groups.items() for label in labels.split(",")}


HM_CATEGORIES = _invert_groups(
    {
        "top": "Sweater,T-shirt,Top,Blouse,Shirt,Vest top,Hoodie,Polo shirt,Bodysuit",
        "outerwear": "Jacket,Blazer,Cardigan,Coat,Outdoor Waistcoat,Tailored Waistcoat",
        "dress": "Dress,Jumpsuit/Playsuit,Dungarees",
        "trousers": "Trousers,Leggings/Tights,Outdoor trousers",
        "shorts": "Shorts",
        "skirt": "Skirt",
    }
)
HM_KINDS = {
    **{name: name.lower() for name in ("T-shirt", "Sweater", "Blouse", "Shirt", "Hoodie")},
    **{name: name.lower() for name in ("Jacket", "Blazer", "Cardigan", "Coat")},
    "Polo shirt": "polo",
    "Leggings/Tights": "leggings",
    "Jumpsuit/Playsuit": "jumpsuit",
}
HM_PATTERNS = {
    "Solid": "plain",
    "Stripe": "striped",
    "Check": "checked",
    "Dot": "dotted",
    "Colour blocking": "colour block",
    "Front print": "printed",
    "Placement print": "printed",
    "All over pattern": "all-over",
}
"""`all-over` is correct as floral, animal or printed."""

DEEPFASHION_VALUES = {
    "pattern": {"solid": "plain", "floral": "floral", "striped": "striped", "lattice": "checked"},
    "sleeve": {"sleeveless": "sleeveless", "short_sleeve": "short", "long_sleeve": "long"},
    "length": {"mini_length": "mini", "maxi_length": "maxi"},
    "neckline": {"crew_neckline": "round", "v_neckline": "v"},
}

MANGO_CATEGORIES = _invert_groups(
    {
        "top": "Shirt,Sweater,T-shirt,Tops,Sweatshirts,Poloshirts,Bodysuits",
        "outerwear": "Jackets,Coats,Cardigans,Blazers,Puffer coats,Vest,Trenchcoats,"
        "Leather jackets,Outer Vest,Parkas",
        "dress": "Dresses,Jumpsuit",
        "trousers": "Trousers,Jeans,Leggings and joggers",
        "shorts": "Shorts",
        "skirt": "Skirts",
        "shoes": "Footwear",
        "bag": "Bags",
        "sunglasses": "Glasses",
    }
)

HM_DETAIL_WORDS = {
    "pleats": "pleated",
    "ruffles": "frill|flounce|ruffle",
    "lace": r"\blace\b",
    "puff sleeves": "puff sleeves|balloon sleeves",
    "double-breasted": "double-breasted",
    "belt": "tie belt|detachable belt",
    "buttons": "buttons down the front",
    "zip": "zip down the front",
    "embroidery": "embroider|broderie",
    "sequins": "sequin",
    "ribbed": "ribbed jersey|rib-knit|rib knit",
    "smocking": "smock",
    "drawstring": "drawstring",
    "thin straps": "narrow(, adjustable)? shoulder straps",
}
"""Patterns in H&M's descriptions. They are weak labels, since a description can omit a detail."""

_TYPE, _PATTERN, _COLOUR = (
    "product_type_name",
    "graphical_appearance_name",
    "perceived_colour_master_name",
)
HM_QUERIES = [
    ("black dress", "schwarzes Kleid", {_TYPE: "Dress", _COLOUR: "Black"}),
    ("white t-shirt", "weißes T-Shirt", {_TYPE: "T-shirt", _COLOUR: "White"}),
    ("blue jeans", "blaue Jeans", {_TYPE: "Trousers", _PATTERN: "Denim", _COLOUR: "Blue"}),
    ("hoodie", "Kapuzenpullover", {_TYPE: "Hoodie"}),
    ("blazer", "Blazer", {_TYPE: "Blazer"}),
    ("cardigan", "Strickjacke", {_TYPE: "Cardigan"}),
    ("coat", "Mantel", {_TYPE: "Coat"}),
    ("skirt", "Rock", {_TYPE: "Skirt"}),
    ("shorts", "kurze Hose", {_TYPE: "Shorts"}),
    ("black leggings", "schwarze Leggings", {_TYPE: "Leggings/Tights", _COLOUR: "Black"}),
    ("polo shirt", "Poloshirt", {_TYPE: "Polo shirt"}),
    ("checked shirt", "kariertes Hemd", {_TYPE: "Shirt", _PATTERN: "Check"}),
    ("stripes", "gestreift", {_PATTERN: "Stripe"}),
    ("polka dots", "gepunktet", {_PATTERN: "Dot"}),
    ("lace", "mit Spitze", {"detail_desc": r".*\blace\b.*"}),
    ("grey sweater", "grauer Pullover", {_TYPE: "Sweater", _COLOUR: "Grey"}),
    ("white blouse", "weiße Bluse", {_TYPE: "Blouse", _COLOUR: "White"}),
    ("black jacket", "schwarze Jacke", {_TYPE: "Jacket", _COLOUR: "Black"}),
    ("beige trousers", "beige Hose", {_TYPE: "Trousers", _COLOUR: "Beige|Mole"}),
    ("tank top", "Trägertop", {_TYPE: "Vest top"}),
]
"""Each query in English and German, and the labels of a relevant product."""


def is_relevant(labels: dict[str, str], conditions: dict[str, str]) -> bool:
    return all(re.fullmatch(pattern, labels[name], re.I) for name, pattern in conditions.items())
