"""Importing outfits, baskets and items."""

import pytest

from encode.inference import load_inference_pipeline
from flows.local import run_locally
from recommend.outfits import queries
from recommend.outfits.embeddings import embed_item
from recommend.outfits.outfits_import import import_outfits
from tests.recommend.outfits.catalog import BLANK, copy_workspace
from tests.support.commands import call_main
from tests.support.fixtures import save_table
from tests.support.workspaces import query_published
from warehouse.errors import TrendloomError
from warehouse.publication import open_publication
from warehouse.scope import Scope
from warehouse.settings import Settings
from warehouse.user_data import open_user_data


def read_user_tables(workspace):
    with open_user_data(workspace) as user_data:
        tables = ("outfit_pieces", "outfit_items", "uploaded_looks")
        return [sorted(user_data.connection.table(name).fetchall()) for name in tables]


@pytest.mark.slow
def test_items_keep_their_category_in_a_workspace_without_sources(workspace, dataset, tmp_path):
    pieces = ("ring", "top-red-0", "trousers-red-0")
    table = save_table(tmp_path / "one.csv", [{"look": 1, "item": item} for item in pieces])
    import_outfits(workspace, table, dataset / "items.csv")
    stored = read_user_tables(workspace)
    import_outfits(workspace, table, dataset / "items.csv")
    assert read_user_tables(workspace) == stored
    run_locally(workspace)
    assert query_published(workspace, "SELECT category, slot FROM pieces ORDER BY piece_id") == [
        ("Jewellery", "jewellery"),
        ("Top", "top"),
        ("Trousers", "trousers"),
    ]
    whole = embed_item(load_inference_pipeline(workspace, Settings()), BLANK, "Jewellery")
    assert whole.box == [0, 0, 1, 1]
    with open_publication(workspace) as publication:
        assert queries.score_outfit(publication, pieces, Scope()).score is None

    later = save_table(tmp_path / "two.csv", [{"look": 1, "item": item} for item in pieces[:2]])
    import_outfits(workspace, later)
    assert [len(rows) for rows in read_user_tables(workspace)] == [5, 3, 0]
    import_outfits(workspace, later, replace=True)
    assert [len(rows) for rows in read_user_tables(workspace)] == [2, 2, 0]


@pytest.mark.slow
def test_item_is_found_by_name_and_empty_completion_is_an_error(workspace, dataset, tmp_path):
    image = dataset / "loose" / "ring.jpg"
    rows = [
        {"look": 1, "item": key, "name": name, "category": "Jewellery", "image": image}
        for key, name in (("1", "Gold ring"), ("2", "Silver ring"))
    ]
    import_outfits(workspace, save_table(tmp_path / "rings.csv", rows))
    run_locally(workspace)
    result = call_main(workspace, "recommend", "outfit", "Gold ring", "--complete")
    assert result.returncode == 1 and "nothing to add" in result.stderr


def test_export_with_photo_urls_refers_to_products(bare_shop, tmp_path):
    workspace = copy_workspace(bare_shop, tmp_path)
    rows = [
        {"Order No": 1, "Product name": name, "Image": "https://shop.example/a.jpg"}
        for name in ("top red 0", "trousers red 0")
    ]
    import_outfits(workspace, save_table(tmp_path / "orders.csv", rows), are_baskets=True)
    assert [len(rows) for rows in read_user_tables(workspace)] == [2, 0, 0]


def test_later_catalogue_duplicates_no_outfit(bare_shop, dataset, tmp_path):
    workspace = copy_workspace(bare_shop, tmp_path)
    rows = [{"look": 1, "item": item} for item in ("top-red-0", "trousers-red-0")]
    table = save_table(tmp_path / "looks.csv", rows)
    import_outfits(workspace, table, dataset / "items.csv")
    stored = read_user_tables(workspace)
    import_outfits(workspace, table)
    assert read_user_tables(workspace) == stored
    import_outfits(workspace, table, replace=True)
    assert [len(rows) for rows in read_user_tables(workspace)] == [2, 0, 0]


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ("1,top-red-0,\n1,nothing,", "row 3: there is no product or item 'nothing'"),
        ("1,top-red-0,\n1,new,lost.jpg", "row 3: lost.jpg: not beside the table"),
        ("1,top-red-0,\n1,new,bad.csv", "row 3: bad.csv: not a photo"),
        ("1,top-red-0,\n2,top-red-1,", "nothing in it has from 2 to 30 pieces"),
        ("1,new,a.jpg\n2,new,b.jpg", "row 3: item 'new' had another photo"),
        ("\n".join(f"1,{n}," for n in range(31)), "row 32: outfit '1' has more than 30 pieces"),
    ],
    ids=range(6),
)
def test_invalid_file_names_its_row_and_changes_nothing(bare_shop, tmp_path, rows, cause):
    (path := tmp_path / "bad.csv").write_text(f"outfit,item,image\n{rows}\n")
    (tmp_path / "items.csv").write_text("item,colour\nnothing,red\n")
    with pytest.raises(TrendloomError, match=cause):
        import_outfits(bare_shop, path)
    assert read_user_tables(bare_shop) == [[], [], []]
