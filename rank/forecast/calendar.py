"""Frequency inference: the step between a table's dates, and the dates that follow them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from itertools import count, islice, pairwise
from math import gcd
from statistics import mode

from dateutil.relativedelta import relativedelta

from warehouse.errors import TrendloomError

_DAYS_PER_YEAR = 365.25
_DAYS_PER_MONTH = _DAYS_PER_YEAR / 12
_ALL_WEEKDAYS = frozenset(range(7))
_WORKING_DAYS = frozenset(range(5))


@dataclass(frozen=True)
class Calendar:
    """Regular steps, counted from `last_date`."""

    last_date: date
    step: relativedelta
    weekdays: frozenset[int] = _ALL_WEEKDAYS
    """The days of the week that have rows."""

    @property
    def season_length(self) -> int:
        """Steps in a year."""
        return max(round(_DAYS_PER_YEAR / self._step_days), 1)

    @property
    def _step_days(self) -> float:
        return (
            self.step.days + self.step.months * _DAYS_PER_MONTH + self.step.years * _DAYS_PER_YEAR
        )

    def get_steps(self, days: Sequence[date]) -> list[int]:
        """Return each sorted date's nearest step: 0 for `last_date`, -1 for the previous."""
        steps = [round((day - self.last_date).days / self._step_days) for day in days]
        for (earlier, step), (later, next_step) in pairwise(zip(days, steps, strict=True)):
            if step == next_step:
                raise TrendloomError(
                    f"Its dates are about {self._step_days:.0f} days apart, "
                    f"but {earlier} and {later} fall in the same step. Keep one row for each step."
                )
        return steps

    def list_future_dates(self, date_count: int) -> list[date]:
        """Return the `date_count` dates after `last_date`."""
        try:
            return list(islice(self._iter_future_dates(), date_count))
        except (ValueError, OverflowError) as error:
            raise TrendloomError("The horizon runs past the year 9999.") from error

    def _iter_future_dates(self) -> Iterator[date]:
        days = (self.last_date + self.step * step_count for step_count in count(1))
        return (day for day in days if day.weekday() in self.weekdays)


def infer_calendar(days: Sequence[date]) -> Calendar:
    """Infer the frequency of sorted, distinct dates. Some may be missing, early or late."""
    last_date = days[-1]
    gaps = sorted((later - earlier).days for earlier, later in pairwise(days))
    typical_gap, is_regular = gaps[len(gaps) // 4], gcd(*gaps) == gaps[0]
    day_of_month = max(day.day for day in days)
    if all(day == day + relativedelta(day=day_of_month) for day in days):
        months = gcd(*(round(gap / _DAYS_PER_MONTH) for gap in gaps))
        is_month_end = all((day + relativedelta(day=31)) == day for day in days)
        return Calendar(
            last_date, relativedelta(months=months, day=31 if is_month_end else day_of_month)
        )
    if gaps[0] > 1 and is_regular:
        return Calendar(last_date, relativedelta(days=gaps[0]))
    if typical_gap >= 26:
        return Calendar(
            last_date, relativedelta(months=round(gaps[len(gaps) // 2] / _DAYS_PER_MONTH))
        )
    if typical_gap >= 5:
        step = 7 * round(gaps[len(gaps) // 2] / 7) if typical_gap > 9 else 7
        offset = mode((last_date - day).days % 7 for day in days[::-1])
        return Calendar(last_date - timedelta((offset + 3) % 7 - 3), relativedelta(days=step))
    weekdays = frozenset(day.weekday() for day in days)
    has_weekday_pattern = (last_date - days[0]).days >= (7 if weekdays == _WORKING_DAYS else 20)
    return Calendar(
        last_date, relativedelta(days=1), weekdays if has_weekday_pattern else _ALL_WEEKDAYS
    )
