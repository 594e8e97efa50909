"""How the workspace's earlier verdicts turned out, beside the naive prediction of no change."""

from dataclasses import dataclass

from rank.momentum.history import OUTCOME_TOLERANCE, OUTCOME_WEEKS
from warehouse.database import load_query, load_script
from warehouse.publication import Publication

_MIN_VERDICT_COUNT = 10
_CAVEAT = "A verdict describes the last 13 weeks, and is no forecast."


@dataclass(frozen=True, slots=True)
class VerdictRecord:
    """Earlier rising and fading verdicts, counted by what the share did in the next eight weeks."""

    continued_count: int
    held_count: int
    reversed_count: int

    @property
    def verdict_count(self) -> int:
        """The number of verdicts whose outcome is known."""
        return self.continued_count + self.held_count + self.reversed_count

    @property
    def is_misleading(self) -> bool:
        """Whether enough verdicts are known, and more of them reversed than continued."""
        has_enough = self.verdict_count >= _MIN_VERDICT_COUNT
        return has_enough and self.reversed_count > self.continued_count

    def describe_outcomes(self) -> str:
        """Return the sentences that accompany verdicts wherever they are shown."""
        if (count := self.verdict_count) < _MIN_VERDICT_COUNT:
            return f"{_CAVEAT} Too few here are old enough to check against what followed."
        has_skill = self.continued_count > max(self.held_count, self.reversed_count)
        return (
            f"{_CAVEAT} In the eight weeks after {count:,} earlier verdicts here, the share went "
            f"on moving in {self.continued_count / count:.0%}, held in "
            f"{self.held_count / count:.0%} and reversed in {self.reversed_count / count:.0%}, "
            f'so they {"beat" if has_skill else "did not beat"} "no change".'
        )


_LAGS = load_script(__file__, "lags")
_OUTCOME_COUNTS = load_query(__file__, "outcome_counts", VerdictRecord)


def get_verdict_record(publication: Publication) -> VerdictRecord:
    """Return the record of the whole market. That of a narrow scope would have too few verdicts."""
    return publication.get_cached(_load_verdict_record)


def _load_verdict_record(publication: Publication) -> VerdictRecord:
    database = publication.database
    if not (lags := database.fetch_column(_LAGS, outcome_weeks=OUTCOME_WEEKS)):
        return VerdictRecord(0, 0, 0)
    return database.fetch_one(
        _OUTCOME_COUNTS, lags=lags, outcome_weeks=OUTCOME_WEEKS, tolerance=OUTCOME_TOLERANCE
    )
