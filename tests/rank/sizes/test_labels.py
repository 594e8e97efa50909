import pytest
from hypothesis import given
from hypothesis import strategies as st

from rank.sizes.labels import normalize_sizes, parse_size

SPELLINGS = {
    "XXS": ["xxs", "2XS", "XX-Small"],
    "XS": ["x-small", "Extra Small", "Navy / XS", "XS / 7/8", "XS (4-6)"],
    "M": ["Medium", "M Tall", "Size M", "M-Regular", "Black/White / M"],
    "XXL": ["2XL", "2X", "XX-Large"],
    "3XL": ["xxxl", "3XL"],
    "4XL": ["extra extra extra extra large"],
    "S/M": ["Small/ Medium", "s-m"],
    "One size": ["Default Title", "OS", "Black / One Size", "Taille unique", "€25"],
    "UK 10": ["uk10", "10 UK", "UK 10 Petite"],
    "EU 38.5": ["EUR 38,5", "eu 38½"],
    "W32": ["W32 L34", "32W 30L", '32"', "32x34"],
    "34DD": ["34 dd"],
    "5-6Y": ["5-6 years", "5/6y"],
    "T2": ["t2"],
}


@pytest.mark.parametrize(("expected", "labels"), SPELLINGS.items())
def test_spellings_have_one_name(expected, labels):
    assert [parse_size(label).name for label in labels] == [expected] * len(labels)


@pytest.mark.parametrize(
    "run", ["XXS XS S S/M M L XL XXL 3XL", "00 0 2 10", "3-6M 18M 2Y", "32D 32DD 34A", "T2 T10"]
)
def test_sizes_are_ordered(run):
    orders = [parse_size(label).order for label in run.split()]
    assert orders == sorted(set(orders))


def test_bare_number_takes_the_only_region_under_which_the_shop_lists_it():
    sizes = normalize_sizes(["10", "UK 10", "8", "UK 8", "US 8", "38"])
    assert [sizes[label].name for label in ("10", "8", "38")] == ["UK 10", "8", "38"]


@given(st.text("xslm0123459/-(), ukwy.", max_size=8))
def test_recognised_name_parses_to_itself(label):
    size = parse_size(label)
    assert size.system == "other" or parse_size(size.name) == size
