"""`cluster`."""

from trendloom.cli.output import (
    format_optional,
    print_dataclass_csv,
    print_message,
    print_table,
    warn_if_simulated,
)
from trendloom.cli.parameters import NO_SCOPE, Count, CsvFlag, InjectedWorkspace, ScopeOptions
from warehouse.taxonomy import ClusteringMethod
lazy from rank.styles.clustering import MethodScore
lazy from rank.styles.scope_clustering import ClusterShare, cluster_scope, compare_scope_methods
lazy from warehouse.publication import open_publication
lazy from warehouse.settings import load_settings


def show_clusters(
    *,
    method: ClusteringMethod | None = None,
    compare: bool = False,
    limit: Count = 20,
    csv: CsvFlag = False,
    scope: ScopeOptions = NO_SCOPE,
    workspace: InjectedWorkspace,
) -> None:
    """Cluster garments, and compare each cluster's share of each source.

    Example: trendloom cluster --vertical dress --method spectral

    Args:
        method: The clustering method. Default: the setting `clustering`.
        compare: Print every method's silhouette score instead.
        limit: How many clusters to list.
    """
    method = method or load_settings(workspace.settings_path).clustering
    scores, shares = [], []
    with open_publication(workspace) as publication:
        warn_if_simulated(publication, scope.to_scope())
        if compare:
            scores = compare_scope_methods(publication, scope.to_scope())
        else:
            all_shares = cluster_scope(publication, scope.to_scope(), method)
            shares = [share for share in all_shares if share.cluster <= limit]
    if not (scores or shares):
        print_message("There are too few garments here. A comparison needs 20 of one category.")
    elif csv:
        print_dataclass_csv(scores or shares)
    elif compare:
        _print_method_scores(scores)
    else:
        _print_cluster_shares(shares)


def _print_method_scores(scores: list[MethodScore]) -> None:
    lines = (
        [
            *map(str, (score.category, score.method, score.garments, score.clusters)),
            format_optional(score.silhouette, ".3f"),
        ]
        for score in scores
    )
    header = ("Category", "Method", "Garments", "Clusters", "Silhouette")
    print_table(header, lines, header[2:])


def _print_cluster_shares(shares: list[ClusterShare]) -> None:
    """Print a row for each cluster and a column for each source."""
    sources = sorted({row.source for row in shares})
    cells = {(row.cluster, row.source): f"{row.garments:,} ({row.share:.0%})" for row in shares}
    labels_by_cluster = {row.cluster: (row.category, row.mostly) for row in shares}
    lines = (
        [*labels, *(cells.get((cluster, source), "") for source in sources)]
        for cluster, labels in labels_by_cluster.items()
    )
    print_table(("Category", "Mostly", *sources), lines, sources)
