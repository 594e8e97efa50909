"""Exports a range plan as a printable board: a card for each line, by category."""

from rank.planning.inputs import describe_inputs
from rank.planning.lines import Plan
from report.templating import render_document
from warehouse.workspace import Workspace


def build_plan_board(workspace: Workspace, plan: Plan) -> bytes:
    """Return one HTML file that holds its photos, and prints on A4 in landscape."""
    category_counts = plan.count_options_by("category")
    lines = [line for line in plan.lines if line.options]
    lines.sort(key=lambda line: (-category_counts[line.category], line.category))
    inputs = describe_inputs(plan.inputs)
    return render_document(workspace, "plan_board", plan=plan, lines=lines, inputs=inputs).encode()
