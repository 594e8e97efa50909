"""Plans from shops without photos: seasons, inputs, currencies and named plans."""

import csv
import io
import shutil
from dataclasses import replace
from datetime import date, timedelta

import pytest

from flows.local import run_locally
from ingest.rename import rename_source
from rank.planning.briefs import write_brief
from rank.planning.edits import LineKey, delete_all_edits, edit_line, list_edits
from rank.planning.inputs import PlanInputs, load_plan, load_plans, remove_plan, save_plan
from rank.planning.range_plan import plan_range
from rank.planning.sales import import_sales
from rank.planning.shortlist import set_shortlisted
from rank.trackers.store import add_tracker
from tests.support.commands import call_main
from tests.support.fixtures import save_table
from tests.support.pipeline import collect_sources
from tests.support.workspaces import prepend_settings, query_published
from warehouse.publication import open_publication
from warehouse.scope import Scope
from warehouse.taxonomy import GarmentKind
from warehouse.user_data import read_user_data
from warehouse.workspace import Workspace

pytestmark = pytest.mark.slow

LAST_DAY, JUNE, NOVEMBER = date(2025, 1, 7), date(2026, 6, 1), date(2026, 11, 1)
PRICES = {"Camel coat": 150, "Black shorts": 30, "White t-shirt": 20, "Blue jeans": 60}
WEEKS = [LAST_DAY - timedelta(weeks=count) for count in range(0, 57, 4)]


def list_listings(currency, factor=1):
    return [
        {"sku": f"{name} {index}", "name": name, "price": factor * (price + index)}
        | {"currency": currency}
        for name, price in PRICES.items()
        for index in range(9)
    ]


def analyse(workspace, *paths):
    """Read each table as a source named by its stem, and publish."""
    for path in paths:
        collect_sources(workspace, path, date=LAST_DAY, name=path.stem, own=path.stem == "own")
    run_locally(workspace)


@pytest.fixture(scope="module")
def template(tmp_path_factory):
    """The user's shop in GBP, a rival with an exchange rate, and one without."""
    directory = tmp_path_factory.mktemp("plans")
    workspace = Workspace(directory / "workspace")
    prepend_settings(workspace, 'currency = "GBP"\nexchange_rates = { EUR = 0.5 }')
    dresses = [
        {"sku": f"dress {index}", "name": "Green dress", "price": 5000, "currency": "JPY"}
        for index in range(9)
    ]
    tee = {"sku": "red", "name": "Red striped t-shirt", "price": 399, "currency": "EUR"}
    tables = {
        "own": list_listings("GBP"),
        "rival": [*list_listings("EUR", 2), tee | {"list_price": 798}],
        "abroad": dresses,
    }
    add_tracker(workspace, "Stripes", "striped t-shirt")
    add_tracker(workspace, "Unsold", "leather boots")
    analyse(workspace, *(save_table(directory / f"{name}.csv", tables[name]) for name in tables))
    return workspace


@pytest.fixture
def workspace(template, tmp_path):
    return Workspace(shutil.copytree(template.root, tmp_path / "workspace"))


def build_plan(workspace, inputs=None, **fields):
    with open_publication(workspace) as publication:
        return plan_range(workspace, publication, inputs or PlanInputs(**fields))


def count_coats_and_shorts(plan):
    return plan.count_options_by("kind")["coat"], plan.count_options_by("category")["shorts"]


def assert_favours_coats(coat_plan, shorts_plan):
    coats, shorts = count_coats_and_shorts(coat_plan)
    assert coats > 2 * shorts
    coats, shorts = count_coats_and_shorts(shorts_plan)
    assert shorts > 2 * coats


def read_plan_csv(workspace, *arguments):
    result = call_main(workspace, "plan", "--csv", *arguments)
    assert result.returncode == 0, result.stderr
    return list(csv.DictReader(io.StringIO(result.stdout)))


def test_calendar_follows_the_hemisphere(template):
    june, november = (build_plan(template, delivery_date=day) for day in (JUNE, NOVEMBER))
    assert_favours_coats(november, june)
    assert "built-in calendar for the northern hemisphere" in june.notes[0]
    assert_favours_coats(
        *(build_plan(template, delivery_date=day, hemisphere="south") for day in (JUNE, NOVEMBER))
    )


def is_listed_against_calendar(name, day):
    return ("coat" if 4 <= day.month <= 9 else "shorts") in name or "jeans" in name


def test_a_year_of_sales_overrides_the_calendar(workspace, tmp_path):
    sales = [
        {"sku": f"{name} 0", "date": day, "units": 500}
        for name in PRICES
        for day in WEEKS
        if is_listed_against_calendar(name, day)
    ]
    import_sales(workspace, save_table(tmp_path / "sales.csv", sales))
    analyse(workspace)
    june, november = (build_plan(workspace, delivery_date=day) for day in (JUNE, NOVEMBER))
    assert_favours_coats(june, november)
    assert "your own sales" in june.notes[0]


def test_a_year_of_listings_plans_garments_that_have_left_the_shop(tmp_path):
    workspace = Workspace(tmp_path / "history")
    rows = [
        {"sku": f"{name} {index}", "name": name, "price": price, "date": day}
        for name, price in PRICES.items()
        for day in WEEKS
        if is_listed_against_calendar(name, day)
        for index in range(60 if "jeans" in name else 30)
    ]
    analyse(workspace, save_table(tmp_path / "history.csv", rows))
    june, november = (build_plan(workspace, delivery_date=day) for day in (JUNE, NOVEMBER))
    assert_favours_coats(june, november)
    assert "the market's history." in june.notes[0]


def test_every_line_has_a_full_price_in_the_home_currency(workspace):
    [(product_id,)] = query_published(
        workspace, "SELECT product_id FROM products WHERE sku = 'red'"
    )
    set_shortlisted(workspace, True, product_id=product_id)
    plan = build_plan(workspace, delivery_date=JUNE)
    assert plan.currency == "GBP" and "1 EUR = 0.5 GBP" in " ".join(plan.notes)
    [tee] = [line for line in plan.lines if line.key.topic == "product"]
    assert (tee.name, tee.colour, tee.price, tee.options) == ("Red striped t-shirt", "red", 399, 1)
    assert tee.brief == ("T-shirt", "striped", "red")
    assert all(60 <= line.price < 69 for line in plan.lines if line.kind == "jeans")
    [dress] = [line for line in plan.lines if line.category == "dress"]
    assert 20 < dress.price < 160 and "no price in GBP" in dress.evidence


def test_a_tracker_has_a_line_unless_nobody_sells_it(template):
    lines = build_plan(template, delivery_date=JUNE).lines
    assert [
        (line.name, line.role, line.brief.print) for line in lines if line.key.topic == "tracker"
    ] == [("Stripes", "test", "striped")]


def test_constraints_are_met_and_saved_with_the_named_plan(workspace):
    arguments = "--options 20 --mix jeans=50% --min-price 22 --max-price 100 --margin 60 --tax 20"
    rows = read_plan_csv(workspace, "--name=denim", *arguments.split(), "--carry-over=Camel coat 3")
    carried, *others = rows
    assert [carried[name] for name in ("role", "price", "target_cost")] == [
        "carry-over",
        "153.0",
        "51.0",
    ]
    assert all(22 <= float(row["price"]) <= 100 for row in others)
    assert sum(int(row["options"]) for row in rows) == 20
    assert sum(int(row["options"]) for row in rows if row["kind"] == "jeans") == 10
    assert read_plan_csv(workspace, "--name=denim") == rows
    assert "denim,20" in call_main(workspace, "plans", "list", "--csv").stdout
    read_plan_csv(workspace, "--name=denim", "--reset")
    assert load_plan(workspace, "denim").mix == {}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--mix dress=70,top=40", "adds up to 110%"),
        ("--mix frock=10", "no vertical 'frock'"),
        ("--mix dress", "each category once"),
        ("--margin 100", "below 100%"),
        ("--margin nan", "not a percentage"),
        ("--min-price 50 --max-price 20", "above the highest"),
        ("--carry-over hat", "no product 'hat'"),
        ("--for 2020-01-01", "before the last crawl"),
        ("--vertical shoes", "nothing to plan with"),
    ],
)
def test_invalid_input_is_named_and_not_saved(template, arguments, message):
    result = call_main(template, "plan", "--name=invalid", *arguments.split())
    assert result.returncode == 1 and message in result.stderr
    assert list(load_plans(template)) == ["default"]


def test_edits_stay_in_their_plan_which_survives_a_rename(workspace):
    save_plan(workspace, PlanInputs(name="rival's", scope=Scope(sources=["rival"])))
    default_plan = build_plan(workspace)
    line = build_plan(workspace, load_plan(workspace, "rival's")).lines[0]
    edit_line(workspace, "rival's", line.key, "options", 25)
    assert build_plan(workspace) == default_plan

    rename_source(workspace, "rival", "Rival & Co")
    analyse(workspace)
    plan = build_plan(workspace, load_plan(workspace, "rival's"))
    assert plan.inputs.scope.sources == ["Rival & Co"] and plan.count_options() == 40
    assert [(entry.key, entry.options) for entry in plan.lines if entry.is_edited] == [
        (line.key, 25)
    ]
    assert "no source 'gone'" in build_plan(workspace, scope=Scope(sources=["gone"])).notes[0]

    assert call_main(workspace, "plans", "remove", "rival's").returncode == 0
    assert list(load_plans(workspace)) == ["default"]
    assert build_plan(workspace, name="rival's").edited_line_count == 0


def test_every_change_of_a_plan_is_undone_exactly_even_after_a_rename(workspace):
    def load_state():
        with read_user_data(workspace) as user_data:
            edits = list_edits(user_data, "spring")
        return load_plans(workspace), edits

    inputs = PlanInputs(name="spring", scope=Scope(["rival"]), margin=0.6, carry_over_ids=["a"])
    key, states = LineKey("kind", "coat", "beige", "mid"), []
    save_plan(workspace, PlanInputs(name="other"))
    for change, *arguments in (
        (save_plan, inputs),
        (edit_line, "spring", key, "options", 3),
        (save_plan, PlanInputs(name="spring")),
        (delete_all_edits, "spring"),
        (edit_line, "spring", key, "note", "Longer"),
        (remove_plan, "spring"),
    ):
        states.append(load_state())
        change(workspace, *arguments)
    rename_source(workspace, "rival", "Rival & Co")
    for plans, edits in reversed(states):
        if (plan := plans.get("spring")) and plan.scope.sources:
            plans["spring"] = replace(plan, scope=replace(plan.scope, sources=["Rival & Co"]))
        assert call_main(workspace, "plans", "undo", "spring").returncode == 0
        assert load_state() == (plans, edits)
    assert "Choose from: other" in call_main(workspace, "plans", "undo", "spring").stderr


def test_brief_names_the_garment_once():
    brief = write_brief(GarmentKind("dress", None), "red", [("silhouette", "shirt dress")])
    assert brief.shape == "Shirt dress"
