"""`track add`, `list`, `show`, `review`, `answer`, `undo` and `remove`."""

from pathlib import Path
from textwrap import fill
from typing import Annotated, Any

from cyclopts import Parameter

from trendloom.cli.output import (
    Columns,
    format_optional,
    print_line,
    print_message,
    print_rows,
    print_table,
    truncate_name,
    warn_if_simulated,
)
from trendloom.cli.parameters import NO_SCOPE, Count, CsvFlag, InjectedWorkspace, ScopeOptions
from warehouse.errors import TrendloomError
lazy from ingest.product_lookup import resolve_product_id
lazy from rank.forecast.queries import forecast_subject
lazy from rank.momentum.history import list_shop_shares
lazy from rank.momentum.subjects import Subject, find_subject, list_subjects
lazy from rank.momentum.verdict_record import get_verdict_record
lazy from rank.trackers import queries, store
lazy from rank.trackers.examples import store_example_photo
lazy from rank.trackers.membership import compute_membership
lazy from trendloom.cli.flow_session import publish_changes
lazy from warehouse.formatting import format_count, format_date, format_price
lazy from warehouse.publication import Publication, open_publication
lazy from warehouse.scope import Scope

type _List[T] = Annotated[
    tuple[T, ...], Parameter(consume_multiple=True, allow_leading_hyphen=False)
]

_TRACKER_FIELDS = (
    *("name", "size", "share", "status", "stage", "share_before", "share_after", "momentum"),
    *("momentum_low", "momentum_high", "sell_outs", "restocks", "markdowns", "reason"),
)
_TRACKER_COLUMNS: Columns[Any] = {
    "Tracker": lambda row: row.name,
    "Listed": lambda row: f"{row.products:,}",
    # Unlike `share`, `share_after` omits the own range, as `share_before` and the verdict do.
    "Share": lambda row: format_optional(
        row.share if row.share_after is None else row.share_after, ".1%"
    ),
    "13 weeks ago": lambda row: format_optional(row.share_before, ".1%"),
    "Verdict": lambda row: row.stage if row.basis == "history" else "no history",
}
_PRODUCT_COLUMNS: Columns[Any] = {
    "Id": lambda row: row.product_id,
    "Product": lambda row: truncate_name(row.name or row.url or ""),
    "Source": lambda row: row.source,
    "Price": lambda row: format_price(row.price, row.currency),
    "Presence": lambda row: row.presence,
    "Match": lambda row: "accepted" if row.answer else f"{row.probability:.0%}",
}
_FORECAST_WEEKS = 13


def add_tracker(
    name: str,
    /,
    *,
    text: str = "",
    photo: _List[Path] = (),
    scope: ScopeOptions = NO_SCOPE,
    workspace: InjectedWorkspace,
) -> None:
    """Follow the products that match words or photos, back over the whole history.

    Example: trendloom track add "Barrel jeans" --text "barrel-leg jeans" --department women

    Args:
        name: What to call the tracker.
        text: What its products are, such as "leopard midi skirt".
        photo: Photos of garments that its products resemble.
    """
    with open_publication(workspace) as publication:
        publication.resolve_scope(scope.to_scope())
        photos = []
        for path in photo:
            try:
                photos.append(store_example_photo(workspace, publication, path, text))
            except TrendloomError as error:
                raise TrendloomError(f"Cannot use --photo {path}: {error}") from error
    store.add_tracker(workspace, name, text, scope=scope.to_scope(), photos=photos)
    print_message(f"Saved the tracker {name!r}.")
    publish_changes(workspace)
    show_tracker(name, limit=10, workspace=workspace)
    print()
    review_tracker(name, workspace=workspace)


def list_trackers(
    *, csv: CsvFlag = False, scope: ScopeOptions = NO_SCOPE, workspace: InjectedWorkspace
) -> None:
    """List the trackers with their sizes and verdicts.

    Example: trendloom track list --source rival.example
    """
    with open_publication(workspace) as publication:
        warn_if_simulated(publication, scope.to_scope())
        subjects = list_subjects(publication, scope.to_scope(), "tracker")
    trackers = store.load_trackers(workspace)
    if {str(tracker.tracker_id) for tracker in trackers} != {row.subject for row in subjects}:
        print_message("The trackers have changed since the last run. Do `trendloom analyse`.")
    message = "" if trackers else "There are no trackers. Add one with `trendloom track add`."
    print_rows(_TRACKER_FIELDS, subjects, _TRACKER_COLUMNS, csv=csv, empty_message=message)


def show_tracker(
    name: str,
    /,
    *,
    limit: Count | None = None,
    csv: CsvFlag = False,
    scope: ScopeOptions = NO_SCOPE,
    workspace: InjectedWorkspace,
) -> None:
    """Show a tracker's verdict, shops, forecast and products, delisted ones included.

    Example: trendloom track show "Barrel jeans" --csv

    Args:
        name: The tracker.
        limit: How many products to list, if not all.
    """
    tracker = store.get_tracker(workspace, name)
    with open_publication(workspace) as publication:
        warn_if_simulated(publication, scope.to_scope())
        subject = find_subject(publication, scope.to_scope(), "tracker", tracker.tracker_id)
        if not subject:
            raise TrendloomError(f"{name!r} is newer than the last run. Do `trendloom analyse`.")
        members = queries.select_published_members(
            publication, scope.to_scope(), tracker.tracker_id
        )
        if not csv:
            print_line(f"{tracker.name}: {queries.describe_tracker(tracker)}")
            print_line(f"{format_count(len(members), 'product')}, {subject.products:,} listed now.")
            if members:
                _print_verdict(publication, scope.to_scope(), subject)
        products = queries.list_tracked_products(publication, members[:limit])
    print_rows(queries.TrackedProduct, products, _PRODUCT_COLUMNS, csv=csv)


def review_tracker(
    name: str,
    /,
    *,
    limit: Count = 10,
    csv: CsvFlag = False,
    scope: ScopeOptions = NO_SCOPE,
    workspace: InjectedWorkspace,
) -> None:
    """List a tracker's borderline products, for `trendloom track answer`.

    Example: trendloom track review "Barrel jeans" --limit 20

    Args:
        name: The tracker.
        limit: How many products to list.
    """
    tracker = store.get_tracker(workspace, name)
    with open_publication(workspace) as publication:
        membership = compute_membership(workspace, publication, tracker, scope.to_scope())
        products = queries.list_tracked_products(publication, membership.select_borderline(limit))
    print_message(*membership.warnings, membership.describe_members())
    if products:
        print_message("Accept or reject these borderline products with `trendloom track answer`.")
    message = "No product is borderline."
    print_rows(queries.TrackedProduct, products, _PRODUCT_COLUMNS, csv=csv, empty_message=message)


def answer_tracker(
    name: str, /, *, accept: _List[str] = (), reject: _List[str] = (), workspace: InjectedWorkspace
) -> None:
    """Say which products belong in a tracker. It learns from the answers.

    Example: trendloom track answer "Barrel jeans" --accept 10234 10235 --reject 20456

    Args:
        name: The tracker.
        accept: The ids or SKUs of products that belong in it.
        reject: The ids or SKUs of products that do not.
    """
    tracker = store.get_tracker(workspace, name)
    if not accept and not reject:
        raise TrendloomError("Give --accept, --reject, or both.")
    with open_publication(workspace) as publication:
        accepted_ids = [resolve_product_id(publication.database, key) for key in accept]
        rejected_ids = [resolve_product_id(publication.database, key) for key in reject]
    if conflicts := sorted({*accepted_ids} & {*rejected_ids}):
        raise TrendloomError(f"Both --accept and --reject name {', '.join(conflicts)}.")
    answers = dict.fromkeys(accepted_ids, True) | dict.fromkeys(rejected_ids, False)
    store.add_answers(workspace, tracker.tracker_id, answers)
    print_message(f"Saved {format_count(len(answers), 'answer')}.")
    publish_changes(workspace)
    review_tracker(name, workspace=workspace)


def undo_tracker_change(name: str, /, *, workspace: InjectedWorkspace) -> None:
    """Withdraw a tracker's last answers, or bring back a removed tracker.

    Example: trendloom track undo "Barrel jeans"

    Args:
        name: The tracker.
    """
    if removed_id := store.find_restorable_id(workspace, name):
        store.restore_tracker(workspace, removed_id)
        print_message(f"Restored the tracker {name!r}.")
    elif answer_count := store.undo_answers(
        workspace, store.get_tracker(workspace, name).tracker_id
    ):
        print_message(f"Withdrew {format_count(answer_count, 'answer')}.")
    else:
        raise TrendloomError(f"The tracker {name!r} has no answers to withdraw.")
    publish_changes(workspace)


def remove_tracker(name: str, /, *, workspace: InjectedWorkspace) -> None:
    """Stop following a tracker. `trendloom track undo` brings it back.

    Example: trendloom track remove "Barrel jeans"

    Args:
        name: The tracker.
    """
    store.remove_tracker(workspace, store.get_tracker(workspace, name).tracker_id)
    print_message(f"Removed the tracker {name!r}. `trendloom track undo` brings it back.")
    publish_changes(workspace)


def _print_verdict(publication: Publication, scope: Scope, subject: Subject) -> None:
    sentences = [subject.reason]
    if subject.basis == "history":
        sentences.append(get_verdict_record(publication).describe_outcomes())
    if forecasts := forecast_subject(publication, scope, subject)[:_FORECAST_WEEKS]:
        last = forecasts[-1]
        sentences.append(
            f"Forecast for {format_date(last.week)}: {last.share:.1%} of {subject.share_of} "
            f"(80% range {last.share_low:.1%} to {last.share_high:.1%})."
        )
    for line in fill(" ".join(sentences), 100).split("\n"):
        print_line(line)
    rows = [
        [
            shop.source,
            "by " * shop.is_from_first_crawl + format_date(shop.first_listed),
            f"{shop.products:,}",
            f"{shop.share:.1%}",
        ]
        for shop in list_shop_shares(publication, scope, subject)
    ]
    print()
    print_table(("Shop", "First listed", "Listed", "Share"), rows, ("Listed", "Share"))
    print()
