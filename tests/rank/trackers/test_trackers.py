"""Trackers on a planted history without the semantic model, and on the demo with it."""

import csv
import io
import shutil
from copy import replace

import pytest

from ingest.product_lookup import resolve_product_id
from ingest.rename import rename_source
from rank.momentum.movements import list_movements
from rank.trackers import store
from rank.trackers.examples import store_example_photo
from rank.trackers.membership import compute_membership
from rank.trackers.queries import list_tracked_products, suggest_words
from tests.support.barrel_jeans import BARREL_SKUS, create_barrel_workspace
from tests.support.commands import call_main
from tests.support.fixtures import save_photo
from tests.support.workspaces import query_published
from warehouse.errors import TrendloomError
from warehouse.photo_store import open_photo_store
from warehouse.publication import open_publication
from warehouse.scope import Scope
from warehouse.workspace import Workspace

pytestmark = pytest.mark.slow

BLANK = store.Tracker(0, "Test", "", Scope(), (), {}, 0)


@pytest.fixture(scope="module")
def market(tmp_path_factory):
    """The planted history, with an empty tracker and one that the command has added."""
    workspace = create_barrel_workspace(tmp_path_factory.mktemp("barrel"))
    store.add_tracker(workspace, "Wetsuits", "wetsuit")
    result = call_main(workspace, "track", "add", "Barrel", "--text", "barrel-leg jeans")
    assert result.returncode == 0, result.stderr
    assert "15 products, 14 listed now" in result.stdout
    return workspace


@pytest.fixture
def market_copy(market, tmp_path):
    return Workspace(shutil.copytree(market.root, tmp_path / "copy"))


def run_csv(workspace, *arguments):
    result = call_main(workspace, "track", *arguments, "--csv")
    assert result.returncode == 0, result.stderr
    return list(csv.DictReader(io.StringIO(result.stdout)))


def list_members(workspace, publication, **fields):
    membership = compute_membership(workspace, publication, replace(BLANK, **fields))
    return list_tracked_products(publication, membership.select_members())


def find_skus(workspace, **fields):
    with open_publication(workspace) as publication:
        return {product.sku for product in list_members(workspace, publication, **fields)}


def test_barrel_jeans_are_found_over_the_whole_history_and_trending(market):
    assert {row["sku"] for row in run_csv(market, "show", "barrel")} == BARREL_SKUS
    query = "SELECT name, size, status, sell_outs FROM trackers ORDER BY name"
    barrel, wetsuits = query_published(market, query)
    assert (barrel, wetsuits[:3]) == (("Barrel", 14, "trending", 8), ("Wetsuits", 0, "steady"))
    query = "SELECT products FROM tracker_weeks WHERE name = 'Barrel' ORDER BY week"
    weeks = query_published(market, query)
    assert (weeks[0], weeks[-1]) == ((4,), (14,))
    query = "SELECT name, presence, count(*) FROM tracker_products GROUP BY ALL ORDER BY ALL"
    assert query_published(market, query) == [("Barrel", "delisted", 1), ("Barrel", "listed", 14)]
    with open_publication(market) as publication:
        movements = list_movements(publication, Scope(), "trending", 3)
    assert "Barrel" in {
        subject.name for row in movements for subject in (row.subject, *row.related)
    }


def test_list_has_the_shares_of_the_verdict(demo):
    query = "SELECT name, share, share_after, share_before FROM trackers ORDER BY name"
    name, share, *expected_shares = query_published(demo[0], query)[0]
    lines = call_main(demo[0], "track", "list").stdout.splitlines()
    [line] = [line for line in lines if line.startswith(name)]
    assert line.split()[-3:-1] == [f"{share:.1%}" for share in expected_shares]
    assert f"{share:.1%}" not in line


def test_scope_options_limit_trackers_and_their_lists(market):
    south = {f"barrel-{number}" for number in range(1, 14, 2)}
    assert {row["sku"] for row in run_csv(market, "show", "Barrel", "--source=south")} == south
    assert [row["size"] for row in run_csv(market, "list", "--source=south")] == ["7", "0"]
    assert run_csv(market, "show", "Barrel", "--vertical=dress") == []
    assert find_skus(market, text="barrel jeans", scope=Scope(["south"])) == south
    assert find_skus(market, text="barrel jeans", scope=Scope(["removed source"])) == set()


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("barrel bag", {"bag"}),
        ("red t-shirt", {"red tee"}),
        ("barrel coat", set()),
        ("cashmere", {"cashmere", "kaschmir"}),
        ("red or green t-shirt", {"red tee", "green tee"}),
        ("jeans except skinny, straight or curved", BARREL_SKUS),
    ],
)
def test_members_match_every_word_of_an_alternative_and_no_exclusion(market, text, expected):
    assert find_skus(market, text=text) == expected


def test_scope_options_limit_the_borderline_products(market_copy):
    with open_publication(market_copy) as publication:
        answers = {resolve_product_id(publication.database, sku): True for sku in ("0-0", "1-0")}
    store.add_answers(market_copy, store.get_tracker(market_copy, "Barrel").tracker_id, answers)
    rows = run_csv(market_copy, "review", "Barrel", "--limit=200")
    south_rows = run_csv(market_copy, "review", "Barrel", "--limit=200", "--source=south")
    assert {row["source"] for row in rows} == {"north", "south"}
    assert south_rows == [row for row in rows if row["source"] == "south"]
    assert run_csv(market_copy, "review", "Barrel", "--vertical=dress") == []


def test_a_scoped_tracker_follows_a_renamed_source(market_copy):
    store.add_tracker(market_copy, "South", "jeans", scope=Scope(["south"]))
    rename_source(market_copy, "south", "east")
    assert list(store.get_tracker(market_copy, "South").scope.sources) == ["east"]


def test_answers_generalise_and_are_undone_exactly(market_copy):
    before = store.get_tracker(market_copy, "Barrel")
    answers = ["--accept", "curve-0", "curve-1", "curve-2", "--reject", "barrel-0"]
    assert call_main(market_copy, "track", "answer", "Barrel", *answers).returncode == 0
    expected = BARREL_SKUS - {"barrel-0"} | {f"curve-{number}" for number in range(4)}
    assert {row["sku"] for row in run_csv(market_copy, "show", "Barrel")} == expected
    assert call_main(market_copy, "track", "undo", "Barrel").returncode == 0
    assert store.get_tracker(market_copy, "Barrel") == before
    assert {row["sku"] for row in run_csv(market_copy, "show", "Barrel")} == BARREL_SKUS


def test_removal_is_undone_unless_the_name_is_taken(workspace):
    photos, scope = [store.ExamplePhoto("ab", "top")], Scope(["a"], ["top"], "men", ["mid"])
    first_id = store.add_tracker(workspace, "Tees", scope=scope, photos=photos, product_ids=["p"])
    store.add_answers(workspace, first_id, {"p": False, "q": True})
    expected = store.Tracker(first_id, "Tees", "", scope, (*photos,), {"p": False, "q": True}, 1)
    store.remove_tracker(workspace, first_id)
    second_id = store.add_tracker(workspace, "TEES", "tee")
    assert store.find_restorable_id(workspace, "tees") is None
    with pytest.raises(TrendloomError, match="already is a tracker"):
        store.restore_tracker(workspace, first_id)
    store.remove_tracker(workspace, second_id)
    assert store.find_restorable_id(workspace, "tees") == second_id
    store.restore_tracker(workspace, first_id)
    assert store.load_trackers(workspace) == [expected]
    assert [store.undo_answers(workspace, first_id) for _ in range(2)] == [2, 0]
    assert store.get_tracker(workspace, "tees").answers == {"p": True}


@pytest.mark.parametrize(
    ("command_line", "expected"),
    [
        ("add New", "needs words, a photo, or both"),
        ("add BARREL --text jeans", "already is a tracker"),
        ("add New --text jeans --source nowhere", "no source 'nowhere'"),
        ("add New --photo missing.jpg", "--photo missing.jpg: no such file"),
        ("remove Typo", "Choose from: Barrel, Wetsuits"),
        ("answer Barrel --accept typo", "no product 'typo'"),
        ("answer Barrel --accept bag --reject bag", "Both --accept and --reject"),
        ("undo Barrel", "no answers to withdraw"),
    ],
)
def test_bad_input_is_an_error_that_changes_nothing(market, command_line, expected):
    before = store.load_trackers(market)
    result = call_main(market, "track", *command_line.split())
    assert result.returncode == 1 and expected in result.stderr
    assert store.load_trackers(market) == before


def test_a_product_without_a_photo_suggests_words_that_find_it(market):
    with open_publication(market) as publication:
        words = suggest_words(publication, resolve_product_id(publication.database, "gone"))
    assert find_skus(market, text=words) == BARREL_SKUS


def test_a_photo_survives_a_change_of_model(market_copy, demo, tmp_path):
    path = save_photo(tmp_path, "hoodie", seed=1)
    with open_publication(market_copy) as publication:
        photo = store_example_photo(market_copy, publication, path, "")
    assert find_skus(market_copy, photos=(photo,)) == {"hoodie"}
    # The demo's publication has the semantic model, with which the cached embedding is invalid.
    with open_publication(demo[0]) as publication:
        members = list_members(market_copy, publication, photos=(photo,))
    query = "SELECT product_id FROM garments WHERE kind = 'hoodie' AND colour = 'grey'"
    expected_ids = {product_id for (product_id,) in query_published(demo[0], query)}
    assert members and {member.product_id for member in members} <= expected_ids


def test_a_lost_photo_is_a_warning(market):
    photo = store.ExamplePhoto("0" * 24, "top")
    assert photo.photo_id not in open_photo_store(market)
    with open_publication(market) as publication:
        tracker = replace(BLANK, text="barrel jeans", photos=(photo,))
        membership = compute_membership(market, publication, tracker)
    assert len(membership.select_members()) == len(BARREL_SKUS)
    assert "missing from the photo store" in membership.warnings[0]


def test_an_absent_concept_is_empty_until_borderline_products_are_accepted(demo):
    workspace = demo[0]
    with open_publication(workspace) as publication:
        for text in ("ballgown", "toaster", "navy shirt"):  # Its shirts are a lighter blue.
            assert list_members(workspace, publication, text=text) == []
        membership = compute_membership(workspace, publication, replace(BLANK, text="navy shirt"))
        borderline = membership.select_borderline(5)
        answers = dict.fromkeys(borderline["product_id"].to_pylist(), True)
        members = list_members(workspace, publication, text="navy shirt", answers=answers)
    assert len(set(borderline["family_id"].to_pylist())) == 5
    assert answers.keys() < {member.product_id for member in members}
    assert all("shirt" in member.name.lower() for member in members)
