"""A run with the semantic model on MANGO's earrings, shoes and jeans."""

import csv
import io
import zipfile

import pytest
from PIL import Image

from tests.support.commands import call_main
from tests.support.fixtures import REAL_DATA_DIRECTORY, needs_real_data, save_table
from tests.support.pipeline import run_stages
from tests.support.workspaces import prepend_settings, query_published

pytestmark = [needs_real_data, pytest.mark.slow]


def save_mango_sample(directory):
    """Write three products of each type, and a product with a resized copy of a photo."""
    items = list(csv.DictReader((REAL_DATA_DIRECTORY / "outfits" / "items.csv").open()))
    rows = [
        {"sku": f"{name} {index}", "image": item["image"], "price": 20}
        for name in ("Earrings", "Shoes", "Jeans")
        for index, item in enumerate([item for item in items if item["type"] == name][:3])
    ]
    with zipfile.ZipFile(REAL_DATA_DIRECTORY / "outfits" / "images.zip") as archive:
        archive.extractall(directory, [row["image"] for row in rows])
    with Image.open(directory / rows[-1]["image"]) as image:
        image.resize((image.width * 3 // 2, image.height * 3 // 2)).save(directory / "copy.jpg")
    return save_table(directory / "range.csv", [*rows, {"sku": "Jeans copy", "image": "copy.jpg"}])


def test_earrings_are_neither_planned_nor_offered_as_shoes(workspace, semantic_model, tmp_path):
    prepend_settings(workspace, f'semantic_model = "{semantic_model.name}"')
    run_stages(workspace, save_mango_sample(tmp_path / "mango"))

    assert query_published(
        workspace,
        "SELECT DISTINCT split_part(p.sku, ' ', 1), g.category, slot, g.style_id IS NULL "
        "FROM garments AS g JOIN products AS p USING (product_id) JOIN pieces USING (garment_id) "
        "ORDER BY ALL",
    ) == [
        ("Earrings", "jewellery", "jewellery", True),
        ("Jeans", "trousers", "trousers", False),
        ("Shoes", "shoes", "shoes", False),
    ]
    assert query_published(workspace, "SELECT count(DISTINCT design_id) FROM data.photos") == [(9,)]
    plan = call_main(workspace, "plan", "--options", 10, "--csv")
    planned_styles = {row["style"] for row in csv.DictReader(io.StringIO(plan.stdout))}
    assert planned_styles == {
        name for (name,) in query_published(workspace, "SELECT name FROM styles")
    }
    offers = call_main(
        workspace, "recommend", "complements", "Jeans 0", "--vertical=shoes", "--csv"
    )
    offered_ids = {row["product_id"] for row in csv.DictReader(io.StringIO(offers.stdout))}
    shoes = query_published(workspace, "SELECT product_id FROM products WHERE sku LIKE 'Shoes%'")
    assert offered_ids == {product_id for (product_id,) in shoes}
