"""A tracker's members and borderline products. The stage, commands and pages all use this."""

from dataclasses import asdict, dataclass
from typing import cast

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy.special import expit, logit

from rank.trackers.conditions import TrackerQuery
from rank.trackers.examples import embed_example_photo
from rank.trackers.feedback import compute_posterior_logits
from rank.trackers.index import get_tracker_index
from rank.trackers.prior import compute_prior_logits
from rank.trackers.store import Tracker
from warehouse.errors import TrendloomError
from warehouse.formatting import format_count
from warehouse.publication import Publication
from warehouse.scope import Scope, ScopeParameters
from warehouse.workspace import Workspace

MIN_MEMBER_PROBABILITY = 0.4
"""For calibrated probabilities, the cut-off that maximises F1 is half of that F1."""
_REVIEW_PROBABILITY = 0.27
"""Review centres below the cut-off, where missed members are."""
_REVIEW_RANGE = (0.008, 0.95)


@dataclass(frozen=True)
class Membership:
    """The result of one tracker for every product."""

    products: pa.Table
    """`product_id`, `family_id`, `probability`, and `answer`, which is NULL if there is none."""
    query: TrackerQuery
    warnings: list[str]

    def describe_members(self) -> str:
        """Return how many products are members, and how the tracker's words were read."""
        member_count = len(self.select_members())
        summary = (
            f"It has {format_count(member_count, 'product')}, delisted ones included."
            if member_count
            else "No product matches so far. Any that does will join it at a later run."
        )
        values = self.query.format_conditions()
        return f"{summary} The words were read as {values}." if values else summary

    def select_members(self) -> pa.Table:
        """Return the rows of the members, the most probable first."""
        members = self.products.filter(pc.field("probability") >= MIN_MEMBER_PROBABILITY)
        return members.sort_by([("probability", "descending")])

    def select_borderline(self, limit: int) -> pa.Table:
        """Return the rows of the unanswered products most worth an answer, one for each family."""
        probability, (low, high) = pc.field("probability"), _REVIEW_RANGE
        candidates = self.products.filter((probability > low) & (probability < high))
        distances = np.abs(logit(candidates["probability"].to_numpy()) - logit(_REVIEW_PROBABILITY))
        candidates = candidates.take(np.argsort(distances, kind="stable"))
        _, first_rows = np.unique(candidates["family_id"].to_numpy(), return_index=True)
        return candidates.take(np.sort(first_rows)[:limit])


def compute_membership(
    workspace: Workspace, publication: Publication, tracker: Tracker, scope: Scope | None = None
) -> Membership:
    """Score every product, or those in `scope`. An answer overrules the tracker's own scope."""
    index = get_tracker_index(workspace, publication)
    examples, warnings = [], []
    for photo in tracker.photos:
        try:
            examples.append(embed_example_photo(workspace, publication, photo))
        except TrendloomError as error:
            warnings.append(f"The tracker {tracker.name!r} is without one of its photos: {error}")
    products = index.products.items.select(["product_id", "family_id"])
    answered_ids = pa.array(list(tracker.answers), pa.string())
    answers = pa.array(tracker.answers.values(), pa.bool_()).take(
        pc.index_in(products["product_id"], answered_ids)
    )
    rows = np.flatnonzero(answers.is_valid())
    is_member = np.array(answers.drop_null().to_pylist(), bool)
    query = index.parser.parse_query(tracker.text)
    prior_logits = compute_prior_logits(index, query, examples)
    probabilities = expit(compute_posterior_logits(index, prior_logits, rows, is_member))
    # The tracker's scope is not validated, because a source that it names may have been removed.
    probabilities *= index.products.match_scope(cast(ScopeParameters, asdict(tracker.scope)))
    probabilities[rows] = is_member
    products = products.append_column("probability", [probabilities.round(4)])
    products = products.append_column("answer", answers)
    if scope:
        products = products.filter(index.products.match_scope(publication.resolve_scope(scope)))
    return Membership(products, query, warnings)
