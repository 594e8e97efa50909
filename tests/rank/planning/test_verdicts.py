"""How the plan uses the verdicts on the demo's planted styles and its trackers."""

import pytest

from rank.momentum.verdict_record import VerdictRecord
from rank.planning import evidence
from rank.planning.inputs import PlanInputs
from rank.planning.range_plan import plan_range
from warehouse.publication import open_publication

pytestmark = pytest.mark.slow


def build_plan(workspace):
    with open_publication(workspace) as publication:
        return plan_range(workspace, publication, PlanInputs())


def test_a_tracker_with_the_products_of_a_style_is_planned_in_its_lines(demo):
    lines = [line for line in build_plan(demo[0]).lines if "Breton" in line.name]
    assert {(line.key.topic, line.role) for line in lines} == {("style", "trend")}
    assert all('You track it as "Breton stripe top".' in line.evidence for line in lines)


def test_verdicts_that_tend_to_reverse_move_no_option(demo, monkeypatch):
    fading_ids = {subject.subject for subject in build_plan(demo[0]).fading}
    record = VerdictRecord(continued_count=1, held_count=6, reversed_count=3)
    monkeypatch.setattr(evidence, "get_verdict_record", lambda _: record)
    plan = build_plan(demo[0])
    assert not plan.fading and "trend" not in {line.role for line in plan.lines}
    assert fading_ids & {line.key.subject for line in plan.lines}
    assert "reversed in 30%" in " ".join(plan.notes)
