"""`run` on real listings."""

from tests.support.fixtures import REAL_DATA_DIRECTORY, needs_real_data
from tests.support.workspaces import query_published

pytestmark = needs_real_data


def test_real_listings_fill_every_view_and_are_detected_as_tops(run, workspace):
    run(REAL_DATA_DIRECTORY / "listings" / "amazon_in_women_tshirts_2020" / "listings.csv")
    for view in ("products", "observations", "ranking"):
        assert query_published(workspace, f"SELECT count(*) FROM {view}") == [(231,)]
    assert query_published(workspace, "SELECT count(DISTINCT status) FROM styles") == [(3,)]
    query = """
        SELECT count(DISTINCT photo_id) FROM garments WHERE is_primary AND detected_category = 'top'
    """
    assert query_published(workspace, query)[0][0] >= 0.9 * 220
