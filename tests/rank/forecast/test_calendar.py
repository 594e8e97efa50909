from datetime import date, timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from rank.forecast.calendar import infer_calendar
from warehouse.errors import TrendloomError


def parse_dates(text):
    return [date.fromisoformat(day) for day in text.split()]


@pytest.mark.parametrize(
    ("past", "future", "season_length"),
    [
        ("2024-02-24 2024-02-25 2024-02-27 2024-02-28", "2024-02-29 2024-03-01", 365),
        ("2024-01-01 2024-01-15 2024-01-22 2024-02-12", "2024-02-19 2024-02-26", 52),
        ("2024-01-01 2024-01-09 2024-01-15 2024-01-22 2024-01-30", "2024-02-05", 52),
        ("2024-01-01 2024-01-29 2024-02-26 2024-03-25", "2024-04-22", 13),
        ("2023-09-01 2023-10-01 2023-12-01 2024-01-01", "2024-02-01 2024-03-01", 12),
        ("2022-11-30 2022-12-31 2023-01-31 2023-02-28", "2023-03-31 2023-04-30", 12),
        ("2022-11-30 2022-12-30 2023-01-30 2023-02-28", "2023-03-30 2023-04-30", 12),
        ("2022-04-30 2022-06-30 2022-09-30 2022-11-30", "2022-12-31", 12),
        ("2024-01-02 2024-02-01 2024-03-04 2024-04-02", "2024-05-02", 12),
        ("2023-09-30 2023-12-31 2024-03-31 2024-06-30", "2024-09-30 2024-12-31", 4),
        ("2020-01-01 2021-01-01 2022-01-01 2023-01-01", "2024-01-01 2025-01-01", 1),
    ],
)
def test_frequency_is_inferred_from_dates(past, future, season_length):
    calendar = infer_calendar(parse_dates(past))
    assert calendar.list_future_dates(len(parse_dates(future))) == parse_dates(future)
    assert calendar.season_length == season_length


def test_working_days_continue_as_working_days():
    calendar = infer_calendar([date(2024, 1, day) for day in (*range(1, 6), *range(8, 12))])
    assert calendar.list_future_dates(2) == parse_dates("2024-01-12 2024-01-15")
    assert calendar.get_steps(calendar.list_future_dates(2)) == [1, 4]


@given(
    st.dates(date(1990, 1, 1), date(2050, 1, 1)),
    st.sampled_from([1, 7, 14]),
    st.sets(st.integers(-40, -11)),
)
def test_missing_rows_do_not_shift_step_indices(last, step, earlier):
    steps = [*sorted(earlier), *range(-10, 1)]
    past = [last + timedelta(step * index) for index in steps]
    assert infer_calendar(past).get_steps(past) == steps


def test_two_rows_in_one_step_raise_an_error():
    past = sorted([date(2024, 1, 10), *(date(2024, 1, 1) + timedelta(7 * n) for n in range(12))])
    with pytest.raises(TrendloomError, match="2024-01-08 and 2024-01-10"):
        infer_calendar(past).get_steps(past)
