"""`plan`, `plans` and `import sales`."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from datetime import date, timedelta
from pathlib import Path
from typing import Annotated, Any

from cyclopts import Parameter, validators

from rank.planning import DEFAULT_PLAN_NAME, MAX_OPTION_COUNT, Hemisphere
from trendloom.cli.output import (
    format_optional,
    print_csv,
    print_line,
    print_message,
    print_table,
    truncate_name,
)
from trendloom.cli.parameters import (
    NO_OVERLAP,
    NO_SCOPE,
    CsvFlag,
    DateOrder,
    Encoding,
    InjectedWorkspace,
    OverlapOptions,
    ScopeOptions,
    define_bounds,
)
lazy from rank.planning.changes import undo_plan_change
lazy from rank.planning.inputs import (
    PlanInputs,
    describe_inputs,
    load_plans,
    parse_mix,
    parse_share,
    remove_plan,
    resolve_carry_overs,
    save_plan,
    update_inputs,
)
lazy from rank.planning.lines import Line, Plan
lazy from rank.planning.range_plan import plan_range
lazy from rank.planning.sales import import_sales
lazy from report.plan_board import build_plan_board
lazy from report.plan_workbook import build_plan_workbook
lazy from trendloom.cli.flow_session import publish_changes
lazy from warehouse.files import atomic_write, find_unused_path
lazy from warehouse.formatting import format_count, format_price
lazy from warehouse.publication import Publication, open_publication

_OPTION_COUNT = define_bounds(
    int, 1, MAX_OPTION_COUNT, f"a whole number from 1 to {MAX_OPTION_COUNT:,}"
)
_PRICE = define_bounds(float, 0.01, 1e12, "a price above 0")
_DELIVERY_DATE = define_bounds(
    date.fromisoformat,
    date.min,
    date.today() + timedelta(days=3650),
    "a YYYY-MM-DD date within ten years",
)


@Parameter(name="*", group="Constraints")
@dataclass(frozen=True, kw_only=True)
class PlanConstraints:
    """The options that constrain the lines of a plan."""

    mix: Annotated[list[str], Parameter(metavar="NAME=PERCENT")] = field(default_factory=list)
    """The share of the options for a category or kind, such as dress=30. May be repeated."""
    min_price: Annotated[float | None, _PRICE] = None
    """The lowest full price, in the plan's currency."""
    max_price: Annotated[float | None, _PRICE] = None
    """The highest full price."""
    margin: Annotated[str | None, Parameter(metavar="PERCENT")] = None
    """The target margin, such as 60, which gives each line a target cost."""
    tax: Annotated[str | None, Parameter(metavar="PERCENT")] = None
    """The sales tax that prices include. The margin is on the price without it."""
    carry_over: Annotated[list[str], Parameter(metavar="PRODUCT")] = field(default_factory=list)
    """The SKU, URL, name or id of a product that continues. May be repeated."""
    hemisphere: Hemisphere | None = None
    """Whose seasons the built-in calendar follows. Default: that of the currency."""

    def to_changes(self, publication: Publication) -> dict[str, Any]:
        """Return values for the fields of `PlanInputs`, with None for an option not given."""
        return {
            "mix": parse_mix(",".join(self.mix)) if self.mix else None,
            "min_price": self.min_price,
            "max_price": self.max_price,
            "margin": None if self.margin is None else parse_share(self.margin),
            "tax_rate": None if self.tax is None else parse_share(self.tax),
            "carry_over_ids": resolve_carry_overs(publication, self.carry_over) or None,
            "hemisphere": self.hemisphere,
        }


_NO_CONSTRAINTS = PlanConstraints()


def write_plan(
    *,
    name: str | None = None,
    options: Annotated[int | None, _OPTION_COUNT] = None,
    delivery_date: Annotated[date | None, _DELIVERY_DATE, Parameter(name="--for")] = None,
    reset: bool = False,
    output: Annotated[Path | None, Parameter(alias="-o")] = None,
    board: Annotated[Path | None, Parameter(validator=validators.Path(ext="html"))] = None,
    csv: CsvFlag = False,
    constraints: PlanConstraints = _NO_CONSTRAINTS,
    scope: ScopeOptions = NO_SCOPE,
    workspace: InjectedWorkspace,
) -> None:
    """Write a range plan as an Excel workbook, and print its lines and its path.

    Example: trendloom plan --name autumn --for 2027-09-01 --department women --margin 60

    Args:
        name: The plan to open or create. The other options are saved with it. Without a name,
            they apply to the default plan this once.
        options: How many options to make. Default: 40.
        delivery_date: The day the range reaches the shop, as YYYY-MM-DD. Default: in six weeks.
        reset: Start from the defaults, not from the plan's saved options. Its edits stay.
        output: The workbook's path. Default: a new file under exports/.
        board: Also write a printable board, to this .html file.
    """
    plan_name = DEFAULT_PLAN_NAME if name is None else name.strip()
    with open_publication(workspace) as publication:
        saved = load_plans(workspace).get(plan_name)
        inputs = saved if saved and not reset else PlanInputs(name=plan_name)
        changes: dict[str, Any] = {"option_count": options, "delivery_date": delivery_date}
        changes |= constraints.to_changes(publication)
        if scope_changes := {key: value for key, value in vars(scope.to_scope()).items() if value}:
            changes["scope"] = replace(inputs.scope, **scope_changes)
        given = {key: value for key, value in changes.items() if value is not None}
        inputs = update_inputs(publication, inputs, **given)
        plan = plan_range(workspace, publication, inputs)
    if name is not None and inputs != saved:
        save_plan(workspace, inputs)
        print_message(f"{'Updated' if saved else 'Created'} the plan {plan_name!r}.")
    path = output or find_unused_path(workspace.export_directory / f"{plan.file_stem}.xlsx")
    for target, build_file in ((path, build_plan_workbook), (board, build_plan_board)):
        if target:
            with atomic_write(target) as temporary_path:
                temporary_path.write_bytes(build_file(workspace, plan))
    _print_plan(plan, as_csv=csv)
    print_message(*plan.notes)
    (print_message if csv else print_line)(str(path))


def _print_plan(plan: Plan, *, as_csv: bool) -> None:
    if as_csv:
        header = ["role", "style", "colour", "price_point", "price", "currency", "options"]
        header += ["target_cost", "category", "kind", "shape", "print", "shade", "note"]
        records = (
            (
                *(line.role, line.name, line.colour, line.price_point, line.price, plan.currency),
                *(line.options, plan.compute_target_cost(line), line.category, line.kind),
                *(*line.brief, line.note),
            )
            for line in plan.lines
        )
        print_csv(header, records)
        return
    columns: dict[str, Callable[[Line], str]] = {
        "Role": lambda line: line.role,
        "Style": lambda line: truncate_name(line.name),
        "Colour": lambda line: line.colour,
        "Price point": lambda line: line.price_point,
        "Price": lambda line: format_price(line.price, plan.currency),
        "Options": lambda line: str(line.options),
        "Target cost": lambda line: format_price(plan.compute_target_cost(line), plan.currency),
        "Brief": lambda line: line.brief.format_sentence(),
    }
    if plan.inputs.margin is None:
        del columns["Target cost"]
    rows = ([format_cell(line) for format_cell in columns.values()] for line in plan.lines)
    print_table(list(columns), rows, ("Price", "Options", "Target cost"))


def show_plans(*, csv: CsvFlag = False, workspace: InjectedWorkspace) -> None:
    """List the saved plans.

    Example: trendloom plans list
    """
    rows = [
        (
            inputs.name,
            str(inputs.option_count),
            format_optional(inputs.delivery_date),
            "; ".join(f"{label}: {text}" for label, text in describe_inputs(inputs).items()),
        )
        for inputs in load_plans(workspace).values()
    ]
    if csv:
        print_csv(("name", "options", "delivery_date", "inputs"), rows)
    else:
        print_table(("Name", "Options", "For", "Inputs"), rows, ["Options"])


def remove_named_plan(name: str, /, *, workspace: InjectedWorkspace) -> None:
    """Delete a plan and its edits.

    Example: trendloom plans remove autumn

    Args:
        name: The plan's name. The default plan is emptied.
    """
    remove_plan(workspace, name)
    print_line(f"Removed the plan {name!r}. `trendloom plans undo` with its name restores it.")


def undo_last_change(name: str = DEFAULT_PLAN_NAME, /, *, workspace: InjectedWorkspace) -> None:
    """Undo the last change of a plan: of its inputs, of a line, or its removal. May be repeated.

    Example: trendloom plans undo autumn

    Args:
        name: The plan's name.
    """
    print_line(f"Undid {undo_plan_change(workspace, name)} of the plan {name!r}.")


def import_sales_file(
    file: Path,
    /,
    *,
    date_order: DateOrder = None,
    encoding: Encoding = None,
    overlap: OverlapOptions = NO_OVERLAP,
    workspace: InjectedWorkspace,
) -> None:
    """Import your sales, for the range plan.

    Example: trendloom import sales june.csv --updates may-to-june.csv

    Args:
        file: A table of item, date and units.
    """
    result = import_sales(workspace, file, date_order, overlap.to_overlap(), encoding)
    print_line(f"Imported {format_count(result.row_count, 'row')} of sales.")
    print_message(*result.notes)
    publish_changes(workspace)
