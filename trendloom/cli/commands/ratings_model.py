"""`import ratings`, `train twins` and `evaluate ratings`."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from trendloom.cli.output import print_json, print_line, print_message
from trendloom.cli.parameters import COUNT, DateOrder, Encoding, InjectedWorkspace, define_bounds
lazy from flows.runs import refit_twins
lazy from recommend.twins import queries
lazy from recommend.twins.evaluation import evaluate_ratings
lazy from recommend.twins.ratings_import import import_ratings
lazy from trendloom.cli.flow_session import open_flow_session
lazy from trendloom.cli.progress import show_progress
lazy from warehouse.files import atomic_write
lazy from warehouse.formatting import format_count

_DIMENSIONS = define_bounds(int, 0, 500, "a whole number from 0 to 500")
type _UserTable = Annotated[Path | None, Parameter(help="A table of the users' features.")]
type _ItemTable = Annotated[Path | None, Parameter(help="A table of the items' features.")]


def import_ratings_file(
    file: Path,
    /,
    *,
    users: _UserTable = None,
    items: _ItemTable = None,
    date_order: DateOrder = None,
    encoding: Encoding = None,
    out_of: Annotated[int | None, COUNT] = None,
    replace: bool = False,
    sentiment_model: str | None = None,
    workspace: InjectedWorkspace,
) -> None:
    """Import users' ratings of items, and refit the ratings model.

    Example: trendloom import ratings ratings.csv --items items.csv

    Args:
        file: A table of user, item, and rating or review.
        out_of: The top of the rating scale, if it is not 5.
        replace: Drop the ratings imported earlier.
        sentiment_model: A Hugging Face model or directory, to rate reviews.
    """
    with show_progress():
        result = import_ratings(
            workspace,
            file,
            users,
            items,
            out_of=out_of,
            replace=replace,
            date_order=date_order,
            encoding=encoding,
            sentiment_model=sentiment_model,
        )
    print_line(
        f"Imported {format_count(result.rating_count, 'rating')} of "
        f"{format_count(result.item_count, 'item')} by {format_count(result.user_count, 'user')}."
    )
    if result.review_count:
        reviews = format_count(result.review_count, "review")
        print_message(f"A sentiment model gave the stars for {reviews}.")
    if count := result.superseded_count:
        print_message(f"Newer or more direct ratings were kept instead of {count:,} of these.")
    print_message(*result.notes)
    fit_twins(workspace=workspace)


def fit_twins(*, workspace: InjectedWorkspace) -> None:
    """Refit the ratings model to all ratings.

    Example: trendloom train twins
    """
    queries.require_ratings(workspace)
    with open_flow_session(workspace):
        report = refit_twins(workspace)
    print_message(*report.notices, *report.notes)
    print(queries.get_model_skill(workspace).description)


def report_rating_errors(
    train: Path,
    test: Path,
    /,
    *,
    users: _UserTable = None,
    items: _ItemTable = None,
    predictions: Path | None = None,
    dimensions: Annotated[int | None, _DIMENSIONS] = None,
) -> None:
    """Fit the ratings model to one table, and print its errors on another as JSON.

    Example: trendloom evaluate ratings train.csv test.csv --predictions predicted.txt

    Args:
        train: The ratings to fit.
        test: The pairs of user and item to predict, with or without ratings.
        predictions: Write each test row's predicted rating to this file, one per line.
        dimensions: The number of latent factors. Default: 100.
    """
    result = evaluate_ratings(train, test, users, items, dimensions)
    if predictions:
        with atomic_write(predictions) as temporary_path:
            temporary_path.write_text("".join(f"{rating:g}\n" for rating in result.predictions))
    print_json(asdict(result.metrics))
