"""`trendloom doctor`: read-only checks of the installation, the workspace and its servers."""

from collections.abc import Iterator

from trendloom.doctor.findings import Finding
from trendloom.doctor.installation import check_installation
from trendloom.doctor.servers import check_servers
from trendloom.doctor.workspace import check_workspace
from warehouse.workspace import Workspace


def run_all_checks(workspace: Workspace, *, deep: bool) -> Iterator[Finding]:
    """Yield each finding as soon as it is known. With `deep`, decode every stored photo."""
    yield from check_installation(workspace)
    yield from check_workspace(workspace, deep=deep)
    yield from check_servers(workspace)
