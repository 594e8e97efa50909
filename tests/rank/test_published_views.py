"""Rankings and styles in the published views, end to end on inputs with known results."""

import numpy as np
from PIL import Image

from rank.catalog.queries import get_totals
from rank.popularity.queries import list_top_products
from tests.support.fixtures import (
    GARMENT_DESIGNS,
    draw_garment,
    encode_image,
    save_catalog,
    save_photo,
    save_table,
)
from tests.support.workspaces import query_published
from trendloom.demo.drawing.photos import Design, draw_look
from warehouse.publication import open_publication
from warehouse.scope import Scope


def list_top_names(workspace, **scope):
    with open_publication(workspace) as publication:
        return [product.name for product in list_top_products(publication, Scope(**scope), 100)]


def create_rated_row(name, rating, count, **columns):
    return {"sku": name, "name": name, "rating": rating, "reviews": count, **columns}


def test_many_high_ratings_outrank_few_perfect_ones(run, workspace, tmp_path):
    rows = [
        create_rated_row("unrated", "", ""),
        create_rated_row("few", 5, 10),
        create_rated_row("many", 4.7, 50),
    ]
    run(save_table(tmp_path / "range.csv", rows))
    assert list_top_names(workspace) == ["many", "few", "unrated"]
    [many, _, unrated] = query_published(
        workspace,
        "SELECT popularity_low, popularity, popularity_high, flipkart_popularity "
        "FROM ranking ORDER BY rank",
    )
    assert 0 < many[0] < many[1] < many[2] < 1
    assert np.isclose(many[3], 4.7 * (15 + 50) / (50 + 5 * 4.7))
    assert unrated == (None,) * 4


def test_source_with_more_ratings_does_not_dominate(collect, run, workspace, tmp_path):
    for shop, bonus, count in (("big", 0.4, 3001), ("small", 0, 31)):
        rows = [create_rated_row(f"{shop}{n}", 3.5 + bonus + n / 20, count + n) for n in range(20)]
        collect(save_table(tmp_path / f"{shop}.csv", rows), name=shop)
    run()
    assert sorted(list_top_names(workspace)[:4]) == ["big18", "big19", "small18", "small19"]
    assert list_top_names(workspace, sources=["small"])[:2] == ["small19", "small18"]


def test_colourways_are_listed_once_and_change_no_popularity(run, workspace, tmp_path):
    rows = [create_rated_row(f"tee{n}", 3 + n / 5, 40 + n, family=n) for n in range(9)]
    query = "SELECT DISTINCT popularity FROM ranking ORDER BY 1"
    run(save_table(tmp_path / "range.csv", rows))
    before = query_published(workspace, query)
    rows += [rows[-1] | {"sku": f"colour {n}"} for n in range(10)]
    run(save_table(tmp_path / "range.csv", rows))
    assert query_published(workspace, query) == before
    assert list_top_names(workspace) == [f"tee{n}" for n in reversed(range(9))]


def test_shared_ratings_identify_colourways(run, workspace, tmp_path):
    pooled = [create_rated_row(f"Acme crew tee {colour}", 4.4, 581) for colour in ("red", "blue")]
    chance = [create_rated_row(f"Acme crew tee no. {n}", 4.0, 12) for n in (1, 2)]
    run(save_table(tmp_path / "range.csv", pooled + chance))
    assert len(list_top_names(workspace)) == 3


def test_snapshot_status_follows_style_size(run, workspace, tmp_path):
    run(save_catalog(tmp_path / "a" / "range.csv", {"breton": 16, "red tee": 10, "hoodie": 4}))
    styles = "SELECT size, status, basis FROM styles ORDER BY size DESC"
    assert query_published(workspace, styles) == [
        (16, "trending", "snapshot"),
        (10, "steady", "snapshot"),
        (4, "lagging", "snapshot"),
    ]
    assert query_published(workspace, "SELECT name, share FROM styles WHERE size = 10") == [
        ("Red t-shirts", 10 / 30)
    ]
    before = dict(query_published(workspace, "SELECT garment_id, style_id FROM garments"))
    run(save_catalog(tmp_path / "b" / "range.csv", {"green tee": 11}), name="b")
    after = dict(query_published(workspace, "SELECT garment_id, style_id FROM garments"))
    assert before.items() <= after.items()
    assert query_published(
        workspace, "SELECT name, size, share FROM styles_in(from_sources := ['b'])"
    ) == [("Green t-shirts", 11, 1)]


def test_duplicate_photos_do_not_change_shares(run, workspace, tmp_path):
    run(save_catalog(tmp_path / "range.csv", {"breton": 12, "red tee": 8}))
    before = query_published(workspace, "SELECT style_id, size, share FROM styles ORDER BY 1")
    copy = (
        Image.fromarray(draw_garment("breton", 3).pixels).crop((8, 20, 380, 500)).resize((279, 360))
    )
    (tmp_path / "blog").mkdir()
    (tmp_path / "blog" / "copy.webp").write_bytes(encode_image(copy, "WEBP", quality=70))
    save_photo(tmp_path / "blog", "breton", 4)
    run(tmp_path / "blog")
    assert (
        query_published(workspace, "SELECT style_id, size, share FROM styles ORDER BY 1") == before
    )
    assert query_published(workspace, "SELECT count(*), count(DISTINCT design_id) FROM photos") == [
        (22, 20)
    ]


def test_title_selects_the_primary_garment(run, workspace, tmp_path):
    outfit = draw_look(
        [Design(*GARMENT_DESIGNS["red tee"]), Design(*GARMENT_DESIGNS["jeans"])], (235, 228, 215)
    )
    (tmp_path / "look.jpg").write_bytes(encode_image(outfit.pixels, quality=90))
    names = ("Slim Jeans", "Striped Polo", "Leather Bag")
    run(save_table(tmp_path / "range.csv", [{"name": n, "image": "look.jpg"} for n in names]))
    assert query_published(
        workspace,
        "SELECT name, g.category, g.kind, pattern, fit, colour FROM garments AS g "
        "JOIN products USING (product_id) WHERE is_primary ORDER BY name",
    ) == [
        ("Slim Jeans", "trousers", "jeans", None, "slim", "blue"),
        ("Striped Polo", "top", "polo", "striped", None, "red"),
    ]
    assert list_top_names(workspace, verticals=["jeans"]) == ["Slim Jeans"]
    workspace.settings_path.write_text(workspace.settings_path.read_text().replace("[]", '["bag"]'))
    assert list_top_names(workspace) == ["Leather Bag"]


def test_a_photo_without_a_garment_is_counted(run, workspace, tmp_path):
    directory = save_photo(tmp_path / "looks", "dress").parent
    Image.new("RGB", (300, 400), "ivory").save(directory / "wall.png")
    run(directory)
    with open_publication(workspace) as publication:
        totals = get_totals(publication)
    assert (totals.photos, totals.photos_without_garments, totals.garments) == (2, 1, 1)
