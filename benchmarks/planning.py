"""How well the seasons of the range plan match H&M's purchases and search interest in garments.

Run from the repository's root: python -m benchmarks.planning

The calendar is fitted to neither data set. Plans are tested on the year after the one they know.
"""

from collections import Counter, defaultdict
from datetime import date, timedelta
from pathlib import Path
from tempfile import TemporaryDirectory

import duckdb
import numpy as np

from flows.context import open_run
from flows.pipeline import analyse_and_publish
from ingest.collect import collect_source
from ingest.sources import select_sources
from rank.planning import Hemisphere
from rank.planning.inputs import PlanInputs
from rank.planning.lines import Plan
from rank.planning.range_plan import plan_range
from rank.planning.sales import import_sales
from rank.planning.seasons import SELLING_PERIOD, Seasons
from tests.support.fixtures import REAL_DATA_DIRECTORY
from tests.support.workspaces import prepend_settings
from warehouse.publication import open_publication
from warehouse.taxonomy import GarmentKind, parse_garment_kind
from warehouse.workspace import Workspace

HM_DIRECTORY = REAL_DATA_DIRECTORY / "sales" / "hm_sales"
SEARCHES_PATH = REAL_DATA_DIRECTORY / "series" / "google_trends_garments" / "weekly.parquet"
LAST_KNOWN_DAY = date(2019, 9, 18)
DELIVERY_DATES = [date(2019 + (month < 10), month, 1) for month in (10, 11, 12, *range(1, 8))]
# Tropical countries have no seasons to compare with.
HEMISPHERES: dict[str, Hemisphere | None] = {
    **dict.fromkeys(("BR", "PE"), "south"),
    **dict.fromkeys(("DO", "EC", "PH"), None),
}

_PURCHASES = f"""
CREATE TABLE purchases AS
SELECT article_id::VARCHAR AS sku, date::DATE AS date, units, round(1000 * mean_price, 2) AS price,
    colour_group_name || ' ' || product_type_name AS name
FROM '{HM_DIRECTORY}/two_years_sample.parquet'
JOIN '{HM_DIRECTORY}/articles.parquet' USING (article_id)
"""
# The range of each quarter of the first year is the articles that were bought in it.
_CATALOGUE = f"""
SELECT sku, name, max(price) AS price, 'EUR' AS currency,
    DATE '{LAST_KNOWN_DAY}' - (DATE '{LAST_KNOWN_DAY}' - date)::INTEGER // 91 * 91 AS date
FROM purchases WHERE purchases.date <= '{LAST_KNOWN_DAY}' GROUP BY ALL
"""
_SEARCHES = f"""
SELECT geo, term, month(date::DATE), avg(hits) FROM '{SEARCHES_PATH}'
WHERE date::DATE < '2020-03-01' GROUP BY ALL
"""


def compute_distance(first: Counter[GarmentKind], second: Counter[GarmentKind]) -> float:
    """Return the share of one mix that has to move to another kind to give the other."""
    keys = first.keys() | second.keys()
    return sum(abs(first[key] / first.total() - second[key] / second.total()) for key in keys) / 2


def count_garments(rows: list[tuple[str, int]]) -> Counter[GarmentKind]:
    counts = Counter[GarmentKind]()
    for name, count in rows:
        if garment := parse_garment_kind(name):
            counts[garment] += count
    return counts


def build_plans(workspace: Workspace, option_count: int) -> dict[date, Plan]:
    with open_publication(workspace) as publication:
        return {
            day: plan_range(
                workspace, publication, PlanInputs(option_count=option_count, delivery_date=day)
            )
            for day in DELIVERY_DATES
        }


def count_planned_garments(plan: Plan) -> Counter[GarmentKind]:
    """Classify each line by the title of its first product, exactly as purchases are."""
    return count_garments([(line.examples[0].name or "", line.options) for line in plan.lines])


def report_purchases(directory: Path) -> None:
    """Plan the second year from the first, through the whole pipeline."""
    connection, workspace = duckdb.connect(), Workspace(directory / "workspace")
    connection.execute(_PURCHASES)
    connection.sql(_CATALOGUE).to_csv(str(directory / "range.csv"))
    sales = f"SELECT sku, date, units FROM purchases WHERE date <= '{LAST_KNOWN_DAY}'"
    connection.sql(sales).to_csv(str(directory / "sales.csv"))

    def count_purchases(first_day: date, last_day: date) -> Counter[GarmentKind]:
        query = "SELECT name, sum(units) FROM purchases WHERE date BETWEEN ? AND ? GROUP BY ALL"
        return count_garments(connection.execute(query, [first_day, last_day]).fetchall())

    def report_mixes(label: str, mixes: dict[date, Counter[GarmentKind]]) -> None:
        error = np.mean([compute_distance(mixes[day], actual[day]) for day in DELIVERY_DATES])
        shares = (
            f"{day:%B}: coats {mix[GarmentKind('outerwear', 'coat')] / mix.total():.1%}, "
            f"shorts {mix[GarmentKind('shorts', None)] / mix.total():.1%}"
            for day, mix in mixes.items()
            if day.month in (11, 6)
        )
        print(f"  {label}: {error:.1%} in the wrong kind. {'; '.join(shares)}")

    print("H&M, the mix of kinds against the next eight weeks' purchases")
    actual = {day: count_purchases(day, day + SELLING_PERIOD) for day in DELIVERY_DATES}
    report_mixes("purchases", actual)
    for label, day_count in (("last quarter's mix", 90), ("last year's mix", 363)):
        mix = count_purchases(LAST_KNOWN_DAY - timedelta(day_count), LAST_KNOWN_DAY)
        report_mixes(label, dict.fromkeys(DELIVERY_DATES, mix))
    prepend_settings(workspace, 'semantic_model = "off"')
    [selection] = select_sources(workspace, [str(directory / "range.csv")], {"own": True})
    for basis in ("calendar", "sales"):
        if basis == "sales":
            import_sales(workspace, directory / "sales.csv")
        with open_run(workspace) as run:
            collect_source(run, selection, None)
            analyse_and_publish(run)
        for option_count in (40, 200):
            plans = build_plans(workspace, option_count)
            mixes = {day: count_planned_garments(plan) for day, plan in plans.items()}
            report_mixes(f"{option_count} options from the {basis}", mixes)


def report_searches() -> None:
    """Correlate the calendar with each country's monthly share of searches for a garment."""
    series: dict[str, dict[str, np.ndarray]] = defaultdict(
        lambda: defaultdict(lambda: np.zeros(12))
    )
    for country, term, month, hits in duckdb.sql(_SEARCHES).fetchall():
        if parse_garment_kind(term):
            series[country][term][month - 1] = hits
    correlations = defaultdict(list)
    for country, terms in series.items():
        if hemisphere := HEMISPHERES.get(country, "north"):
            # Each series is scaled to its own peak, so the mean of the rescaled ones is the total.
            indices = {term: hits / hits.mean() for term, hits in terms.items() if hits.all()}
            total = np.mean(list(indices.values()), axis=0)
            for term, index in indices.items():
                profile = Seasons(hemisphere).get_profile(parse_garment_kind(term))
                if np.ptp(profile):
                    correlations[hemisphere, term].append(np.corrcoef(profile, index / total)[0, 1])
    print("Searches, the median correlation with the calendar over countries")
    for (hemisphere, term), values in sorted(correlations.items()):
        print(f"  {hemisphere} {term}: {np.median(values):.2f} ({len(values)} countries)")
    values = np.concatenate(list(correlations.values()))
    print(
        f"  all {len(values)} series: {np.median(values):.2f}; {np.mean(values > 0):.0%} positive"
    )


if __name__ == "__main__":
    report_searches()
    with TemporaryDirectory() as temporary_directory:
        report_purchases(Path(temporary_directory))
