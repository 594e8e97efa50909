"""`import outfits`, `train complements`, `train outfits` and `evaluate outfits`."""

from pathlib import Path

from trendloom.cli.output import (
    format_optional,
    print_dataclass_csv,
    print_line,
    print_message,
    print_table,
)
from trendloom.cli.parameters import CsvFlag, Encoding, InjectedWorkspace
from warehouse.workspace import Workspace
lazy from flows.runs import refit_complements, refit_outfits
lazy from recommend.outfits import queries
lazy from recommend.outfits.evaluation import evaluate_outfits
lazy from recommend.outfits.outfits_import import import_outfits
lazy from trendloom.cli.flow_session import open_flow_session
lazy from trendloom.cli.progress import show_progress
lazy from warehouse.files import atomic_write
lazy from warehouse.formatting import format_count
lazy from warehouse.publication import open_publication


def import_outfits_file(
    file: Path,
    /,
    *,
    items: Path | None = None,
    baskets: bool = False,
    replace: bool = False,
    encoding: Encoding = None,
    workspace: InjectedWorkspace,
) -> None:
    """Import outfits or baskets, and refit the models that learn from them.

    Example: trendloom import outfits outfits.csv --items items.csv

    Args:
        file: A table with the columns outfit and item.
        items: A table of the items and their photos. Default: items.csv.
        baskets: The items of each group were bought together.
        replace: Drop the outfits, or the baskets, imported earlier.
    """
    with show_progress():
        result = import_outfits(
            workspace, file, items, are_baskets=baskets, replace=replace, encoding=encoding
        )
    noun, skip_reason = ("basket", "too large") if baskets else ("outfit", "of one piece")
    pieces = format_count(result.piece_count, "piece")
    print_line(f"Imported {format_count(result.outfit_count, noun)} of {pieces}.")
    if result.skipped_count:
        print_message(f"Left out: {format_count(result.skipped_count, noun)} {skip_reason}.")
    print_message(*result.notes)
    _refit_models(workspace, complements_only=baskets)


def fit_complements(*, workspace: InjectedWorkspace) -> None:
    """Refit ViCs to the outfits, baskets and magazine looks.

    Example: trendloom train complements
    """
    _refit_models(workspace, complements_only=True)


def fit_outfits(*, workspace: InjectedWorkspace) -> None:
    """Refit ViCs and the outfit scorer.

    Example: trendloom train outfits
    """
    _refit_models(workspace, complements_only=False)


def _refit_models(workspace: Workspace, *, complements_only: bool) -> None:
    with open_flow_session(workspace):
        report = (refit_complements if complements_only else refit_outfits)(workspace)
    print_message(*report.notices, *report.notes)
    with open_publication(workspace) as publication:
        if rejection := queries.describe_rejected_training(publication):
            print(rejection)
        print(queries.describe_model(publication, for_complements=complements_only))


def report_outfit_accuracy(
    directory: Path,
    questions: Path,
    /,
    *,
    predictions: Path | None = None,
    csv: CsvFlag = False,
    workspace: InjectedWorkspace,
) -> None:
    """Fit the outfit models to a data set, and score them on fill-in-the-blank questions.

    Example: trendloom evaluate outfits my-outfits questions.jsonl

    Args:
        directory: Contains outfits.csv and items.csv.
        questions: JSON lines, plain or .gz.
        predictions: Write the default model's choices to this file, one per line.
    """
    with show_progress():
        result = evaluate_outfits(workspace, directory, questions, needs_answers=not predictions)
    if predictions:
        with atomic_write(predictions) as temporary_path:
            temporary_path.write_text("".join(f"{item}\n" for item in result.predictions), "utf-8")
    if not result.metrics:
        choices = format_count(len(result.predictions), "choice")
        print_message(f"Wrote {choices}; answers are missing, so no table.")
        return
    if csv:
        print_dataclass_csv(result.metrics)
    else:
        header = ("Model", "Accuracy", "Cold", "AUC")
        lines = (
            [row.model]
            + [
                format_optional(value, ".3f")
                for value in (row.accuracy, row.cold_accuracy, row.auc)
            ]
            for row in result.metrics
        )
        print_table(header, lines, header[1:])
    row = result.metrics[0]
    print_message(
        f"{format_count(row.questions, 'question')}, {row.cold_questions:,} of them cold."
    )
