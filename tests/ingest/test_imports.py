import re
import shlex
from datetime import date, timedelta

import numpy as np
import openpyxl
import pyarrow as pa
import pytest

from ingest.imports.comparison import Key, Value
from ingest.imports.reconciliation import Overlap
from ingest.imports.storage import store_import
from rank.planning.sales import import_sales
from recommend.outfits.outfits_import import import_outfits
from sonify.shipments import import_shipments
from tests.support.fixtures import save_catalog, save_photo, save_table
from tests.support.workspaces import query_published
from trendloom.cli.main import main
from warehouse.errors import TrendloomError
from warehouse.user_data import open_user_data, read_user_data

FIRST_DAY = date(2025, 3, 1)


def query_user_data(workspace, sql):
    with read_user_data(workspace) as user_data:
        return user_data.connection.execute(sql).fetchall()


def update_user_data(workspace, sql):
    with open_user_data(workspace) as user_data:
        user_data.connection.execute(sql)


def parse_sales(text):
    """Parse "A1=5 B2=3": product A sold 5 units on day 1, and B sold 3 on day 2."""
    return {(m[1], int(m[2])): int(m[3]) for m in re.finditer(r"([A-Z])(\d+)=(\d+)", text)}


@pytest.fixture
def store_sales(workspace, tmp_path):
    """Return a function that imports units by product and day, and returns the stored totals."""

    def store_sales(name, sales, **overlap):
        (path := tmp_path / name).touch()
        table = {
            Key(product_id, FIRST_DAY + timedelta(day)): Value(units)
            for (product_id, day), units in sales.items()
        }
        rows = pa.Table.from_pylist(
            [
                {"product_id": product_id, "sold_on": day, "units": units, "revenue": None}
                for (product_id, day), (units, _) in table.items()
            ]
        )
        store_import(workspace, "sales", path, table, rows, Overlap(**overlap))
        totals = query_user_data(
            workspace, "SELECT product_id, sold_on, sum(units) FROM sales GROUP BY ALL"
        )
        return {(product_id, (day - FIRST_DAY).days): units for product_id, day, units in totals}

    return store_sales


@pytest.mark.slow
@pytest.mark.parametrize(
    ("steps", "expected"),
    [
        ("web A1=100; stores A1=7; web A1=100; stores A1=7", "A1=107"),
        ("web A1=100; stores A1=7; web A1=90", "A1=97"),
        ("web A1=100; stores A1=7; stores A1=100", "A1=200"),
        ("web A1=100; stores A1=7; web A2=100", "A1=7 A2=100"),
        ("web A1=100 B1=5 C2=3; web A1=100 C2=3", "A1=100 C2=3"),
        ("web A1=100 B2=5; web A3=100 B2=6", "A3=100 B2=6"),
        ("web A1=1 A2=2 A90=3; web A1=1 A2=2", "A1=1 A2=2"),
        ("web A1=100; web B1=100", "B1=100"),
        ("web A1=100; copy A1=100; web A1=90", "A1=90"),
        ("web A1=5 A2=6 A3=7 B40=8; fixed A1=5 A2=6 A3=7 B2=8", "A1=5 A2=6 A3=7 B2=8"),
        ("sales A1=5 B1=2; sales A8=4 B8=2; sales A15=5 B15=2; sales A8=3 B8=2",
         "A1=5 B1=2 A8=3 B8=2 A15=5 B15=2"),
        ("one A1=5 A2=5 A3=5; two A2=5 A3=5 A4=5", "A1=5 A2=5 A3=5 A4=5"),
        ("sales A1=1 A2=2 A3=3; sales A3=4 A4=5", "A1=1 A2=2 A3=4 A4=5"),
        ("one A1=1 A2=2; two A3=3 A4=4; month A1=1 A2=2 A3=3 A4=4", "A1=1 A2=2 A3=3 A4=4"),
    ],
)  # fmt: skip
def test_files_add_up_and_versions_replace_each_other(store_sales, steps, expected):
    for step in steps.split("; "):
        totals = store_sales(step.split()[0], parse_sales(step))
    assert totals == parse_sales(expected)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("steps", "answers"),
    [
        ("a A1=9 B1=1; b A1=7 B1=1", {"updates": "A1=7 B1=1", "add": "A1=16 B1=2"}),
        ("a A1=5; a A8=5", {"updates": "A1=5 A8=5", "replaces": "A8=5"}),
        ("a A1=5 A2=1; b A2=4 A3=6", {"updates": "A1=5 A2=4 A3=6", "add": "A1=5 A2=5 A3=6"}),
        ("a A1=5; a B1=3", {"updates": "B1=3", "add": "A1=5 B1=3"}),
        ("a A1=100; b A1=7; all A1=107", {"updates": "A1=107"}),
        ("a A1=1 A2=2 A3=3; a A3=4", {"updates": "A1=1 A2=2 A3=4", "replaces": "A3=4"}),
        (
            "a A1=1 B1=2 C1=3 D1=4 E1=5 F1=6; fixed A2=1 B2=2 C2=3 D2=4 E2=5 F2=6",
            {"replaces": "A2=1 B2=2 C2=3 D2=4 E2=5 F2=6"},
        ),
    ],
)
def test_ambiguous_file_is_refused_with_options_that_work(store_sales, workspace, steps, answers):
    *earlier_steps, last_step = [(step.split()[0], parse_sales(step)) for step in steps.split("; ")]
    for option, expected in answers.items():
        update_user_data(workspace, "DELETE FROM sales; DELETE FROM imported_files")
        for step in earlier_steps:
            store_sales(*step)
        with pytest.raises(TrendloomError, match="Nothing was stored") as error:
            store_sales(*last_step)
        [suggestion] = re.findall(f"`(--{option}.*?)`", str(error.value))
        overlap = {option: shlex.split(suggestion)[1::2] or True}
        assert store_sales(*last_step, **overlap) == parse_sales(expected)
        assert store_sales(*last_step) == parse_sales(expected)


@pytest.mark.slow
@pytest.mark.parametrize("name_pattern", ["{channel}.csv", "{channel}-{week}.csv"])
@pytest.mark.parametrize("mean_units", [0.4, 6])
def test_rolling_exports_of_two_channels_give_the_true_totals(
    store_sales, name_pattern, mean_units
):
    units = np.random.default_rng(0).poisson(mean_units, (2, 20, 35))
    for week in range(4):
        for channel in range(2):
            window = {
                (str(product), day): int(count)
                for (product, day), count in np.ndenumerate(units[channel])
                if count and 0 <= day - 7 * week < 14
            }
            totals = store_sales(name_pattern.format(channel=channel, week=week), window)
    assert totals == {(str(p), day): n for (p, day), n in np.ndenumerate(units.sum(0)) if n}


def test_rows_without_a_recorded_file_are_neither_doubled_nor_lost(store_sales, workspace):
    update_user_data(
        workspace,
        "INSERT INTO sales (product_id, sold_on, units) "
        "VALUES ('A', '2025-03-02', 100), ('B', '2025-03-02', 5)",
    )
    assert store_sales("web", parse_sales("A1=100")) == parse_sales("A1=100 B1=5")
    with pytest.raises(TrendloomError, match="`--updates earlier`"):
        store_sales("stores", parse_sales("B1=7"))
    assert store_sales("stores", parse_sales("B1=7"), add=True) == parse_sales("A1=100 B1=12")
    assert store_sales("stores", parse_sales("B1=8")) == parse_sales("A1=100 B1=13")


def test_sales_command_reports_its_changes_and_publishes_totals(run, workspace, tmp_path, capsys):
    run(save_catalog(tmp_path / "range.csv", {"red tee": 1}), own=True)
    for name, units in (("web", 100), ("stores", 7), ("web-v2", 90)):
        row = {"sku": "red tee 0", "date": FIRST_DAY, "units": units, "till": 1}
        save_table(tmp_path / f"{name}.csv", [row])
    import_sales(workspace, tmp_path / "web.csv")
    assert import_sales(workspace, tmp_path / "stores.csv").notes == [
        "Added 1 daily product total (2025-03-01).",
        "Counted in addition to 1 daily product total (2025-03-01) "
        f"imported from {tmp_path}/web.csv.",
        "Unused columns in stores.csv: till.",
    ]
    arguments = ["import", "sales", str(tmp_path / "web-v2.csv"), "--replaces", "web.csv"]
    assert main(["--workspace", str(workspace.root), *arguments]) == 0
    assert "Replaced 1 daily product total" in capsys.readouterr().err
    assert query_published(workspace, "SELECT * EXCLUDE (product_id) FROM sales") == [
        (FIRST_DAY, 97, None)
    ]


def test_shipments_are_kept_by_file(workspace, tmp_path):
    for name, day, styles in [
        ("north", "2025-03-01", ["jeans", "knits"]),
        ("copy", "2025-03-01", ["knits", "jeans"]),
        ("north", "2025-03-02", ["jeans", "knits"]),
        ("south", "2025-03-02", ["boots"]),
        ("north", "2025-03-09", ["coats"]),
    ]:
        rows = [{"client": "Ada", "date": day, "style": style} for style in styles]
        import_shipments(workspace, save_table(tmp_path / f"{name}.csv", rows))
    stored = query_user_data(workspace, "SELECT day(shipped_on), label FROM shipments ORDER BY ALL")
    assert stored == [(2, "boots"), (2, "jeans"), (2, "knits"), (9, "coats")]


@pytest.fixture
def items_path(tmp_path):
    photo = save_photo(tmp_path, "red tee")
    return save_table(tmp_path / "items.csv", [{"item": key, "image": photo} for key in "abcdef"])


def list_outfits(workspace):
    rows = query_user_data(
        workspace,
        "SELECT name || '=' || string_agg(piece_id, '' ORDER BY piece_id) "
        "FROM outfit_pieces GROUP BY outfit_id, name ORDER BY 1",
    )
    return " ".join(text for [text] in rows)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("steps", "are_baskets", "expected"),
    [
        ("a 1=ab 2=cd 3=ef; a 1=ac 2=cd", False, "1=ac 2=cd"),
        ("a 1=ab 2=cd; b 1=ac 2=de", False, "1=ab 1=ac 2=cd 2=de"),
        ("a 1=ab 2=cd; b 1=ab 2=de; a 1=ef 2=cd", False, "1=ab 1=ef 2=cd 2=de"),
        ("a 1=ab 2=cd 3=ef; fixed 1=ab 2=cd 3=ea", False, "1=ab 2=cd 3=ae"),
        ("a 1=ab; copy 1=ab; a 1=ac", False, "1=ac"),
        ("a 1=ab; a 2=cd", False, "1=ab 2=cd"),
        ("a 1=ab 2=cd; a 2=ce 3=ab", True, "1=ab 2=ce 3=ab"),
    ],
)
def test_corrected_outfits_file_replaces_only_its_own_outfits(
    workspace, tmp_path, items_path, steps, are_baskets, expected
):
    for name, *outfits in map(str.split, steps.split("; ")):
        rows = [{"outfit": text[0], "item": item} for text in outfits for item in text[2:]]
        path = save_table(tmp_path / f"{name}.csv", rows)
        import_outfits(workspace, path, items_path, are_baskets=are_baskets)
    assert list_outfits(workspace) == expected


def test_each_sheet_numbers_its_own_outfits(workspace, tmp_path, items_path):
    workbook = openpyxl.Workbook()
    for items in ("ab", "cd"):
        sheet = workbook.create_sheet(items)
        for row in (["outfit", "item", "stylist"], *([1, item, "Bo"] for item in items)):
            sheet.append(row)
    workbook.save(tmp_path / "looks.xlsx")
    result = import_outfits(workspace, tmp_path / "looks.xlsx", items_path)
    assert list_outfits(workspace) == "1=ab 1=cd"
    assert result.notes[1:] == ["Unused columns in looks.xlsx: stylist."]
