"""The notes on how a plan differs from what the user asked for, and on the user's edits."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from math import inf

from rank.planning.allocation import get_mix_key
from rank.planning.edits import LineKey, PlanEdit, describe_edit
from rank.planning.inputs import PlanInputs
from rank.planning.lines import Line
from rank.planning.variants import Reference
from warehouse.formatting import format_count


def explain_shortfalls(
    inputs: PlanInputs, lines: Sequence[Line], shortlist: Sequence[Reference]
) -> Iterator[str]:
    """Yield a note for each input, and for the shortlist, if `lines` do not meet it."""
    counts = Counter[str | None]()
    for line in lines:
        counts[get_mix_key(line.category, line.kind, inputs.mix)] += line.options
    for name, share in inputs.mix.items():
        if abs(counts[name] - share * counts.total()) >= 1:
            yield (
                f"The mix gives {name} {share:.0%}, but it has {counts[name]} of {counts.total()} "
                "options. Your own choices come first, and only garments in the scope are planned."
            )
    planned_ids = {line.key.subject for line in lines if line.key.topic == "product"}
    if count := sum(product.product_id not in planned_ids for product in shortlist):
        products = format_count(count, "shortlisted product")
        yield f"It leaves out {products}, outside its scope or beyond its options."
    if count := len(set(inputs.carry_over_ids) - planned_ids):
        products = format_count(count, "carry-over product")
        yield f"It leaves out {products}, removed from the workspace or beyond its options."
    low, high = inputs.min_price or 0, inputs.max_price or inf
    if count := sum(line.price is not None and not low <= line.price <= high for line in lines):
        yield f"You chose or priced {format_count(count, 'line')} outside the price limits."
    if any(line.price is None for line in lines):
        yield "No product in this workspace has a price. Set price limits, or enter each line's."


def explain_edits(
    inputs: PlanInputs, lines: Sequence[Line], edits: Mapping[LineKey, Sequence[PlanEdit]]
) -> Iterator[str]:
    """Yield notes on the edits that apply to `lines`, and on those that do not."""
    edited_lines = [line for line in lines if line.is_edited]
    if edited_lines:
        total = sum(line.options for line in lines)
        effect = (
            "the others were rebalanced"
            if total == inputs.option_count
            else f"the plan has {total} options and not {inputs.option_count}"
        )
        yield f"You edited {format_count(len(edited_lines), 'line')}, so {effect}."
    for line in edited_lines:
        if len(line_edits := edits[line.key]) > 1:
            yield (
                f"{line.name} in {line.colour}, {line.price_point}, combines the edits of "
                f"merged styles ({'; '.join(map(describe_edit, line_edits))}): their options are "
                "added up, and the first price is used."
            )
    if unmatched_count := len(edits) - len(edited_lines):
        yield f"{format_count(unmatched_count, 'other edit')} of yours fit no line of this plan."
