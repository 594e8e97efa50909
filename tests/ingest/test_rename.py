"""Source names and file dates: what continues a history, and what is refused."""

import re
import shlex
from contextlib import nullcontext
from datetime import date

import pytest

from ingest.rename import rename_source
from ingest.sources import select_sources
from tests.support.fixtures import save_table
from warehouse.errors import TrendloomError
from warehouse.ledger import open_ledger
from warehouse.settings import load_settings
from warehouse.user_data import open_user_data

WEEK_1, WEEK_2, WEEK_3 = (date(2025, 3, day) for day in (3, 10, 17))
PRODUCT_QUERY = "SELECT sku, product_id, source, first_seen, last_seen FROM products ORDER BY ALL"
DAY_QUERY = "SELECT observed_on, count(*) FROM observations GROUP BY ALL ORDER BY ALL"


@pytest.fixture
def save_shop(tmp_path):
    def save_rows(file_name, skus=range(3), word="Tee"):
        rows = [{"sku": sku, "name": f"{word} {sku}", "price": 9} for sku in skus]
        return save_table(tmp_path / file_name, rows)

    return save_rows


def query(workspace, sql):
    with open_ledger(workspace) as ledger:
        return ledger.connection.execute(sql).fetchall()


def parse_command(message):
    return shlex.split(re.search("`trendloom (.*?)`", message)[1])


@pytest.mark.slow
def test_corrected_date_moves_a_file_but_not_earlier_weeks(collect, save_shop, workspace):
    first, second = save_shop("week1.csv"), save_shop("week2.csv", range(4))
    collect(first, date=WEEK_3, name="rival")
    [report] = collect(first, date=WEEK_1)
    assert f"Moved from {WEEK_3} to {WEEK_1}" in report.notes[-1]
    for arguments, options in (([first, second], {"name": "rival"}), (["rival"], {}), ([], {})):
        collect(*arguments, date=WEEK_2, **options)
    assert query(workspace, DAY_QUERY) == [(WEEK_1, 3), (WEEK_2, 4)]


def test_missing_block_is_reported_on_every_run(collect, save_shop):
    collect(save_shop("range.csv", range(30)), date=WEEK_1)
    table = save_shop("range.csv", range(20))
    for _ in range(2):
        [report] = collect(table, date=WEEK_2)
        assert report.outcome == "cut short"
        assert "10 products are missing" in report.messages[-1]


@pytest.mark.slow
def test_second_week_without_a_name_is_refused_with_the_command(collect, save_shop, workspace):
    first, second = save_shop("rival-week01.csv"), save_shop("rival-week02.csv", range(4))
    with pytest.raises(TrendloomError, match="3 products in common"):
        collect(first, second)
    collect(first, date=WEEK_1)
    with pytest.raises(TrendloomError) as raised:
        collect(second, date=WEEK_2)
    _, path, _, name = parse_command(str(raised.value))
    collect(path, date=WEEK_2, name=name)
    collect(save_shop("rival-week03.csv", word="Dress"))
    counts = query(workspace, "SELECT count(*) FROM products GROUP BY source ORDER BY source")
    assert counts == [(4,), (3,)]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("file_name", "skus", "options", "is_refused"),
    [
        ("shop-april.csv", ["AB-1001", "AB-1002"], {}, True),
        ("shop-april.csv", ["AB-1001", "AB-1002"], {"own": True}, False),
        ("other.csv", ["AB-1001", "AB-1002"], {}, False),
        ("shop-april.csv", ["1", "2"], {}, False),
    ],
)
def test_skus_without_names_match_only_within_a_series(
    collect, workspace, tmp_path, file_name, skus, options, is_refused
):
    rows = [{"sku": sku, "image": "a.jpg"} for sku in skus]
    first, second = (str(save_table(tmp_path / n, rows)) for n in ("shop-march.csv", file_name))
    collect(first)
    with pytest.raises(TrendloomError, match="in common") if is_refused else nullcontext():
        assert len(select_sources(workspace, [second], options)) == 1


@pytest.mark.slow
def test_rename_keeps_ids_comments_and_pages(collect, save_shop, workspace, tmp_path):
    keyless = save_table(tmp_path / "keyless.csv", [{"name": "Cap", "price": 5}])
    collect(save_shop("range.csv"), keyless, date=WEEK_1, name="old")
    before = query(workspace, PRODUCT_QUERY)
    text = workspace.settings_path.read_text().replace('"old"', '"old" # main rival')
    workspace.settings_path.write_text(text)
    workspace.get_page_cache_directory("old").mkdir(parents=True, exist_ok=True)
    rename_source(workspace, "old", "new")
    assert workspace.settings_path.read_text() == text.replace('"old"', '"new"')
    assert workspace.get_page_cache_directory("new").is_dir()
    save_table(keyless, [{"name": "Cap", "price": 6}])
    collect(save_shop("range.csv", word="Top"), keyless, date=WEEK_2)
    assert query(workspace, PRODUCT_QUERY) == [(*row[:2], "new", WEEK_1, WEEK_2) for row in before]
    collect(save_shop("another.csv"), name="old")
    assert query(workspace, "SELECT count(DISTINCT product_id) FROM products") == [(7,)]


@pytest.mark.slow
def test_name_edited_in_the_settings_is_refused_until_renamed(collect, save_shop, workspace):
    collect(save_shop("range.csv"), date=WEEK_1, name="old")
    before = query(workspace, PRODUCT_QUERY)
    workspace.settings_path.write_text(
        workspace.settings_path.read_text().replace('"old"', '"new one"')
    )
    [report] = collect()
    assert report.has_failed
    rename_source(workspace, *parse_command(report.messages[0])[1:])
    assert collect()[0].outcome == "complete"
    assert query(workspace, PRODUCT_QUERY) == [(*row[:2], "new one", *row[3:]) for row in before]


@pytest.mark.slow
def test_merge_joins_histories_and_keeps_ids_with_user_data(collect, save_shop, workspace):
    collect(save_shop("week1.csv"), date=WEEK_1, name="first")
    collect(save_shop("week2.csv", range(4)), date=WEEK_2, name="second")
    ids = {
        (sku, source): product_id for sku, product_id, source, *_ in query(workspace, PRODUCT_QUERY)
    }
    with open_user_data(workspace) as user_data:
        for key in (("1", "second"), ("2", "first"), ("2", "second")):
            sql = "INSERT INTO shortlist (product_id, added_on) VALUES (?, ?)"
            user_data.connection.execute(sql, [ids[key], WEEK_2])
    with pytest.raises(TrendloomError, match="add --merge"):
        rename_source(workspace, "second", "first")
    result = rename_source(workspace, "second", "first", merge=True)
    assert (result.merged_count, result.conflict_count) == (2, 1)
    assert set(query(workspace, PRODUCT_QUERY)) == {
        ("0", ids["0", "first"], "first", WEEK_1, WEEK_2),
        ("1", ids["1", "second"], "first", WEEK_1, WEEK_2),
        ("2", ids["2", "first"], "first", WEEK_1, WEEK_1),
        ("2", ids["2", "second"], "first", WEEK_2, WEEK_2),
        ("3", ids["3", "second"], "first", WEEK_2, WEEK_2),
    }
    [source] = load_settings(workspace.settings_path).sources
    assert len(source.locations) == 2
    collect()
    assert query(workspace, DAY_QUERY) == [(WEEK_1, 3), (WEEK_2, 4)]
