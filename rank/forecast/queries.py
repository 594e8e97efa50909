"""Queries about the forecasts of shares, and their backtest."""

from dataclasses import dataclass
from datetime import date
from math import isnan
from typing import Unpack

from rank.forecast.shares import ForecastSkill, ShareForecasts, forecast_shares
from rank.momentum.subjects import Subject
from rank.momentum.weekly_shares import load_weekly_shares
from warehouse.database import load_query, load_script
from warehouse.formatting import format_count
from warehouse.publication import Publication
from warehouse.scope import Scope, ScopeParameters


@dataclass(frozen=True, slots=True)
class ShareForecast:
    """A subject's forecast share in one week, with its 80% interval."""

    week: date
    share: float
    share_low: float
    share_high: float


_SUBJECTS = load_script(__file__, "subjects")
_FORECAST_SKILL = load_query(__file__, "forecast_skill", ForecastSkill)


def forecast_subject(
    publication: Publication, scope: Scope, subject: Subject
) -> list[ShareForecast]:
    """Return a subject's forecasts within `scope`, nearest first, for up to a year."""
    forecasts = _get_forecasts(publication, scope, subject)
    if subject.subject not in forecasts.subjects:
        return []
    bounds = forecasts.bounds[..., forecasts.subjects.index(subject.subject)]
    return [
        ShareForecast(week, *values)
        for week, values in zip(forecasts.weeks.tolist(), bounds.T.tolist(), strict=True)
        if not isnan(values[0])
    ]


def get_subject_forecast_skill(
    publication: Publication, scope: Scope, subject: Subject
) -> ForecastSkill | None:
    """Return the backtest of the subjects that are forecast together with `subject`."""
    return _get_forecasts(publication, scope, subject).skill


def _get_forecasts(publication: Publication, scope: Scope, subject: Subject) -> ShareForecasts:
    return publication.get_cached(
        _load_forecasts,
        topic=subject.topic,
        category=subject.category if subject.topic == "trait" else None,
        **publication.resolve_scope(scope),
    )


def _load_forecasts(
    publication: Publication, topic: str, category: str | None, **scope: Unpack[ScopeParameters]
) -> ShareForecasts:
    """Forecast a whole topic, since its series share their seasonality and calibration."""
    subjects = publication.database.fetch_column(_SUBJECTS, topic=topic, category=category)
    return forecast_shares(load_weekly_shares(publication.database, topic, subjects, **scope))


def get_forecast_skill(publication: Publication) -> ForecastSkill | None:
    """Return the backtest's result, or None if the history is too short for one."""
    return publication.database.fetch_optional(_FORECAST_SKILL)


def format_forecast_skill(skill: ForecastSkill | None) -> str:
    """Return a sentence that compares the forecast error with the baselines."""
    if not skill:
        return "There is too little history to test a forecast."
    baselines = f"{100 * skill.no_change_error:.2f} for no change"
    if skill.last_year_error:
        baselines += f" and {100 * skill.last_year_error:.2f} for last year's"
    caveat = "" if skill.has_skill else ": they are no better than that"
    return (
        f"On the last {format_count(skill.weeks, 'week')}, forecasts missed by "
        f"{100 * skill.error:.2f} points of share, against {baselines}{caveat}."
    )
