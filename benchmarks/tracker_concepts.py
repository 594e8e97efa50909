"""The concepts of the tracker benchmark, with the H&M labels of a member of each."""

from benchmarks.semantic_labels import HM_QUERIES

_TYPE, _PATTERN, _COLOUR, _DESCRIPTION = (
    "product_type_name",
    "graphical_appearance_name",
    "perceived_colour_master_name",
    "detail_desc",
)

CONCEPTS = {english: conditions for english, _, conditions in HM_QUERIES}
"""The 20 queries of the search benchmark."""

FURTHER_CONCEPTS = {
    "dress": {_TYPE: "Dress"},
    "jumpsuit": {_TYPE: "Jumpsuit/Playsuit"},
    "bodysuit": {_TYPE: "Bodysuit"},
    "black skirt": {_TYPE: "Skirt", _COLOUR: "Black"},
    "pink sweater": {_TYPE: "Sweater", _COLOUR: "Pink"},
    "blue shirt": {_TYPE: "Shirt", _COLOUR: "Blue"},
    "yellow": {_COLOUR: "Yellow"},
    "khaki": {_COLOUR: "Khaki green"},
    "denim": {_PATTERN: "Denim"},
    "checked": {_PATTERN: "Check"},
    "front print t-shirt": {_TYPE: "T-shirt", _PATTERN: "Front print|Placement print"},
    "glittery": {_PATTERN: "Glittering/Metallic|Sequin|Metallic"},
    "grey marl": {_PATTERN: "Melange", _COLOUR: "Grey"},
    "imitation leather": {_DESCRIPTION: ".*in imitation leather.*"},
    "skinny jeans": {_TYPE: "Trousers", _DESCRIPTION: ".*(jeans|jeggings).*skinny.*"},
    "v-neck dress": {_TYPE: "Dress", _DESCRIPTION: ".*v-neck.*"},
    "puff sleeves": {_DESCRIPTION: ".*puff sleeves.*"},
    "padded jacket": {_TYPE: "Jacket", _DESCRIPTION: ".*(padded|puffer).*"},
    "dress with a collar": {_TYPE: "Dress", _DESCRIPTION: ".* collar.*"},
    "long-sleeved dress": {_TYPE: "Dress", _DESCRIPTION: r".*\blong\b[^.]{0,20}sleeve.*"},
}
"""Finer ones. Several are read from H&M's descriptions, which do not mention every detail."""

ABSENT_CONCEPTS = (
    *("wetsuit", "wedding dress", "cowboy boots", "ski goggles", "sari", "lederhosen"),
    *("chainmail top", "high-visibility jacket", "tutu skirt", "perfume", "sofa", "qwxz plorp"),
)
"""None of the articles is one of these."""
