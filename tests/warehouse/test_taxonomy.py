import pytest

from warehouse.taxonomy import parse_class_category, parse_garment_kind


@pytest.mark.parametrize(
    ("title", "expected"),
    [
        ("Men's Regular Fit T-Shirt", ("top", "t-shirt")),
        ("Polo T Shirt (Pack of 2)", ("top", "polo")),
        ("U.S. Polo Assn. Men's Shirt", ("top", "shirt")),
        ("Shirt dress with bag", ("dress", None)),
        ("Dress shirt", ("top", "shirt")),
        ("Short sleeve top, cap sleeve", ("top", None)),
        ("Boot-cut jeans", ("trousers", "jeans")),
        ("High-top sneakers", ("shoes", "trainers")),
        ("Laptop steel stand", None),
    ],
)
def test_garment_kind_is_parsed_from_a_title(title, expected):
    assert parse_garment_kind(title) == expected


def test_deepfashion2_classes_map_to_categories():
    classes = {
        "top": "short_sleeved_shirt long_sleeve_top vest sling",
        "outerwear": "short_sleeved_outwear long_sleeved_outwear",
        "dress": "short_sleeved_dress long_sleeved_dress vest_dress sling_dress",
        **{name: name for name in ("shorts", "trousers", "skirt")},
    }
    for category, names in classes.items():
        assert set(map(parse_class_category, names.split())) == {category}
