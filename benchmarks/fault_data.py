"""The tables and the user data of the workspaces in `benchmarks.faults`."""

from datetime import date, timedelta
from itertools import product
from pathlib import Path

from rank.matching.decisions import set_decision
from rank.planning.edits import LineKey, edit_line
from rank.planning.inputs import PlanInputs, save_plan
from rank.planning.sales import import_sales
from rank.planning.shortlist import set_shortlisted
from rank.pricing.dated_rates import import_rates
from rank.styles.corrections import correct_garment, rename_style
from rank.styles.merges import merge_style
from rank.trackers.store import add_answers, add_tracker
from recommend.outfits.outfits_import import import_outfits
from recommend.outfits.saved import set_outfit_saved
from recommend.twins.ratings_import import import_ratings
from sonify.shipments import import_shipments
from tests.support.fixtures import save_photo, save_table
from tests.support.workspaces import query_published
from warehouse.publication import open_publication
from warehouse.user_data import list_user_tables, read_user_data
from warehouse.workspace import Workspace

_FIRST_DAY = date(2026, 1, 5)
_EXPECTED_TABLES = {
    *("corrections", "exchange_rates", "match_decisions", "outfit_pieces", "plan_edits", "plans"),
    *("ratings", "sales", "saved_outfits", "shipments", "shortlist", "style_merges"),
    *("style_names", "tracker_answers", "trackers"),
}


def write_history(
    directory: Path, design_names: list[str], seeds: range, week_count: int = 6
) -> Path:
    """Write a shop's weekly history with a product per design and seed, and return its path."""
    photos = [save_photo(directory, name, seed) for name in design_names for seed in seeds]
    rows = [
        {
            "date": _FIRST_DAY + timedelta(weeks=week),
            "sku": photo.stem,
            "name": photo.stem,
            "image": photo.name,
            "price": f"€{20 + number}",
            "rating": 3 + number % 5 / 3,
            "rating_count": 5 + number * week,
        }
        for week in range(week_count)
        for number, photo in enumerate(photos)
    ]
    return save_table(directory / "history.csv", rows)


def add_source(workspace: Workspace, name: str, location: Path | str, own: bool = False) -> None:
    """Append a source to the settings."""
    with workspace.settings_path.open("a") as file:
        file.write(f'\n[[sources]]\nname = "{name}"\nlocations = ["{location}"]\n')
        file.write("own = true\n" * own)


def enter_user_data(workspace: Workspace, directory: Path) -> None:
    """Enter every kind of user data. The source "Own" has tops and jeans, and "Rival" tops."""

    def list_product_ids(source: str, design_name: str) -> list[str]:
        condition = f"source = '{source}' AND sku LIKE '{design_name}%'"
        query = f"SELECT product_id FROM products WHERE {condition} ORDER BY sku"
        return [product_id for (product_id,) in query_published(workspace, query)]

    tops, jeans = list_product_ids("Own", "red tee"), list_product_ids("Own", "jeans")
    rival_tops = list_product_ids("Rival", "breton")
    pairs = list(enumerate(product(tops, jeans)))
    tables = {
        import_sales: [{"item": top, "date": _FIRST_DAY, "units": 3} for top in tops],
        import_shipments: [{"client": "Ada", "date": _FIRST_DAY, "item": top} for top in tops],
        import_rates: [{"date": _FIRST_DAY, "currency": "USD", "rate": 0.9}],
        import_outfits: [{"outfit": n, "item": item} for n, pair in pairs for item in pair],
        import_ratings: [
            {"user": f"user {n}", "item": item, "rating": 1 + (n + index) % 5}
            for n, pair in pairs
            for index, item in enumerate(pair)
        ],
    }
    for import_table, rows in tables.items():
        import_table(workspace, save_table(directory / f"{import_table.__name__}.csv", rows))

    query = "SELECT DISTINCT style_id FROM garments WHERE category = 'top' AND style_id NOT NULL"
    (style_id,), (merged_id,), *_ = sorted(query_published(workspace, query))
    with open_publication(workspace) as publication:
        merge_style(workspace, publication, merged_id, into=style_id)
    rename_style(workspace, style_id, "Core tops")
    [(garment_key,)] = query_published(workspace, "SELECT min(garment_key) FROM data.garments")
    correct_garment(workspace, garment_key, colour="green")
    set_shortlisted(workspace, True, style_id=style_id)
    set_shortlisted(workspace, True, product_id=rival_tops[0])
    set_decision(workspace, tops[0], rival_tops[0], True)
    set_outfit_saved(workspace, [tops[0], jeans[0]], True)
    add_answers(workspace, add_tracker(workspace, "Tees", "red tee"), {tops[0]: False})
    save_plan(workspace, PlanInputs(name="autumn", option_count=12))
    edit_line(workspace, "autumn", LineKey("style", str(style_id), "red", "mid"), "note", "Repeat")
    filled_tables = {name for name, rows in dump_user_data(workspace).items() if rows}
    assert filled_tables >= _EXPECTED_TABLES, _EXPECTED_TABLES - filled_tables


def dump_user_data(workspace: Workspace) -> dict[str, list[tuple[object, ...]]]:
    """Return the sorted rows of every table of user data."""
    with read_user_data(workspace) as user_data:
        return {
            name: user_data.connection.sql(f"FROM {name} ORDER BY ALL").fetchall()
            for name in list_user_tables(user_data)
        }
