"""The sample market as the sources of a workspace."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import date
from pathlib import Path

from ingest.simulation import get_demo_marker
from ingest.sources import SourceSelection
from trendloom.demo.files import write_market
from trendloom.demo.market import Market, build_market
from trendloom.demo.server import serve_sites
from trendloom.demo.sites import EXCHANGE_RATES, HOME_CURRENCY
from trendloom.demo.stockist import STOCKIST_SOURCE, write_stockist_history
from warehouse.files import atomic_write
from warehouse.privacy import bypass_proxy
from warehouse.settings import Source
from warehouse.settings_editor import save_exchange_rates, save_sources
from warehouse.workspace import Workspace


@contextmanager
def serve_sample_market(workspace: Workspace) -> Iterator[list[SourceSelection]]:
    """Serve the sample sites on loopback, and yield them with each shop's history file.

    Only the history files are saved in the settings, because the sites stop with the demo.
    """
    market, directory = load_sample_market(workspace)
    history_paths = write_market(market, directory)
    with serve_sites(market, directory) as start_urls:
        bypass_proxy("127.0.0.1")
        selections = []
        for name, url in start_urls.items():
            tables = (
                (str(history_paths[name].relative_to(workspace.root)),)
                if name in history_paths
                else ()
            )
            is_own = any(shop.is_own and shop.source == name for shop in market.shops)
            source = Source(name=name, locations=tables, own=is_own, simulated=True, delay=0)
            selections.append(SourceSelection(source, (*tables, url)))
        feed = str(write_stockist_history(market, directory).relative_to(workspace.root))
        stockist = Source(name=STOCKIST_SOURCE, locations=(feed,), simulated=True)
        selections.append(SourceSelection(stockist, (feed,)))
        save_sources(
            workspace.settings_path,
            (selection.source for selection in selections if selection.source.locations),
        )
        save_exchange_rates(workspace.settings_path, HOME_CURRENCY, EXCHANGE_RATES)
        yield selections


def load_sample_market(workspace: Workspace) -> tuple[Market, Path]:
    """Return the workspace's sample market and its directory.

    Later demo runs reuse the date of the first, or two histories would overlap.
    """
    marker = get_demo_marker(workspace)
    if not marker.exists():
        with atomic_write(marker) as temporary_path:
            temporary_path.write_text(date.today().isoformat())
    return build_market(date.fromisoformat(marker.read_text())), marker.parent
