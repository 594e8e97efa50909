"""Popularity prediction and photo scoring, end to end on rendered garments."""

import json
import shutil

import numpy as np
import pytest
from PIL import Image, ImageDraw

from rank.popularity.photo_scoring import score_photo
from rank.popularity.queries import get_prediction_skill, list_predicted_garments
from rank.styles.embedding_index import get_embedding_index
from rank.styles.look_alikes import find_item_look_alikes
from tests.support.fixtures import draw_garment, encode_image, save_photo, save_table
from tests.support.pipeline import run_stages
from tests.support.workspaces import query_published
from trendloom.cli.main import main
from warehouse.database import connect
from warehouse.errors import TrendloomError
from warehouse.publication import open_publication
from warehouse.scope import Scope
from warehouse.workspace import Workspace

STARS = {"red tee": 4.5, "green tee": 3.3, "breton": 3.9}
DESIGNS = 60


def create_listing(directory, look, seed, **columns):
    name, image = f"Brand{seed} {look}", save_photo(directory, look, seed).name
    return {"sku": f"{look} {seed}", "name": name, "image": image, **columns}


def create_rated_listings(directory):
    noise = iter(np.random.default_rng(0).normal(0, 0.15, DESIGNS))
    return [
        create_listing(
            directory, look, seed, rating=round(stars + next(noise), 1), reviews=100 + seed
        )
        for look, stars in STARS.items()
        for seed in range(DESIGNS // len(STARS))
    ]


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    """Red is rated high and green low. Three listings and two magazine photos are unrated."""
    directory = tmp_path_factory.mktemp("shop")
    rows = [create_listing(directory, look, 50) for look in ("jeans", "green tee", "red tee")]
    rows += create_rated_listings(directory)
    rows.append(rows[-1] | {"sku": "same photo", "name": "Other tee", "reviews": 7})
    rows.append(rows[-2] | create_listing(directory, "breton", 51, name="Brand19 breton, again"))
    for look in ("red tee", "green tee"):
        save_photo(directory / "magazine", look, 60)
    workspace = Workspace(directory / "workspace")
    run_stages(workspace, save_table(directory / "range.csv", rows), directory / "magazine")
    return workspace


@pytest.fixture(scope="module")
def shuffled(shop, tmp_path_factory):
    """The same shop, with its ratings permuted."""
    directory = shop.root.parent
    workspace = Workspace(shutil.copytree(shop.root, tmp_path_factory.mktemp("copy") / "it"))
    rows = create_rated_listings(directory)
    stars = np.random.default_rng(0).permutation([row["rating"] for row in rows])
    rows = [row | {"rating": rating} for row, rating in zip(rows, stars, strict=True)]
    run_stages(
        workspace,
        save_table(directory / "range.csv", [*rows, create_listing(directory, "red tee", 50)]),
    )
    return workspace


def score_image(workspace, image, **options):
    with open_publication(workspace) as publication:
        return score_photo(workspace, publication, encode_image(image), Scope(), **options)


def to_stars(popularity):
    return 1 + 4 * popularity


def draw_tee_sketch():
    half = [
        (0, 125),
        (35, 115),
        (50, 90),
        (125, 115),
        (205, 220),
        (145, 260),
        (115, 215),
        (120, 510),
    ]
    outline = [*half, *((-x, y) for x, y in reversed(half))]
    paper = Image.new("RGB", (500, 600), "white")
    ImageDraw.Draw(paper).line([(250 + x, y) for x, y in outline], "black", 3)
    return paper


def test_duplicate_photos_and_hidden_colourways_are_not_examples(shop):
    query = "SELECT examples, held_out_groups, has_skill FROM prediction_skill"
    assert query_published(shop, query) == [(DESIGNS, DESIGNS // len(STARS), True)] * 2


def test_ranking_orders_rated_then_predicted_then_unknown(shop):
    *rated, red, green, jeans = query_published(
        shop,
        "SELECT sku, is_predicted, popularity_low, popularity, popularity_high "
        "FROM ranking JOIN products USING (product_id) ORDER BY rank",
    )
    assert not any(is_predicted for _, is_predicted, *_ in rated)
    assert (red[:2], green[:2]) == (("red tee 50", True), ("green tee 50", True))
    assert green[2] < green[3] < green[4] < red[2] < red[3] < red[4]
    assert to_stars(red[3]) == pytest.approx(STARS["red tee"], abs=0.2)
    assert jeans == ("jeans 50", False, None, None, None)


def test_predictions_are_not_stored_as_ratings(shop):
    query = "SELECT count(*), count(popularity) FROM data.ranking WHERE is_predicted"
    assert query_published(shop, query) == [(2, 0)]


def test_magazine_garments_are_predicted_from_photos(shop):
    with open_publication(shop) as publication:
        rows = list_predicted_garments(publication, Scope(), 10)
        assert list_predicted_garments(publication, Scope(), 2, offset=1) == rows[1:3]
        assert list_predicted_garments(publication, Scope(verticals=["dress"]), 10) == []
    red, green = (row for row in rows if row.product_id is None)
    assert len(rows) == 4 and red.place <= 2 < green.place
    assert (red.evidence, red.is_for_own_source) == ("photo", False)
    with open_publication(shop) as publication:
        photo = shop.root.parent / "magazine" / "red tee 60.jpg"
        [same] = score_photo(shop, publication, photo, Scope())
    assert same.prediction.popularity == pytest.approx(red.popularity, abs=1e-4)


def test_new_photo_gets_prediction_style_and_look_alikes(shop):
    [green] = score_image(shop, draw_garment("green tee", 70).pixels, limit=4)
    assert to_stars(green.prediction.popularity) == pytest.approx(STARS["green tee"], abs=0.2)
    assert "green" in green.style.name.lower()
    assert [other.colour for other in green.look_alikes] == ["green"] * 4


def test_unrated_category_gets_no_prediction(shop):
    [jeans] = score_image(shop, draw_garment("jeans", 70).pixels)
    assert jeans.prediction is None and "trousers" in jeans.verdict
    assert [other.name for other in jeans.look_alikes] == ["Brand50 jeans"]


def test_line_sketch_is_classified(shop):
    [sketch] = score_image(shop, draw_tee_sketch())
    assert sketch.category == "top" and len(sketch.look_alikes) == 5


def test_full_image_is_encoded_without_a_detection(shop):
    [forced] = score_image(shop, draw_garment("red tee", 70).pixels, category="trousers")
    assert (forced.category, forced.confidence, forced.box) == ("trousers", None, (0, 0, 1, 1))
    with pytest.raises(TrendloomError, match="no garment"):
        score_image(shop, Image.new("RGB", (300, 400), "white"))


def test_look_alikes_exclude_the_query_and_duplicate_photos(shop):
    [(product,)] = query_published(shop, "SELECT product_id FROM products WHERE sku = 'breton 0'")
    with open_publication(shop) as publication:
        others = find_item_look_alikes(publication, product, Scope(), 100)
        with pytest.raises(TrendloomError, match="no garment"):
            find_item_look_alikes(publication, "nothing", Scope(), 5)
    similarities = [other.likeness for other in others]
    assert "breton" in others[0].name and similarities == sorted(similarities, reverse=True)
    assert product not in [other.product_id for other in others]
    assert len({other.photo_id for other in others}) == len(others)


def test_shuffled_ratings_give_look_alikes_but_no_prediction(shuffled):
    assert query_published(shuffled, "FROM predictions") == []
    assert query_published(shuffled, "FROM ranking WHERE is_predicted") == []
    [red] = score_image(shuffled, draw_garment("red tee", 70).pixels)
    assert red.prediction is None and "does not" in red.verdict and red.look_alikes


def test_embedding_index_is_cached_per_publication(shop, shuffled):
    def load_index(workspace):
        with open_publication(workspace) as publication:
            return get_embedding_index(publication)

    assert load_index(shop) is load_index(shop)
    assert len(load_index(shuffled).embeddings) < len(load_index(shop).embeddings)


def test_unchanged_examples_are_not_refitted(shuffled):
    def get_state():
        mtimes = [path.stat().st_mtime_ns for path in shuffled.cache_directory.glob("popularity-*")]
        return mtimes, query_published(shuffled, "FROM prediction_skill")

    before = get_state()
    run_stages(shuffled)
    assert get_state() == before and len(before[0]) == 2


def test_changed_encoder_raises_an_error(shop, workspace):
    workspace.root.mkdir()
    with connect(shutil.copy(shop.published_path, workspace.published_path)) as connection:
        connection.execute("UPDATE data.workspace SET encoder = 'older'")
    with pytest.raises(TrendloomError, match="encoder has changed"):
        score_image(workspace, draw_garment("red tee").pixels)


def test_score_command_continues_after_an_unreadable_file(shop, tmp_path, capsys):
    (invalid_path := tmp_path / "notes.jpg").write_text("no photo")
    command = [
        "--workspace",
        str(shop.root),
        "score",
        str(invalid_path),
        str(shop.root.parent / "magazine"),
    ]
    assert main([*command, "--json"]) == 1
    printed = capsys.readouterr()
    green, red = (json.loads(line)["prediction"] for line in printed.out.splitlines())
    assert green["popularity"] < red["popularity"] and "notes.jpg: not a photo" in printed.err
    main(command)
    assert capsys.readouterr().out.count("Predicted: ") == 2


def test_demo_has_prediction_skill(demo):
    with open_publication(demo[0]) as publication:
        assert get_prediction_skill(publication)["photo"].spearman > 0.3
        rows = list_predicted_garments(publication, Scope(), 100)
    assert {row.product_id is None for row in rows} == {True, False}
