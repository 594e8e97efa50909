"""Twins queries on a small catalogue whose users prefer either tees or jeans."""

import shutil
from types import SimpleNamespace

import numpy as np
import pytest

from flows.local import run_locally
from recommend.twins import queries
from recommend.twins.model_store import get_model_path
from recommend.twins.photo_queries import list_items_similar_to_photo, predict_photo_rating
from recommend.twins.ratings_import import import_ratings, set_rating
from tests.support.commands import call_main
from tests.support.fixtures import save_catalog, save_photo, save_table
from tests.support.pipeline import run_stages
from tests.support.workspaces import query_published
from trendloom.cli.main import main
from warehouse.errors import TrendloomError
from warehouse.scope import Scope
from warehouse.workspace import Workspace

LOOKS = ("red tee", "jeans", "dress")
STARS_BY_GROUP = {"tee": (5, 1, 3), "denim": (1, 5, 3)}


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    """Each design's sixth product is unrated, and each user omits one other product."""
    directory = tmp_path_factory.mktemp("shop")
    unrated, rated = Workspace(directory / "unrated"), Workspace(directory / "rated")
    run_stages(unrated, save_catalog(directory / "range.csv", dict.fromkeys(LOOKS, 6)))
    shutil.copytree(unrated.root, rated.root)
    rows = [
        {"user": f"{group} {number}", "sku": f"{look} {seed}", "rating": stars}
        for group, group_stars in STARS_BY_GROUP.items()
        for look, stars in zip(LOOKS, group_stars, strict=True)
        for number in range(10)
        for seed in range(5)
        if seed != number % 5
    ]
    ratings = save_table(directory / "ratings.csv", rows)
    import_ratings(rated, ratings)
    run_locally(rated)
    ids = dict(query_published(rated, "SELECT sku, product_id FROM products"))
    return SimpleNamespace(unrated=unrated, rated=rated, ids=ids, ratings=ratings)


@pytest.fixture
def copy_workspace(workspace):
    return lambda original: Workspace(shutil.copytree(original.root, workspace.root))


def get_skus(shop, items):
    by_id = {product_id: sku for sku, product_id in shop.ids.items()}
    return [by_id[item.product_id] for item in items]


def test_twins_are_in_the_users_group_and_list_agreed_items(shop):
    twins = queries.list_twins(shop.rated, "tee 0", 50)
    assert sorted(twin.user_id for twin in twins) == [f"tee {n}" for n in range(1, 10)]
    [same] = [twin for twin in twins if twin.user_id == "tee 5"]
    assert len(same.agreed) == same.rated_by_both == 12
    assert get_skus(shop, same.agreed)[0].startswith("red tee") and same.agreed[0].photo_id


def test_recommendations_include_skipped_and_unrated_items(shop):
    best = queries.list_recommendations(shop.rated, "denim 2", 2)
    assert sorted(get_skus(shop, best)) == ["jeans 2", "jeans 5"]
    assert [item.stars for item in best] == [5, 5]
    dresses = queries.list_recommendations(shop.rated, "denim 2", scope=Scope(verticals=["dress"]))
    assert sorted(get_skus(shop, dresses)) == ["dress 2", "dress 5"]


def test_new_item_is_scored_and_matched_from_its_photo(shop, tmp_path):
    photo = save_photo(tmp_path, "red tee", seed=99)
    assert predict_photo_rating(shop.rated, "tee 1", photo).stars >= 4
    assert predict_photo_rating(shop.rated, "denim 1", photo).stars <= 2
    assert {
        sku[:-2] for sku in get_skus(shop, list_items_similar_to_photo(shop.rated, photo, 6))
    } == {"red tee"}
    with pytest.raises(TrendloomError, match=r"ratings\.csv"):
        predict_photo_rating(shop.rated, "tee 1", shop.ratings)


def test_sql_macros_match_the_queries(shop):
    similar = queries.list_similar_items(shop.rated, "jeans 0", 5)
    assert sorted(get_skus(shop, similar)) == [f"jeans {seed}" for seed in range(1, 6)]
    rows = query_published(
        shop.rated, f"SELECT item_id FROM items_like('{shop.ids['jeans 0']}', 5)"
    )
    assert sorted(rows) == sorted((item.item_id,) for item in similar)
    best = queries.list_recommendations(shop.rated, "tee 3", 2)
    rows = query_published(shop.rated, "SELECT item_id, stars FROM recommendations_for('tee 3', 2)")
    assert sorted(rows) == sorted((item.item_id, item.stars) for item in best)
    twins = queries.list_twins(shop.rated, "tee 3")
    rows = query_published(shop.rated, "SELECT user_id, agreed FROM twins_of('tee 3')")
    assert dict(rows) == {t.user_id: [item.item_id for item in t.agreed] for t in twins}


def test_new_user_is_served_immediately_and_folded_in_without_a_refit(shop, copy_workspace):
    workspace = copy_workspace(shop.rated)
    items_to_rate = queries.list_items_to_rate(workspace, "me", 3)
    assert sorted(sku[:-2] for sku in get_skus(shop, items_to_rate)) == sorted(LOOKS)
    for group, group_stars in STARS_BY_GROUP.items():
        for look, stars in zip(LOOKS, group_stars, strict=True):
            set_rating(workspace, "me", shop.ids[f"{look} 0"], stars)
        assert queries.list_twins(workspace, "me")[0].user_id.startswith(group)
    assert get_skus(shop, queries.list_recommendations(workspace, "me", 1))[0].startswith("jeans")
    run_locally(workspace)
    assert query_published(workspace, "FROM twins_of('me')")[0][0].startswith("denim")
    for query in ("SELECT vector FROM rated_items", "FROM raters WHERE user_id != 'me'"):
        assert sorted(query_published(workspace, query)) == sorted(
            query_published(shop.rated, query)
        )
    modified_at = get_model_path(workspace).stat().st_mtime_ns
    run_locally(workspace)
    assert get_model_path(workspace).stat().st_mtime_ns == modified_at


def test_model_of_another_encoder_is_rejected_until_refitted(shop, copy_workspace):
    workspace = copy_workspace(shop.rated)
    np.savez(get_model_path(workspace), **dict(np.load(get_model_path(workspace)), encoder="older"))
    with pytest.raises(TrendloomError, match="encoder has changed"):
        queries.list_twins(workspace, "tee 0")
    run_locally(workspace)
    assert queries.list_twins(workspace, "tee 0") == queries.list_twins(shop.rated, "tee 0")


def test_dashboard_rating_overrides_imports_until_withdrawn(shop, copy_workspace):
    workspace, tee = copy_workspace(shop.rated), shop.ids["red tee 1"]
    set_rating(workspace, "tee 0", tee, 2)
    assert import_ratings(workspace, shop.ratings, replace=True).superseded_count == 1
    assert queries.predict_ratings(workspace, "tee 0", ["red tee 1"])[0].own_stars == 2
    set_rating(workspace, "tee 0", tee, None)
    assert queries.predict_ratings(workspace, "tee 0", ["red tee 1"])[0].own_stars == 5
    set_rating(workspace, "tee 0", tee, None)
    assert tee not in [item.item_id for item in queries.list_own_ratings(workspace, "tee 0")]
    for arguments in (("tee 0", tee, 6), ("tee 0", "no such", 3), (" ", tee, 3)):
        with pytest.raises(TrendloomError):
            set_rating(workspace, *arguments)


def test_first_user_is_served_without_a_fitted_model(shop, copy_workspace, capsys):
    workspace = copy_workspace(shop.unrated)
    command = ["--workspace", str(workspace.root), "recommend"]
    assert main([*command, "twins", "me"]) == 1
    assert "trendloom import ratings" in capsys.readouterr().err
    assert (
        query_published(workspace, "FROM twins_of('me')")
        == query_published(workspace, "FROM ratings")
        == []
    )
    for look, stars in zip(LOOKS, (2, 1, 5), strict=True):
        set_rating(workspace, "me", shop.ids[f"{look} 0"], stars)
    assert queries.list_twins(workspace, "me") == []
    assert main([*command, "items", "me", "--limit", "1"]) == 0
    printed = capsys.readouterr()
    assert "dress" in printed.out and "too few ratings" in printed.err


def test_team_of_three_finds_twins_before_and_after_a_fit(shop, copy_workspace):
    workspace = copy_workspace(shop.unrated)
    skus = ("red tee 0", "red tee 1", "jeans 0", "jeans 1", "dress 0")
    stars_by_user = {"ann": (5, 1, 5, 1, 4), "bo": (5, 1, 5, 1, 5), "cy": (1, 5, 1, 5, 1)}
    for user, user_stars in stars_by_user.items():
        for sku, stars in zip(skus, user_stars, strict=True):
            set_rating(workspace, user, shop.ids[sku], stars)
    expected = {"ann": ["bo"], "bo": ["ann"], "cy": []}

    def list_twin_names():
        return {user: [t.user_id for t in queries.list_twins(workspace, user)] for user in expected}

    assert queries.list_dashboard_raters(workspace) == ["ann", "bo", "cy"]
    assert list_twin_names() == expected
    run_locally(workspace)
    assert list_twin_names() == expected
    [(name, likeness)] = query_published(workspace, "SELECT user_id, likeness FROM twins_of('ann')")
    assert name == "bo" and likeness > 0.5
    assert likeness == pytest.approx(queries.list_twins(workspace, "ann")[0].likeness, abs=0.02)


def test_command_imports_declared_items_into_an_empty_workspace(shop, workspace, tmp_path, capsys):
    items = save_table(tmp_path / "items.csv", [{"id": sku, "name": f"={sku}"} for sku in shop.ids])
    result = call_main(workspace, "import", "ratings", shop.ratings, "--items", items)
    assert "Imported 240 ratings of 15 items by 20 users" in result.stdout, result.stderr
    assert query_published(workspace, "SELECT dimensions, has_skill FROM ratings_model") == [
        (100, True)
    ]
    command = ["--workspace", str(workspace.root), "recommend"]
    main([*command, "twins", "denim 0", "--limit", "1"])
    assert capsys.readouterr().out.splitlines()[1].startswith("denim")
    main([*command, "items", "denim 0", "--limit", "1", "--csv"])
    assert capsys.readouterr().out.splitlines()[1].startswith("jeans 0,,,'=jeans 0,")
