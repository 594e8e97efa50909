"""The demo's simulated data and real data never share a workspace."""

import pytest

from ingest.simulation import has_real_data
from ingest.sources import select_sources
from rank.styles.corrections import rename_style
from tests.support.fixtures import save_table
from tests.support.workspaces import hash_directory
from trendloom.cli.main import main
from trendloom.demo.sources import load_sample_market
from warehouse.errors import TrendloomError
from warehouse.ledger import open_ledger
from warehouse.settings import Source
from warehouse.settings_editor import save_sources

REAL_SOURCE = Source(name="shop", locations=("shop.csv",))


def store_source(workspace, name, *, is_simulated):
    with open_ledger(workspace) as ledger:
        ledger.connection.execute(
            "INSERT INTO sources (source, is_own, is_simulated) VALUES (?, false, ?)",
            [name, is_simulated],
        )


@pytest.mark.parametrize("store", ["settings", "ledger", "entries"])
def test_demo_refuses_a_workspace_with_real_data(workspace, capsys, store):
    assert not has_real_data(workspace) and not workspace.root.exists()
    match store:
        case "settings":
            save_sources(workspace.settings_path, [REAL_SOURCE])
        case "ledger":
            store_source(workspace, "shop", is_simulated=False)
        case "entries":
            rename_style(workspace, 1, "Mine")
    expected = hash_directory(workspace.root)
    assert main(["--workspace", str(workspace.root), "demo", "--no-dashboard"]) == 1
    assert "--workspace NEW-DIRECTORY demo" in capsys.readouterr().err
    assert hash_directory(workspace.root) == expected


def test_demo_workspace_refuses_a_real_source(workspace, tmp_path):
    load_sample_market(workspace)
    store_source(workspace, "demo shop", is_simulated=True)
    rename_style(workspace, 1, "Mine")
    assert not has_real_data(workspace)
    table = save_table(tmp_path / "shop.csv", [{"name": "Tee"}])
    with pytest.raises(TrendloomError, match="--workspace NEW-DIRECTORY run"):
        select_sources(workspace, [str(table)], {})
    assert not workspace.settings_path.exists()

    save_sources(workspace.settings_path, [REAL_SOURCE])
    with pytest.raises(TrendloomError, match="holds the demo"):
        select_sources(workspace, [], {})
