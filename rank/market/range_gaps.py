"""The user's range against the rivals', within its own price position."""

from dataclasses import dataclass
from typing import Literal

lazy import pyarrow as pa

from rank.market.counterparts import include_counterparts
from rank.momentum.subjects import list_subjects
from warehouse.database import load_query, load_script
from warehouse.publication import Publication
from warehouse.scope import Scope
from warehouse.taxonomy import PRICE_BANDS

type GapTopic = Literal["style", "kind"]

_ADVICE = {
    ("gap", "trending"): "Gap, and demand is rising",
    ("gap", "steady"): "Gap",
    ("overweight", "lagging"): "Overweight, and demand is fading",
    ("overweight", "steady"): "Overweight",
    ("overweight", "trending"): "Ahead of rivals, and demand is rising",
    ("gap", "lagging"): "Fewer than rivals, but demand is fading",
    ("in line", "trending"): "In line, and demand is rising",
    ("in line", "lagging"): "In line, and demand is fading",
    ("in line", "steady"): "In line",
}
"""By verdict and trend, in order of priority."""


@dataclass(frozen=True, slots=True)
class RangeGap:
    """A row of the view `range_gaps`, or with `kind` in place of `style_id`, of `kind_gaps`."""

    style_id: int | None
    category: str
    price_band: str
    own_options: int
    rival_options: int
    expected_options: float
    verdict: str
    trend: str | None
    kind: str | None
    name: str

    @property
    def advice(self) -> str:
        """The verdict and the trend in one phrase."""
        return _ADVICE[self.verdict, self.trend or "steady"]


RANGE_GAPS = load_query(__file__, "range_gaps", RangeGap)
_PRICE_POSITION = load_script(__file__, "price_position")


def list_range_gaps(
    publication: Publication, scope: Scope, topic: GapTopic = "style"
) -> list[RangeGap]:
    """Return the comparison of each style or kind, with gaps where demand is rising first.

    Each row sums the price bands in `scope`. Trends are those of the rivals in `scope`.
    """
    gaps = publication.database.fetch_all(
        RANGE_GAPS,
        topic=topic,
        limit=None,
        trends=_build_trend_table(publication, scope, topic),
        **publication.resolve_scope(include_counterparts(publication, scope, "own", "rival")),
    )
    priorities = list(_ADVICE.values())
    return sorted(
        (gap for gap in gaps if gap.price_band == "all"),
        key=lambda gap: (
            priorities.index(gap.advice),
            -abs(gap.own_options - gap.expected_options),
        ),
    )


def count_own_options_by_band(publication: Publication, scope: Scope) -> dict[str, int]:
    """Return the number of the user's listed products in each price band that has any."""
    parameters = publication.resolve_scope(include_counterparts(publication, scope, "own"))
    counts = publication.database.fetch_mapping(_PRICE_POSITION, **parameters)
    return {band: counts[band] for band in PRICE_BANDS if band in counts}


def _build_trend_table(publication: Publication, scope: Scope, topic: GapTopic) -> pa.Table:
    subjects = list_subjects(publication, include_counterparts(publication, scope, "rival"), topic)
    rows = [
        {"subject": subject.subject, "trend": subject.status}
        for subject in subjects
        if subject.basis == "history"
    ]
    return pa.Table.from_pylist(rows, pa.schema({"subject": pa.string(), "trend": pa.string()}))
