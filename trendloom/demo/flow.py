"""The Prefect flow of the demo."""

from prefect import flow

from flows.runs import analyse_workspace, as_task, collect_and_analyse
from flows.summary import RunReport
from ingest.sources import SourceSelection
from rank.planning.sales import import_sales
from rank.trackers.store import add_tracker, load_trackers
from recommend.outfits.outfits_import import import_outfits
from recommend.twins.ratings_import import import_ratings
from sonify.composition import CompositionRequest, compose_pieces
from sonify.shipments import import_shipments
from trendloom.demo.outfits import write_outfits
from trendloom.demo.ratings import write_ratings
from trendloom.demo.sales import write_sales
from trendloom.demo.shipments import write_shipments
from trendloom.demo.sources import load_sample_market
from trendloom.demo.stockist import TRACKED_TEXT
from warehouse.workspace import Workspace


@flow(name="trendloom-demo", persist_result=False)
def run_demo(workspace: Workspace, selections: list[SourceSelection]) -> RunReport:
    """Crawl the sample market, import its user data, and analyse again.

    Imported rows refer to products, so the import must follow a first publication.
    """
    first_report = collect_and_analyse(workspace, selections)
    if any(source.has_failed and not source.product_count for source in first_report.sources):
        return first_report
    as_task(import_sample_user_data)(workspace)
    second_report = analyse_workspace(workspace)
    return RunReport(
        first_report.sources,
        first_report.damaged_photos + second_report.damaged_photos,
        first_report.warnings + second_report.warnings,
        first_report.notices + second_report.notices,
    )


def import_sample_user_data(workspace: Workspace) -> None:
    """Import the sample retailer's sales, ratings, outfits and shipments, and add trackers."""
    market, directory = load_sample_market(workspace)
    import_sales(workspace, write_sales(market, directory))
    import_ratings(workspace, *write_ratings(market, directory))
    outfits, baskets = write_outfits(market, directory)
    import_outfits(workspace, outfits)
    import_outfits(workspace, baskets, are_baskets=True)
    import_shipments(workspace, write_shipments(market, directory))
    if not load_trackers(workspace):
        for text in (TRACKED_TEXT, "breton stripe top"):
            add_tracker(workspace, text.capitalize(), text)
    compose_pieces(workspace, CompositionRequest())
