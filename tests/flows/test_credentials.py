"""Passwords, tokens and session ids are used for requests, and stored only in trendloom.toml."""

import shutil
import sqlite3
from base64 import b64encode
from contextlib import closing
from itertools import count
from pathlib import Path
from urllib.parse import urlsplit
from zipfile import ZipFile

import duckdb
import pytest

from ingest.sources import select_sources
from tests.spiders.crawl.pages import make_product, render_item_list
from tests.spiders.crawl.server import Reply, Server
from tests.support.commands import run_command
from tests.support.fixtures import draw_garment, encode_image, save_table
from tests.support.workspaces import query_published
from trendloom.cli.main import main
from warehouse.ledger import lock_and_migrate
from warehouse.redaction import redact_source_url
from warehouse.scrubbing import finish_scrubbing
from warehouse.settings import load_settings
from warehouse.workspace import Workspace

PASSWORD, TOKEN = "Zq8PASSWORDx1", "Zq8TOKENx2"
PATH_TOKEN = "Zq8PATHx3k"
RELEASED_ARCHIVE = Path(__file__).parents[1] / "compatibility" / "format-3.tar.xz"


class PrivateShop(Server):
    """Needs a password and a token, which it repeats in its links with a new session id."""

    def __init__(self):
        super().__init__()
        self.password, self.token = PASSWORD, TOKEN
        self.default_route = self.respond
        self.session_ids = count()
        self.stored_url = redact_source_url(f"{self.url}/{PATH_TOKEN}")

    def get_url(self, path, prefix=f"/{PATH_TOKEN}"):
        origin = self.url.replace("//", f"//ada:{self.password}@")
        return f"{origin}{prefix}{path}?token={self.token}"

    def respond(self, handler):
        parts = urlsplit(handler.path.removeprefix(f"/{PATH_TOKEN}"))
        expected = f"Basic {b64encode(f'ada:{self.password}'.encode()).decode()}"
        if (handler.headers["Authorization"], parts.query) != (expected, f"token={self.token}"):
            return Reply(status=401)
        if parts.path == "/tees":
            items = [
                make_product(
                    number,
                    sku=None,
                    url=f"/{PATH_TOKEN}/p/{number};jsessionid={next(self.session_ids)}?{parts.query}",
                    image=self.get_url(f"/img/{number}.jpg"),
                )
                for number in (1, 2, 3)
            ]
            return Reply(render_item_list(items), headers={"ETag": '"list"'})
        if parts.path in ("/img/1.jpg", "/img/2.jpg"):
            return Reply(encode_image(draw_garment("red tee", int(parts.path[5])).pixels))
        return Reply(status=404)


@pytest.fixture
def shop():
    with PrivateShop() as server:
        yield server


def find_leaks(workspace):
    """Return the files with a credential in their bytes, or in a value that DuckDB compressed."""
    leaks = []
    for path in filter(Path.is_file, workspace.root.rglob("*")):
        content = path.read_bytes()
        if path.suffix == ".xlsx":
            with ZipFile(path) as workbook:
                content = b"".join(map(workbook.read, workbook.namelist()))
        if path.suffix == ".duckdb":
            with duckdb.connect() as connection:
                connection.execute(f"ATTACH '{path}' AS stored (READ_ONLY)")
                tables = connection.sql("SELECT schema_name, table_name FROM duckdb_tables()")
                for schema, table in tables.fetchall():
                    rows = connection.sql(f'FROM stored."{schema}"."{table}"').fetchall()
                    content += repr(rows).encode()
        if any(secret.encode() in content for secret in (PASSWORD, TOKEN, PATH_TOKEN)):
            leaks.append(str(path.relative_to(workspace.root)))
    return sorted(leaks)


def test_credentials_are_used_and_appear_only_in_the_settings(
    shop, workspace, tmp_path, run, capsys
):
    rows = [
        {"name": f"Tee {number}", "image": shop.get_url(f"/img/{number}.jpg", prefix="")}
        for number in (1, 2, 3)
    ]
    table = save_table(tmp_path / "feed.csv", rows)

    result = run_command(workspace, "run", shop.get_url("/tees"), shop.get_url("/missing"), table)
    for command in (["top", "--csv"], ["doctor"], ["plan", "--options", "2"]):
        main(["--workspace", str(workspace.root), *command])

    output = "".join([result.stdout, result.stderr, *capsys.readouterr()])
    assert f"{shop.stored_url}/missing" in output
    assert f"{shop.stored_url}/p/1" in output
    assert list(workspace.root.rglob("*.xlsx"))
    assert PASSWORD not in output
    assert TOKEN not in output
    assert PATH_TOKEN not in output
    assert find_leaks(workspace) == ["trendloom.toml"]
    assert workspace.settings_path.stat().st_mode & 0o077 == 0
    assert query_published(workspace, "SELECT count(*) FROM photos") == [(4,)]

    query = "SELECT product_id, url, presence FROM products ORDER BY ALL"
    products = query_published(workspace, query)
    shop.password, shop.token = "new-password", "new-token"
    shop.requests.clear()
    rows = [
        {"name": f"Tee {number}", "image": shop.get_url(f"/img/{number}.jpg", prefix="")}
        for number in (1, 2, 3)
    ]
    report = run(shop.get_url("/tees"), save_table(table, rows))

    assert [source.outcome for source in report.sources] == ["complete", "complete"]
    assert len(products) == 6
    assert query_published(workspace, query) == products
    assert {
        urlsplit(request.target).path for request in shop.requests if "/img" in request.target
    } == {"/img/3.jpg", f"/{PATH_TOKEN}/img/3.jpg"}


@pytest.mark.parametrize("prefix", ["", "ftp://", "--unknown=https://"])
def test_a_mistyped_url_is_reported_without_its_credentials(workspace, capsys, prefix):
    argument = f"{prefix}ada:{PASSWORD}@shop.example/tees?token={TOKEN}"
    assert main(["--workspace", str(workspace.root), "run", argument]) in (1, 2)

    message = capsys.readouterr().err
    assert "://shop.example/tees" in message
    assert PASSWORD not in message
    assert TOKEN not in message
    assert find_leaks(workspace) == []


def test_urls_that_differ_only_in_their_tokens_can_be_separate_feeds(workspace):
    def save_and_list(*arguments, **options):
        select_sources(workspace, arguments, options)
        sources = load_settings(workspace.settings_path).sources
        return {source.name: list(source.locations) for source in sources}

    first, second, third, rotated = (f"https://shop.example/feed?token={n}" for n in "abcd")
    both = {"shop.example": [first, second]}
    assert save_and_list(first, second) == save_and_list("shop.example") == both
    assert save_and_list(third, name="Kids") == save_and_list(third) == both | {"Kids": [third]}
    assert save_and_list(rotated, name="Kids") == both | {"Kids": [rotated]}


def insert_released_rows(workspace, shop):
    """Add what format 3 stored for two crawls of `shop`, with another password in the first."""
    location = shop.get_url("/tees")
    with duckdb.connect(workspace.ledger_path) as ledger:

        def insert(table, *values):
            ledger.execute(f"INSERT INTO {table} VALUES ({', '.join('?' * len(values))})", values)

        day = "2026-01-05"
        [(photo_id,)] = ledger.sql("SELECT min(photo_id) FROM photo_origins").fetchall()
        insert("sources", "shop", False, False, None, None)
        insert("runs", 1, "shop", day, "cut short", 3, 3, f"{location}: Could not read {location}.")
        insert("problems", 1, "shop", shop.get_url("/p/9"), "the site answered HTTP 404")
        for run_id, old_location in enumerate([location.replace(":Z", ":oldZ"), location]):
            insert("crawls", "shop", old_location, day, True, 3, run_id)
            insert("yields", "shop", old_location, run_id, 3)
            for number in (1, 2, 3):
                origin = old_location.replace("/tees", f"/img/{number}.jpg")
                ids = (f"pold{number}", origin, 1, f"pold{number}")
                insert("photo_uses", "shop", *ids, None, None, None, "crawl", day, run_id)
                insert("photo_origins", "shop", origin, photo_id, None)
        for number in (1, 2, 3):
            names = (None, shop.get_url(f"/p/{number};jsessionid=0"), f"Tee {number}")
            insert(
                "products", f"pold{number}", "shop", location, *names, *[None] * 5, day, day, False
            )
            insert("observations", f"pold{number}", day, 20, *[None] * 11)
        ledger.execute("CREATE TABLE removed AS SELECT ? AS url", [location]).checkpoint()
        ledger.execute("DROP TABLE removed")
    with duckdb.connect(workspace.user_data_path) as user_data:
        user_data.execute("UPDATE music_keys SET url = ?", [location])
    with duckdb.connect(workspace.published_path) as published:
        published.execute("CREATE TABLE notes AS SELECT ? AS link", [location])
    for path in (
        workspace.get_page_cache_directory("shop") / "page",
        workspace.cache_directory / "dashboard-run.log",
    ):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(location)
    workspace.prefect_directory.mkdir()
    with closing(
        sqlite3.connect(workspace.prefect_directory / "prefect.db", autocommit=True)
    ) as prefect:
        prefect.execute("CREATE TABLE log AS SELECT ? AS message", [f"{location}: failed"])
    with workspace.settings_path.open("a") as settings:
        settings.write(f'\n[[sources]]\nname = "shop"\ndelay = 0\nlocations = ["{location}"]\n')


def test_a_released_workspace_is_scrubbed_and_keeps_its_product_ids(shop, tmp_path, run_flow):
    shutil.unpack_archive(RELEASED_ARCHIVE, tmp_path)
    workspace = Workspace(tmp_path / "workspace")
    insert_released_rows(workspace, shop)
    assert len(find_leaks(workspace)) == 7

    run_flow(workspace, "shop")

    assert find_leaks(workspace) == ["trendloom.toml"]
    assert workspace.settings_path.stat().st_mode & 0o077 == 0
    assert (workspace.kept_directory / "ledger-format-3.duckdb").exists()
    [analyst_copy] = workspace.kept_directory.glob("trendloom-before-*.duckdb")
    with duckdb.connect(analyst_copy, read_only=True) as connection:
        assert connection.sql("FROM notes").fetchall() == [(f"{shop.stored_url}/tees",)]
    query = """
        SELECT product_id, url, presence, count(*)
        FROM products JOIN observations USING (product_id)
        WHERE products.source = 'shop' GROUP BY ALL ORDER BY ALL
    """
    assert query_published(workspace, query) == [
        (f"pold{number}", f"{shop.stored_url}/p/{number}", "listed", 2) for number in (1, 2, 3)
    ]
    assert query_published(workspace, "SELECT count(*) FROM photos WHERE source = 'shop'") == [(3,)]
    assert not shop.get_requests(f"/{PATH_TOKEN}/img")


def test_kept_database_that_cannot_be_scrubbed_is_reported_until_it_can(shop, tmp_path):
    shutil.unpack_archive(RELEASED_ARCHIVE, tmp_path)
    workspace = Workspace(tmp_path / "workspace")
    insert_released_rows(workspace, shop)
    workspace.kept_directory.mkdir(exist_ok=True)
    kept_path, content = workspace.kept_directory / "old.duckdb", workspace.ledger_path.read_bytes()
    kept_path.write_bytes(b"damaged")

    with lock_and_migrate(workspace):
        [warning] = finish_scrubbing(workspace)
        assert warning.startswith(f"{kept_path} is open or damaged")
        kept_path.write_bytes(content)
        assert finish_scrubbing(workspace) == []

    assert find_leaks(workspace) == ["trendloom.duckdb", "trendloom.toml"]
