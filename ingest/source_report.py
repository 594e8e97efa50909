"""The report that the collection stage returns for each source."""

from dataclasses import dataclass, field

from ingest.sources import redact_location
from warehouse.records import CollectionResult, Outcome, Problem
from warehouse.redaction import redact_secrets
from warehouse.stored_urls import redact_problem


@dataclass
class SourceReport:
    """The outcome of collecting one source in one run."""

    source: str
    outcomes: list[Outcome] = field(default_factory=list)
    """One for each URL, file or directory."""
    messages: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    """Information that is no error, such as the column mapping of a table."""
    problems: list[Problem] = field(default_factory=list)
    product_count: int = 0
    photo_count: int = 0
    new_photo_count: int = 0
    has_shrunk: bool = False
    """A location gave far fewer items than it usually does."""

    @property
    def outcome(self) -> Outcome:
        """The best outcome of any location, but complete only if all are."""
        if Outcome.COMPLETE in self.outcomes and len(set(self.outcomes)) > 1:
            return Outcome.CUT_SHORT
        return min(self.outcomes, key=list(Outcome).index, default=Outcome.FAILED)

    @property
    def has_failed(self) -> bool:
        """Whether any location gave nothing at all."""
        return bool({self.outcome, *self.outcomes} - {Outcome.COMPLETE, Outcome.CUT_SHORT})

    def add_result(self, location: str, result: CollectionResult) -> None:
        """Add the outcome, the problems and the redacted messages of one location."""
        prefix = redact_secrets(redact_location(location))  # A path may be a URL without scheme.
        self.outcomes.append(result.outcome)
        self.problems += map(redact_problem, result.problems)
        self.notes += [f"{prefix}: {redact_secrets(note)}" for note in result.notes]
        if result.message:
            self.messages.append(f"{prefix}: {redact_secrets(result.message)}")
