"""Search on a published workspace, through the command and the query function."""

import csv
import io
from datetime import date

import pytest

from rank.search.queries import search_products
from tests.support.commands import call_main
from tests.support.fixtures import save_photo, save_table
from tests.support.pipeline import run_stages
from warehouse.publication import open_publication
from warehouse.scope import Scope
from warehouse.workspace import Workspace

pytestmark = pytest.mark.slow

LISTINGS = {
    "red": ("Women's Tee", "red tee"),
    "green": ("Men's T-Shirt", "green tee"),
    "jeans": ("Women's Jeans", "jeans"),
    "v-neck": ("Women's Black V Neck Jumper", None),
    "formula": ("=Black Crew Neck Jumper", None),
    "delisted": ("Men's Black V-Neck Tee", None),
}


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    """A workspace without the semantic model, whose last listing is gone on the second day."""
    directory = tmp_path_factory.mktemp("shop")
    rows = [
        {"sku": sku, "name": name, "price": 10, "image": look and save_photo(directory, look).name}
        for sku, (name, look) in LISTINGS.items()
    ]
    days = {date(2026, 1, 5): rows, date(2026, 1, 12): rows[:-1]}
    history = [row | {"date": day} for day, day_rows in days.items() for row in day_rows]
    workspace = Workspace(directory / "workspace")
    run_stages(workspace, save_table(directory / "shop.csv", history))
    return workspace


def search_rows(workspace, *arguments):
    result = call_main(workspace, "search", *arguments, "--csv")
    assert result.returncode == 0, result.stderr
    assert result.stdout.startswith("product_id,sku,name,source,price,score\n")
    return list(csv.DictReader(io.StringIO(result.stdout)))


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        (["men"], {"green"}),
        (["tshirt"], {"red", "green"}),
        (["red", "t-shirt"], {"red"}),
        (["black v-neck"], {"v-neck"}),
        (["sweater"], {"v-neck", "formula"}),
        (["tshirt", "--department", "women"], {"red"}),
        (["women", "--vertical", "trousers"], {"jeans"}),
        (["formula"], {"formula"}),
        (["qwxz plorp"], set()),
    ],
)
def test_words_find_listed_products_by_title_attributes_and_sku(shop, arguments, expected):
    assert {row["sku"] for row in search_rows(shop, *arguments)} == expected


def test_photo_orders_its_category_or_the_products_that_match_the_words(shop, tmp_path):
    photo = save_photo(tmp_path, "green tee", 5)
    assert [row["sku"] for row in search_rows(shop, "--photo", photo)] == ["green", "red"]
    assert [row["sku"] for row in search_rows(shop, "women", "--photo", photo)] == ["red", "jeans"]
    assert len(search_rows(shop, "--photo", photo, "--limit", 1)) == 1


def test_missing_query_or_photo_is_a_named_error(shop, tmp_path):
    assert "Give TEXT" in call_main(shop, "search", " ").stderr
    result = call_main(shop, "search", "--photo", tmp_path / "missing.jpg")
    assert result.returncode == 1 and "missing.jpg: no such file" in result.stderr


def test_semantic_search_reads_other_languages_and_rejects_nonsense(demo, semantic_model):
    with open_publication(demo[0]) as publication:

        def list_names(text, **options):
            return [m.name for m in search_products(publication, Scope(), text, **options)]

        names = list_names("Kleid mit Blumen", limit=10)
        assert len(names) == 10
        assert all("Floral" in name and "Dress" in name for name in names)
        assert list_names("Kleid mit Blumen", limit=5, offset=5) == names[5:]
        assert list_names("qwxz plorp", limit=10) == []
