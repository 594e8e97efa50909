"""`run`, `top`, `sql`, `detect` and `extract`."""

import csv
import gzip
import json
import subprocess
import sys

import pytest
from PIL import Image

from tests.support.commands import call_main, get_user_environment, is_progress_line, run_command
from tests.support.fixtures import draw_garment, encode_image, save_photo, save_table
from tests.support.pipeline import run_stages
from warehouse.workspace import Workspace

INJECTION_NAME = "=1+1 \x1b[2J'); DROP TABLE products; --"
HEAVY_MODULES = {"torch", "prefect", "sklearn", "scrapy", "streamlit", "cv2"}


@pytest.fixture(scope="module")
def published_workspace(tmp_path_factory):
    directory = tmp_path_factory.mktemp("published")
    photo_name = save_photo(directory, "red tee").name
    rows = [
        {"name": INJECTION_NAME, "rating": 5, "reviews": 900, "image": photo_name},
        {"name": "Blue jeans"},
    ]
    workspace = Workspace(directory / "work space")
    run_stages(workspace, save_table(directory / "range.csv", rows), name="shop")
    return workspace


def render_json_ld(value):
    return f'<script type="application/ld+json">{json.dumps(value)}</script>'


@pytest.mark.slow
def test_run_summarises_each_source_and_fails_if_one_failed(workspace, tmp_path):
    valid = save_table(tmp_path / "a" / "good.csv", [{"name": "Tee", "image": "lost.jpg"}])
    invalid = save_table(tmp_path / "a" / "bad.csv", [{"foo": 1}])
    result = run_command(workspace, "run", valid, invalid)
    assert result.returncode == 1
    assert [line for line in result.stdout.splitlines() if "olumns: " not in line][:3] == [
        "a/good.csv: complete, 1 product, 0 photos (0 new), 1 problem",
        f"  {tmp_path}/a/lost.jpg: no such file or directory",
        "a/bad.csv: failed, 0 products, 0 photos (0 new)",
    ]
    assert all(map(is_progress_line, result.stderr.splitlines())), result.stderr
    assert "Tee" in call_main(workspace, "top").stdout


def test_scraped_text_is_escaped_for_terminals_and_spreadsheets(published_workspace):
    output = call_main(published_workspace, "top").stdout
    assert "DROP TABLE products" in output and "\x1b" not in output
    query = "-- A comment.\nSELECT name, -1.5, [1, 2], NULL FROM products"
    rows = csv.reader(call_main(published_workspace, "sql", query, "--csv").stdout.splitlines())
    assert [f"'{INJECTION_NAME}", "-1.5", "[1, 2]", ""] in list(rows)


def test_top_filters_by_vertical(published_workspace):
    output = call_main(published_workspace, "top", "--vertical", "Jeans", "--csv").stdout
    assert [row["name"] for row in csv.DictReader(output.splitlines())] == ["Blue jeans"]


@pytest.mark.parametrize(
    ("arguments", "expected_message"),
    [
        (["top", "--source", "shoop"], "no source 'shoop'. Choose from: shop"),
        (["trends", "--vertical", "tee"], "Choose from: top, outerwear"),
        (["sql", "SELECT nothing FROM products"], "nothing"),
        (["sql", "DROP VIEW products"], "read-only"),
        (["run", "ftp://127.0.0.1/range"], "http://"),
        (["run", "shop", "--currency", "euros"], "currency"),
    ],
)
def test_invalid_input_exits_with_status_1_and_its_cause(
    published_workspace, arguments, expected_message
):
    result = call_main(published_workspace, *arguments)
    assert (result.returncode, result.stdout) == (1, "")
    assert expected_message in result.stderr


def test_nonexistent_workspace_prints_a_hint_and_is_not_created(workspace):
    assert "trendloom demo" in call_main(workspace, "top").stderr
    assert "Name a source" in call_main(workspace, "run").stderr
    assert not workspace.root.exists()


@pytest.mark.parametrize(
    ("argv", "expected_output", "forbidden_modules"),
    [
        (["top"], "Blue jeans", HEAVY_MODULES),
        (["sql", "FROM products"], "Blue jeans", HEAVY_MODULES),
        (["--help"], "Collect data", HEAVY_MODULES | {"duckdb", "numpy", "pydantic"}),
    ],
)
def test_quick_commands_import_no_heavy_library(
    published_workspace, argv, expected_output, forbidden_modules
):
    script = f"import sys; from trendloom.cli.main import main; main({argv}); print(*sys.modules)"
    environment = get_user_environment(TRENDLOOM_WORKSPACE=str(published_workspace.root))
    output = subprocess.check_output([sys.executable, "-c", script], env=environment, text=True)
    assert expected_output in output
    assert not forbidden_modules & set(output.splitlines()[-1].split())


@pytest.mark.slow
def test_detect_prints_boxes_in_original_pixels_and_reports_missing_files(workspace, tmp_path):
    photo, path, size = draw_garment("dress"), tmp_path / "large.jpg", (1500, 2000)
    path.write_bytes(encode_image(Image.fromarray(photo.pixels).resize(size)))
    result = call_main(workspace, "detect", tmp_path / "absent.jpg", path)
    [detection] = map(json.loads, result.stdout.splitlines())
    expected_box = [edge * side for edge, side in zip(photo.garments[0].box, size * 2, strict=True)]
    assert (detection["file"], detection["category"]) == (str(path), "dress")
    assert detection["box"] == pytest.approx(expected_box, abs=100)
    assert result.returncode == 1 and "absent.jpg: no such file" in result.stderr


def test_extract_prints_null_for_unknown_fields(workspace, tmp_path):
    product = {"@type": "Product", "name": "Tee", "image": "/t.jpg", "offers": {"price": "9.50"}}
    path = tmp_path / "page.html.gz"
    path.write_bytes(gzip.compress(render_json_ld(product).encode()))
    output = call_main(workspace, "extract", path, "--url", "https://a.example/t").stdout
    unknown = ("brand", "sku", "list_price", "currency", "in_stock", "rating", "rating_count")
    known = {"file": str(path), "url": "https://a.example/t", "name": "Tee", "price": 9.5}
    expected = dict.fromkeys(unknown) | known | {"images": ["https://a.example/t.jpg"]}
    assert expected.items() <= json.loads(output).items()


def test_extract_prints_the_links_of_a_list_without_product_data(workspace, tmp_path):
    urls = [f"https://a.example/product/{number}" for number in range(3)]
    items = [{"@type": "ListItem", "url": url} for url in urls]
    path = tmp_path / "page.html"
    path.write_text(render_json_ld({"@type": "ItemList", "itemListElement": items}))
    output = call_main(workspace, "extract", path, "--url", "https://a.example/tees").stdout
    assert [json.loads(line)["url"] for line in output.splitlines()] == urls
