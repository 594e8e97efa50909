"""Replays real crawl histories week by week, and checks the verdicts against what followed.

Run from the repository's root: python -m benchmarks.real_history DIRECTORY [HISTORY...]

DIRECTORY holds vakko_daily/ and activewear_daily/, each with observations.parquet. Each week's rows
are imported and analysed before the next week's are read, so no verdict sees its future.
"""

import argparse
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import date, timedelta
from pathlib import Path
from typing import Any

import duckdb

from flows.context import open_run
from flows.pipeline import analyse_and_publish, call_stage
from ingest.collect import collect_source
from ingest.sources import select_sources
from tests.support.workspaces import query_published
from warehouse.workspace import Workspace

VAKKO_ROWS = """
SELECT 'vakko' AS shop, date, sku, title, price_try AS price, 'TRY' AS currency,
    section AS department, position
FROM '{}/vakko_daily/observations.parquet' WHERE title IS NOT NULL
"""
ACTIVEWEAR_ROWS = """
SELECT shop, date, product_id, title, product_type, price, compare_at_price, size_stock, rating,
    rating_count, position, if(shop IN ('gymshark', 'alo'), 'USD', 'GBP') AS currency
FROM '{}/activewear_daily/observations.parquet' WHERE shop != 'blakely'
"""
VERDICTS = """
SELECT topic || ':' || subject, name, status, share_before, share_after
FROM subjects WHERE basis = 'history' AND status != 'steady' ORDER BY abs(strength) DESC
"""
COUNTS = """
SELECT (SELECT count(shops) FROM subjects), count(*) FILTER (presence = 'delisted'),
    (SELECT count(*) FROM new_in)
FROM products
"""
SHARES = "SELECT topic || ':' || subject, week, share FROM subject_weeks"
SKIPPED_PACKAGES = ("recommend", "sonify", "rank.popularity.prediction", "rank.matching")
"""They take time, and no verdict depends on them."""
TOLERANCE = 0.1
"""A share that changes by no larger a fraction has held."""


@dataclass(frozen=True)
class History:
    rows_query: str
    first_day: date
    last_day: date


@dataclass(frozen=True)
class Verdict:
    week: date
    key: str
    direction: int


HISTORIES = {
    "vakko": History(VAKKO_ROWS, date(2026, 3, 6), date(2026, 8, 22)),
    "vakko-summer": History(VAKKO_ROWS, date(2026, 6, 1), date(2026, 7, 15)),
    "activewear": History(ACTIVEWEAR_ROWS, date(2026, 6, 15), date(2026, 8, 22)),
}


def call_trend_stage(stage: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
    """Call a stage, unless it is in one of `SKIPPED_PACKAGES`."""
    is_skipped = stage.__module__.startswith(SKIPPED_PACKAGES)
    return None if is_skipped else call_stage(stage, *args, **kwargs)


def list_analysis_days(history: History, step_weeks: int) -> list[date]:
    """Return every `step_weeks`th Sunday from the first, and the last day."""
    sunday = history.first_day + timedelta(6 - history.first_day.weekday())
    offsets = range(0, (history.last_day - sunday).days, 7 * step_weeks)
    return [*(sunday + timedelta(offset) for offset in offsets), history.last_day]


def replay_history(
    history: History, directory: Path, workspace: Workspace, step_weeks: int
) -> Iterator[date]:
    """Import and analyse the crawls up to each day of analysis, and then yield that day."""
    rows = duckdb.sql(history.rows_query.format(directory))
    first_day = history.first_day
    for day in list_analysis_days(history, step_weeks):
        week = rows.filter(f"date::DATE BETWEEN '{first_day}' AND '{day}'")
        selections = []
        for (shop,) in week.select("shop").distinct().order("shop").fetchall():
            path = workspace.root.with_name(f"{shop}.csv")
            week.filter(f"shop = '{shop}'").select("* EXCLUDE (shop)").write_csv(str(path))
            selections += select_sources(workspace, [str(path)], {"name": shop})
        with open_run(workspace) as run:
            for selection in selections:
                collect_source(run, selection, None)
            analyse_and_publish(run, call_trend_stage)
        yield day
        first_day = day + timedelta(1)


def classify_change(before: float, after: float) -> int:
    """Return 1 for a rise, -1 for a fall, and 0 for a share that held."""
    return (after > before * (1 + TOLERANCE)) - (after < before * (1 - TOLERANCE))


def print_accuracy(verdicts: list[Verdict], workspace: Workspace) -> None:
    """Compare three predictions of the next eight weeks, on the subjects that had a verdict."""
    shares = {(key, week): share for key, week, share in query_published(workspace, SHARES)}
    cases = []
    for verdict in verdicts:
        keys = [(verdict.key, verdict.week + timedelta(weeks=weeks)) for weeks in (-4, 0, 8)]
        if all(key in shares for key in keys):
            past, present, future = (shares[key] for key in keys)
            last_month, outcome = classify_change(past, present), classify_change(present, future)
            cases.append((verdict.direction, last_month, outcome))
    print(f"{len(cases)} of {len(verdicts)} verdicts have 4 weeks before and 8 after.")
    for label, matches in {
        "the share went on in the verdict's direction": [v == o for v, _, o in cases],
        "no change": [o == 0 for _, _, o in cases],
        "same as last month": [m == o for _, m, o in cases],
        "the share reversed": [v == -o for v, _, o in cases],
    }.items():
        print(f"  {label}: {sum(matches) / len(matches):.0%}" if matches else f"  {label}: none")


def run_benchmark(history: History, directory: Path, workspace: Workspace, step_weeks: int) -> None:
    verdicts = []
    for day in replay_history(history, directory, workspace, step_weeks):
        monday = day - timedelta(day.weekday())
        rows = query_published(workspace, VERDICTS)
        verdicts += [Verdict(monday, row[0], 1 if row[2] == "trending" else -1) for row in rows]
        [(tested, delisted, new_in)] = query_published(workspace, COUNTS)
        print(
            f"To {day}: {len(rows)} verdicts of {tested}, {delisted} delisted, {new_in} new in.",
            *(
                f"{name} {status} {before or 0:.1%} to {after or 0:.1%};"
                for key, name, status, before, after in rows
                if len(rows) < 10 or not key.startswith("trait")
            ),
            flush=True,
        )
    print_accuracy(verdicts, workspace)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("directory", type=Path)
    parser.add_argument("histories", nargs="*", choices=HISTORIES)
    parser.add_argument("--step", type=int, default=1, help="weeks between analyses")
    arguments = parser.parse_args()
    for name in arguments.histories or HISTORIES:
        print(name)
        with tempfile.TemporaryDirectory() as scratch:
            workspace = Workspace(Path(scratch) / "workspace")
            run_benchmark(HISTORIES[name], arguments.directory, workspace, arguments.step)


if __name__ == "__main__":
    main()
