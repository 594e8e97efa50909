"""`plan` and `cluster`."""

import csv
import io
import re
import shutil
from collections import Counter
from datetime import date, timedelta

import pytest
from openpyxl import load_workbook

from rank.planning.inputs import PlanInputs
from rank.planning.range_plan import plan_range
from rank.planning.sales import import_sales
from rank.planning.shortlist import set_shortlisted
from report.plan_board import build_plan_board
from report.plan_workbook import build_plan_workbook
from tests.support.commands import call_main
from tests.support.fixtures import save_catalog, save_table
from tests.support.workspaces import query_published
from warehouse.errors import TrendloomError
from warehouse.publication import open_publication
from warehouse.scope import Scope
from warehouse.user_data import open_user_data
from warehouse.workspace import Workspace

DELIVERY_DATE = date.today() + timedelta(weeks=4)


def compute_plan(workspace, **fields):
    inputs = PlanInputs(**{"option_count": 20, "delivery_date": DELIVERY_DATE} | fields)
    with open_publication(workspace) as publication:
        return plan_range(workspace, publication, inputs)


def count_options_by_colour(plan):
    counts = Counter()
    for line in plan.lines:
        counts[line.name.split()[0]] += line.options
    return counts


def test_plan_writes_a_workbook_with_evidence_and_photos(demo, tmp_path):
    workspace = Workspace(shutil.copytree(demo[0].root, tmp_path / "copy"))
    # The styles that deserve a test are sweaters, so the delivery must be in their season.
    hemisphere = "south" if 2 <= DELIVERY_DATE.month <= 7 else "north"
    arguments = "--options", 40, "--for", DELIVERY_DATE, "--hemisphere", hemisphere
    result = call_main(workspace, "plan", *arguments)
    workbook_path = result.stdout.splitlines()[-1]
    workbook = load_workbook(workbook_path)
    header, *rows = workbook["Plan"].iter_rows(values_only=True)
    assert (header[6:9], header[13]) == (("Options", "Stage", "Evidence"), "Note")
    lines = [dict(zip(header, row, strict=True)) for row in rows]
    counts = Counter()
    for line in lines:
        counts[line["Role"]] += line["Options"]
    assert all(line["Price (GBP)"] % 1 == 0 for line in lines)
    assert counts.total() == 40 and counts["trend"] >= 12 and 0 < counts["test"] <= 4
    statuses = dict(
        query_published(workspace, "SELECT name, status FROM subjects WHERE topic != 'pool'")
    )
    assert {statuses[line["Style"]] for line in lines if line["Role"] == "trend"} == {"trending"}
    assert "lagging" not in {statuses[line["Style"]] for line in lines}
    assert all(
        re.search(r"in [1-4] shops? from", line["Evidence"])
        for line in lines
        if line["Role"] != "test"
    )
    assert len(workbook["Plan"]._images) >= len(lines) and workbook["Left out"].max_row > 3
    assert "Your own sales" in result.stderr and "beyond" not in result.stderr

    result = call_main(workspace, "plan", "--for", DELIVERY_DATE + timedelta(weeks=30))
    assert "beyond what the history supports" in result.stderr
    result = call_main(workspace, "plan", "--for", DELIVERY_DATE)
    assert result.stdout.splitlines()[-1] != workbook_path


@pytest.mark.parametrize("month", [5, 9])
def test_top_riser_gets_more_than_a_blouse_that_sells_below_average(demo, month):
    delivery_date = date(date.today().year + 1, month, 1)
    scope = Scope(department="women")
    plan = compute_plan(demo[0], scope=scope, option_count=40, delivery_date=delivery_date)
    risers = [line.verdict for line in plan.lines if line.verdict.status == "trending"]
    top_riser = max(risers, key=lambda verdict: verdict.momentum)
    counts = plan.count_options_by("name")
    [blouse] = {
        line.name for line in plan.lines if (line.key.topic, line.kind) == ("style", "blouse")
    }
    assert counts[top_riser.name] > counts[blouse]
    assert all(counts[verdict.name] >= 2 for verdict in risers)
    assert "Jeans" not in counts, "The rising tracker has all the jeans without a photo."


def test_shortlisted_product_has_its_own_line_and_photo_on_the_board(demo, tmp_path):
    workspace = Workspace(shutil.copytree(demo[0].root, tmp_path / "copy"))
    [(product_id, *expected)] = query_published(
        workspace,
        "SELECT product_id, colour, comparable_full_price, photo_id "
        "FROM prices JOIN garments USING (product_id) "
        "WHERE print = 'graphic' ORDER BY full_price DESC, product_id LIMIT 1",
    )
    set_shortlisted(workspace, True, product_id=product_id)
    plan = compute_plan(workspace, name="<b>Spring</b>", margin=0.5)
    [line] = [line for line in plan.lines if line.key.subject == product_id]
    assert [line.colour, line.price, *(item.photo_id for item in line.examples)] == expected
    assert line.brief.print == "graphic" and "t-shirt" in line.brief.shape.lower()
    board = build_plan_board(workspace, plan).decode()
    photo_count = sum(bool(entry.examples[0].photo_id) for entry in plan.lines)
    assert board.count('src="data:image/jpeg') == photo_count > 0
    assert board.count("Target cost") == len(plan.lines)
    assert "&lt;b&gt;Spring" in board and f"{line.price / 2:.2f} GBP" in board


def test_cluster_compares_a_magazine_with_a_shop_and_scores_every_method(demo):
    sources = {"Warp Notes (simulated)", "Zipwick (simulated)"}
    output = call_main(
        demo[0], "cluster", *(f"--source={name}" for name in sources), "--csv"
    ).stdout
    assert {row["source"] for row in csv.DictReader(io.StringIO(output))} == sources
    output = call_main(demo[0], "cluster", "--compare", "--vertical", "top", "--csv").stdout
    assert len(output.splitlines()) == 6 and "top,spectral" in output


def test_sales_shift_the_plan_and_a_snapshot_yields_no_trend_options(run, workspace, tmp_path):
    product_counts = {"red tee": 10, "green tee": 10}
    run(save_catalog(tmp_path / "own.csv", product_counts, price="EUR 20", url=""), own=True)
    plan = compute_plan(workspace)
    assert count_options_by_colour(plan) == {"Red": 10, "Green": 10}
    assert plan.count_options_by("role") == {"core": 20} and "no history" in plan.notes[1]
    assert {line.price for line in plan.lines} == {20} and plan.currency == "EUR"

    sales = [
        {"SKU": f"{design_name} {seed}", "Date": date.today(), "Qty": units}
        for design_name, units in (("red tee", 30), ("green tee", 10))
        for seed in range(10)
    ]
    for _ in range(2):
        import_sales(workspace, save_table(tmp_path / "sales.csv", sales))
    invalid_path = save_table(tmp_path / "invalid.csv", [sales[0], sales[0] | {"SKU": "hat"}])
    with pytest.raises(TrendloomError, match="row 3: there is no product 'hat'"):
        import_sales(workspace, invalid_path)
    run()
    assert query_published(workspace, "SELECT sum(units) FROM sales") == [(400,)]
    plan = compute_plan(workspace)
    assert count_options_by_colour(plan) == {"Red": 14, "Green": 6}
    workbook = load_workbook(io.BytesIO(build_plan_workbook(workspace, plan)))
    assert workbook.sheetnames == ["Summary", "Plan"]

    with open_user_data(workspace) as user_data:
        user_data.connection.execute("DELETE FROM sales")
    import_sales(workspace, save_table(tmp_path / "partial.csv", sales[:1] + sales[10:]))
    run()
    assert count_options_by_colour(compute_plan(workspace)).most_common(1)[0][0] == "Green"
