"""The styles and products that the user has shortlisted for the range plan."""

from datetime import date

lazy import pyarrow as pa

from rank.styles.merges import list_member_ids, read_published_merges
from warehouse.database import Database, load_script
from warehouse.publication import Publication
from warehouse.user_data import open_user_data, read_user_data
from warehouse.workspace import Workspace

_SHORTLIST = load_script(__file__, "shortlist")
_ADD_TO_SHORTLIST = load_script(__file__, "add_to_shortlist")
_REMOVE_FROM_SHORTLIST = load_script(__file__, "remove_from_shortlist")


def read_shortlist(user_data: Database) -> pa.Table:
    """Return one row per entry: either `style_id` or `product_id`, and `added_on`."""
    return user_data.fetch_arrow(_SHORTLIST)


def load_shortlisted_ids(workspace: Workspace, publication: Publication) -> set[int | str]:
    """Return the ids of shortlisted products, and of styles as they are shown after merging."""
    with read_user_data(workspace) as user_data:
        entries = read_shortlist(user_data).to_pylist()
    root_ids = read_published_merges(publication.database)
    item_ids = (entry["style_id"] or entry["product_id"] for entry in entries)
    return {root_ids.get(item_id, item_id) for item_id in item_ids}


def set_shortlisted(
    workspace: Workspace,
    is_shortlisted: bool,
    *,
    style_id: int | None = None,
    product_id: str | None = None,
) -> None:
    """Add or remove a style or a product. A merged style is listed if any of its members is."""
    member_ids = [] if style_id is None else list_member_ids(workspace, style_id)
    with open_user_data(workspace) as user_data:
        user_data.execute(
            _ADD_TO_SHORTLIST if is_shortlisted else _REMOVE_FROM_SHORTLIST,
            style_id=style_id,
            member_ids=member_ids,
            product_id=product_id,
            today=date.today(),
        )
