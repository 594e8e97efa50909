import pytest

from warehouse.formatting import format_change


@pytest.mark.parametrize(
    ("change", "expected"),
    [(-0.5, "-50%"), (-0.001, "+0%"), (1.5, "+150%"), (2.5, "3.5x"), (66.93, "68x")],
)
def test_a_large_rise_is_a_multiple(change, expected):
    assert format_change(change) == expected.replace("x", "\N{MULTIPLICATION SIGN}")
