"""Every scope option of every command filters its result."""

import csv
import io

import pytest

from tests.support.commands import call_main, list_commands, list_options
from tests.support.fixtures import save_photo
from tests.support.workspaces import query_published

SCOPE_OPTIONS = {"--source", "--vertical", "--department", "--price"}
# Arguments for each mode of the commands that have several modes or positional arguments.
MODES = {
    "score": ["{photo}"],
    "plan": ["--output {plan}"],
    "search": ["striped", "--photo {photo}"],
    "recommend items": ["{user}", "--item {top}", "--photo {photo}"],
    "recommend complements": ["{trousers}"],
    "recommend outfit": ["{trousers} --fill top"],
}


# The scope of `track add` is stored, not applied. tests/rank/trackers covers the `track` commands.
COMMANDS = {
    name: list_options(command)
    for name, command in list_commands().items()
    if not name.startswith("track ")
}
SCOPED_COMMANDS = [name for name, options in COMMANDS.items() if {"--source", "--price"} & options]


@pytest.fixture(scope="module")
def query_csv(demo, tmp_path_factory):
    """Return a function that runs a command line with `--csv` and returns its rows."""
    workspace, directory = demo[0], tmp_path_factory.mktemp("scope")
    product_query = (
        "SELECT min(product_id) FROM garments "
        "WHERE is_counted AND is_current AND category = '{}' AND department = 'women'"
    )
    values = {
        "photo": save_photo(directory, "red tee"),
        "plan": directory / "plan.xlsx",
        "user": query_published(workspace, "SELECT min(user_id) FROM ratings")[0][0],
        **{
            name: query_published(workspace, product_query.format(name))[0][0]
            for name in ("top", "trousers")
        },
    }

    def run(command_line, *options, expected_status=0):
        arguments = [word.format(**values) for word in command_line.split()]
        result = call_main(workspace, *arguments, "--csv", *options)
        assert result.returncode == expected_status, result.stderr
        return list(csv.DictReader(io.StringIO(result.stdout)))

    return run


@pytest.fixture(scope="module")
def products(demo):
    """The values of each product that the scope options select, by id."""
    query = "SELECT product_id, source, kind, price_band, department FROM prices"
    return {product_id: values for product_id, *values in query_published(demo[0], query)}


@pytest.fixture(scope="module")
def source(demo):
    query = "SELECT min(source) FROM prices WHERE NOT is_own AND style_id IS NOT NULL"
    return query_published(demo[0], query)[0][0]


def test_scoped_commands_have_all_scope_options_and_csv():
    assert {"top", "trends", "cluster", *MODES} <= set(SCOPED_COMMANDS)
    assert [name for name in SCOPED_COMMANDS if (SCOPE_OPTIONS | {"--csv"}) - COMMANDS[name]] == []


@pytest.mark.parametrize(
    "command_line",
    [f"{name} {arguments}" for name in SCOPED_COMMANDS for arguments in MODES.get(name, [""])],
)
def test_every_scope_option_filters_the_result(query_csv, products, source, command_line):
    filters = {
        "--source": source,
        "--vertical": "shirt",
        "--price": "premium",
        "--department": "men",
    }
    # A unisex piece suits an outfit of any department.
    extra_values = ["unisex"] if "{trousers}" in command_line else []
    unfiltered = query_csv(command_line)
    assert unfiltered
    for index, (option, value) in enumerate(filters.items()):
        rows = query_csv(command_line, option, value)
        assert rows != unfiltered, option
        for row in rows:
            # A match pairs an own product with a rival's, and the source selects the rival.
            rival_id = option == "--source" and row.get("rival_product_id")
            if product_id := rival_id or row.get("product_id") or row.get("look_alike_product_id"):
                assert products[product_id][index] in (value, *extra_values), option


def test_scope_filters_named_items_and_is_rejected_for_a_new_item(demo, query_csv):
    command_line = "recommend items {user} --item {top} --item {trousers}"
    assert len(query_csv(command_line)) == 2
    assert [row["category"] for row in query_csv(command_line, "--vertical=top")] == ["top"]
    query_csv("recommend items {user} --photo {photo} --price mid", expected_status=1)


def test_outfit_csv_marks_the_weakest_piece_and_filters_swaps(query_csv):
    rows = query_csv("recommend outfit {top} {trousers}")
    assert sorted(row["role"] for row in rows[:2]) == ["piece", "weakest"]
    assert {row["role"] for row in rows[2:]} <= {"swap"}
    assert len(query_csv("recommend outfit {top} {trousers} --vertical dress")) == 2
