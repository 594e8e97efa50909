"""The evidence for a range plan: verdicts, forecasts, seasons, sales and magazine coverage."""

from dataclasses import dataclass
from datetime import date
from functools import cached_property

import pyarrow as pa

from rank.market.queries import MagazineGap, list_magazine_gaps
from rank.momentum.movements import list_movements
from rank.momentum.subjects import Subject, Topic, list_subjects
from rank.momentum.verdict_record import VerdictRecord, get_verdict_record
from rank.planning import DEFAULT_LEAD_TIME, Hemisphere
from rank.planning.inputs import PlanInputs
from rank.planning.seasons import (
    SELLING_PERIOD,
    MonthlyCount,
    Seasons,
    fit_seasons,
    infer_hemisphere,
)
from rank.planning.variants import SubjectKey
from warehouse.database import load_query, load_script
from warehouse.publication import Publication

_TOPICS: tuple[Topic, ...] = ("style", "pool", "category", "kind", "attribute", "tracker")
_FULL_YEAR = {"min_days": 350, "min_months": 9}
"""What a history must cover to show the seasons. Fifty-two weekly rows span 357 days."""


@dataclass(frozen=True, slots=True)
class PlanContext:
    """The facts that apply to every subject."""

    last_crawl_date: date | None
    last_forecast_date: date | None
    has_forecast_skill: bool
    currency: str | None
    """The home currency, else the most frequent one of the user's products, else of the scope."""


@dataclass(frozen=True, slots=True)
class GrowthForecast:
    """A style's last forecast share up to the delivery date, with its 80% interval."""

    style_id: int
    week: date
    share: float
    share_low: float
    share_high: float
    growth: float | None
    """The forecast share divided by the current share."""


@dataclass(frozen=True, slots=True)
class SubjectSales:
    """The user's sales of one subject, from `since` to `until`."""

    topic: str
    subject: str
    units: int
    options: int
    relative_rate: float
    """Weekly units per option relative to the category's mean, shrunk towards 1."""
    since: date
    until: date


@dataclass(frozen=True, kw_only=True)
class Evidence:
    """What a plan is computed from, apart from the variants in the market."""

    delivery_date: date
    context: PlanContext
    subjects: dict[SubjectKey, Subject]
    trend_leaders: dict[SubjectKey, Subject]
    """For each trending subject, the leader of those that have much the same products."""
    verdict_record: VerdictRecord
    duplicate_trackers: dict[SubjectKey, SubjectKey]
    """Maps a tracker to the style or earlier tracker that has much the same products."""
    seasons: Seasons
    forecasts: dict[SubjectKey, GrowthForecast]
    """Empty unless the forecasts beat their baselines."""
    sales: dict[SubjectKey, SubjectSales]
    own_price_points: dict[str, int]
    """The number of the user's products in each price band."""
    magazine_gaps: dict[SubjectKey, MagazineGap]
    shortlisted_styles: set[SubjectKey]

    @cached_property
    def has_history(self) -> bool:
        """Whether any verdict measures change over time."""
        return any(subject.basis == "history" for subject in self.subjects.values())

    @property
    def selling_period(self) -> tuple[date, date]:
        """The first and last day on which the range is taken to sell."""
        return self.delivery_date, self.delivery_date + SELLING_PERIOD

    @property
    def is_beyond_horizon(self) -> bool:
        """Whether no forecast reaches the delivery date."""
        horizon = self.context.last_forecast_date
        return horizon is None or self.delivery_date > horizon

    def list_rising_attributes(self) -> list[str]:
        """Return the attribute values that lead a trend. Colours have their own lines already."""
        return [
            subject
            for (_, subject), leader in self.trend_leaders.items()
            if leader.key == f"attribute:{subject}"
            and not subject.startswith(("colour:", "shade:"))
        ]

    def get_verdict(self, key: SubjectKey) -> Subject | None:
        """Return a subject's figures, given a history, or those that its verdict rests on.

        These are its pool's if it was tested with one, or its tracker's if only that moved clearly.
        """
        subject = self.subjects.get(key)
        if not subject or subject.basis != "history":
            return None
        if subject.is_pooled:
            return self.subjects.get(("pool", subject.subject), subject)
        candidates = subject, *self.list_trackers(key)
        return next((each for each in candidates if each.status != "steady"), subject)

    def get_trusted_verdict(self, key: SubjectKey) -> Subject | None:
        """Return `get_verdict`, or None if the workspace's verdicts have tended to reverse."""
        return None if self.verdict_record.is_misleading else self.get_verdict(key)

    def list_trackers(self, key: SubjectKey) -> list[Subject]:
        """Return the trackers that are planned in the lines of the subject `key`."""
        pairs = self.duplicate_trackers.items()
        return [self.subjects[tracker] for tracker, original in pairs if original == key]


_CONTEXT = load_query(__file__, "context", PlanContext)
_FORECASTS = load_query(__file__, "forecasts", GrowthForecast)
_SALES = load_query(__file__, "sales", SubjectSales)
_MONTHLY_SALES = load_query(__file__, "monthly_sales", MonthlyCount)
_MONTHLY_LISTINGS = load_query(__file__, "monthly_listings", MonthlyCount)
_DUPLICATE_TRACKERS = load_script(__file__, "duplicate_trackers")
_OWN_PRICE_POINTS = load_script(__file__, "own_price_points")
_SHORTLISTED_STYLES = load_script(__file__, "shortlisted_styles")


def load_evidence(publication: Publication, inputs: PlanInputs, shortlist: pa.Table) -> Evidence:
    """Load the evidence for the scope and delivery date of `inputs`."""
    database, parameters = publication.database, publication.resolve_scope(inputs.scope)
    delivery_date = inputs.delivery_date or date.today() + DEFAULT_LEAD_TIME
    context = database.fetch_one(_CONTEXT, **parameters)
    forecasts = database.fetch_all(_FORECASTS, delivery_date=delivery_date)
    sales = publication.get_cached(_load_sales, delivery_date=delivery_date, **parameters)
    subjects = list_subjects(publication, inputs.scope, *_TOPICS)
    movements = list_movements(publication, inputs.scope, "trending", len(subjects), *_TOPICS)
    verdict_record = get_verdict_record(publication)
    duplicates = database.fetch_mapping(_DUPLICATE_TRACKERS, **parameters)
    return Evidence(
        delivery_date=delivery_date,
        context=context,
        subjects={(subject.topic, subject.subject): subject for subject in subjects},
        trend_leaders={
            (subject.topic, subject.subject): movement.subject
            for movement in movements
            for subject in (movement.subject, *movement.related)
            if subject.basis == "history" and not verdict_record.is_misleading
        },
        verdict_record=verdict_record,
        duplicate_trackers={
            ("tracker", tracker): tuple(original) for tracker, original in duplicates.items()
        },
        seasons=publication.get_cached(
            _load_seasons,
            sources=parameters["sources"],
            department=parameters["department"],
            hemisphere=inputs.hemisphere or infer_hemisphere(context.currency),
        ),
        forecasts={
            ("style", str(row.style_id)): row for row in forecasts if context.has_forecast_skill
        },
        sales={(row.topic, row.subject): row for row in sales},
        own_price_points=database.fetch_mapping(_OWN_PRICE_POINTS),
        magazine_gaps={
            ("style", str(gap.style_id)): gap
            for gap in list_magazine_gaps(publication, inputs.scope)
            if gap.is_gap or (gap.stories >= 2 and gap.magazine_share > 2 * gap.shop_share)
        },
        shortlisted_styles={
            ("style", style_id)
            for style_id in database.fetch_column(_SHORTLISTED_STYLES, shortlist=shortlist)
        },
    )


def _load_sales(publication: Publication, **parameters: object) -> list[SubjectSales]:
    return publication.database.fetch_all(_SALES, **parameters)


def _load_seasons(publication: Publication, hemisphere: Hemisphere, **scope: object) -> Seasons:
    database = publication.database
    if counts := database.fetch_all(_MONTHLY_SALES, **scope, **_FULL_YEAR):
        return fit_seasons(counts, "sales", hemisphere)
    if counts := database.fetch_all(_MONTHLY_LISTINGS, **scope, **_FULL_YEAR):
        return fit_seasons(counts, "market", hemisphere)
    return Seasons(hemisphere)
