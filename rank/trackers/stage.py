"""The stage that finds the members of every tracker."""

from rank.trackers.store import read_trackers
from warehouse.database import Database, load_script
from warehouse.progress import track_progress
from warehouse.publication import Publication
from warehouse.workspace import Workspace
lazy from rank.trackers.membership import compute_membership

_CREATE_TABLE = load_script(__file__, "create_table")
_INSERT_MEMBERS = load_script(__file__, "insert_members")


def match_trackers(staging: Database, workspace: Workspace) -> list[str]:
    """Write `data.tracker_products`, which includes delisted products, and return warnings."""
    staging.execute(_CREATE_TABLE)
    publication, warnings = Publication(staging), []
    if trackers := read_trackers(staging, "entered"):
        for tracker in track_progress("Matching trackers", trackers, len(trackers)):
            membership = compute_membership(workspace, publication, tracker)
            members = membership.select_members()
            staging.execute(_INSERT_MEMBERS, tracker_id=tracker.tracker_id, members=members)
            warnings += membership.warnings
    return warnings
