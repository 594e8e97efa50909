"""Scales a copy of a small workspace, such as the demo's, to any size without running inference.

Each new garment clones a template garment, with noise on its embedding and a hard-linked photo.
"""

import csv
import shutil
from datetime import date, timedelta
from pathlib import Path

import numpy as np
import pyarrow as pa
from PIL import Image

from encode.shapes import EMBEDDING_SIZE
from ingest.storage import refresh_derived_tables
from trendloom.demo.drawing.photos import STUDIO_GREY, draw_packshot
from trendloom.demo.styles import STYLES
from warehouse.arrays import to_matrix
from warehouse.database import Script
from warehouse.ledger import open_ledger
from warehouse.settings import Source
from warehouse.settings_editor import save_sources
from warehouse.workspace import Workspace

SHOP_COUNT = 4
_SHOPS = [f"Shop {number}" for number in range(SHOP_COUNT)]
_EMBEDDING_NOISE_STD = 0.045

_CREATE_TEMPLATES = """
CREATE TEMP TABLE templates AS
SELECT
    row_number() OVER (ORDER BY p.product_id) - 1 AS template_index,
    p.name, p.brand, p.department, g.*
FROM products AS p
JOIN photo_uses USING (product_id)
JOIN photo_origins AS o USING (origin)
JOIN seen.garments AS g USING (photo_id)
WHERE turn = 1;
FROM templates ORDER BY template_index;
"""

# A product is listed in `lifetime` crawls. A tenth of the templates gain demand, a tenth lose it.
_INSERT_CLONES = """
CREATE TEMP TABLE new_products AS
SELECT
    n, clone_embedding, templates.* EXCLUDE (photo_id),
    'p' || sha1(n::VARCHAR)[:11] AS product_id,
    'Shop ' || n % {shop_count} AS source, md5(n::VARCHAR)[:24] AS photo_id,
    'https://shop' || n % {shop_count} || '.example/' || n AS url,
    greatest(start, 0)::INTEGER AS first_crawl,
    least(start + {lifetime} - 1, {crawl_count} - 1)::INTEGER AS last_crawl,
    (hash(n, 1) % 100) ^ 2 / 8000 * {interval_days} AS rating_rate,
    [1, -0.4, 0, 0, 0, 0, 0, 0, 0, 0][
        1 + (hash(templates.name[6:]) % 10)::INTEGER
    ] AS demand_trend
FROM clones JOIN templates USING (template_index);

INSERT INTO sources SELECT DISTINCT source, false, true, NULL, NULL FROM new_products;
INSERT INTO runs SELECT source_run, source, now(), 'complete', count(*), count(*), NULL
FROM new_products, (SELECT max(run_id) AS source_run FROM runs) GROUP BY source, source_run;
INSERT INTO id_namespaces SELECT DISTINCT source, source, true FROM new_products;
INSERT INTO descriptions BY NAME
SELECT product_id, 'S' || n AS sku, url, name, brand || ' ' || n % 50 AS brand,
    'F' || n // 8 || source AS family, department, [url || '.jpg'] AS images, 'crawl' AS medium,
    hash(n) AS description_id
FROM new_products;
INSERT INTO photo_origins SELECT source, url || '.jpg', photo_id, NULL FROM new_products;
INSERT INTO seen.photos
SELECT photo_id, (SELECT any_value(models) FROM seen.photos) FROM new_products;
INSERT INTO seen.garments
SELECT
    photo_id, 1, category, confidence, box, wearer, is_clear, clone_embedding, meanings,
    colour_family, palette
FROM new_products;
INSERT INTO seen.designs SELECT photo_id, photo_id FROM new_products;
SELECT new_products.photo_id, templates.photo_id
FROM new_products JOIN templates USING (template_index);
"""

# Rows are in the order in which daily runs store them.
_INSERT_OBSERVATIONS = """
INSERT INTO observations BY NAME
SELECT
    product_id, DATE '{first_day}' + {interval_days} * crawl::INTEGER AS observed_on,
    (20 + n % 60)
    * if(hash(n, 2) % 9 = 0 AND crawl > first_crawl + {lifetime} / 2, 0.7, 1) AS price,
    'GBP' AS currency, hash(n, crawl) % 20 > 0 AS in_stock,
    if(n % 7 > 0, 3.5 + hash(n, 3) % 15 / 10, NULL) AS rating,
    if(n % 7 > 0, 1 + rating_rate * (
        crawl - first_crawl + hash(n, crawl, 1) % 100 / 110
        + demand_trend * {interval_days} / 182
        * greatest(crawl - {crawl_count} + 91 / {interval_days}, 0) ^ 2
    ), NULL) AS rating_count,
    false AS rating_count_is_rounded, hash(source, observed_on) AS crawl_id,
    hash(n) AS description_id
FROM range({crawl_count}) AS days(crawl), new_products
WHERE crawl BETWEEN first_crawl AND last_crawl
ORDER BY crawl, source, product_id;
"""

_INSERT_CRAWLS = """
CREATE TEMP TABLE changed_products AS SELECT product_id FROM new_products WHERE source = $source;
CREATE TEMP TABLE changed_crawls AS
SELECT DISTINCT crawl_id, observed_on FROM observations
WHERE crawl_id = hash($source, observed_on);
INSERT INTO crawls
SELECT $source, $source || '.csv', observed_on, true, 0, 1, crawl_id, 0, NULL, NULL, NULL
FROM changed_crawls;
"""

_LATEST_LISTINGS = """
SELECT sku, name, brand, family, price, currency, in_stock, rating, rating_count + 1 AS rating_count
FROM products JOIN observations USING (product_id)
WHERE source = $1 AND observed_on = last_seen AND last_seen = $2
"""


def build_large_workspace(
    source_root: Path,
    root: Path,
    garment_count: int,
    *,
    crawl_count: int,
    interval_days: int,
    lifetime: int,
) -> Workspace:
    """Copy `source_root` to `root`, and add garments observed in crawls that end yesterday.

    Args:
        interval_days: Days between consecutive crawls.
        lifetime: The number of crawls that list a product.
    """
    workspace = Workspace(Path(shutil.copytree(source_root, root)))
    rng = np.random.default_rng(1)
    with open_ledger(workspace) as ledger:
        database = ledger.connection
        embeddings = to_matrix(
            database.sql(_CREATE_TEMPLATES).to_arrow_table()["embedding"], EMBEDDING_SIZE
        )
        template_indices = np.repeat(rng.integers(len(embeddings), size=garment_count // 8 + 1), 8)[
            :garment_count
        ]
        embeddings = embeddings[template_indices] + rng.normal(
            0, _EMBEDDING_NOISE_STD, (garment_count, EMBEDDING_SIZE)
        ).astype("f4")
        embeddings /= np.linalg.norm(embeddings, axis=1, keepdims=True)
        max_start = crawl_count - lifetime
        clones = {
            "n": np.arange(garment_count),
            "template_index": template_indices,
            "start": rng.integers(-max_start // 4, max_start + max_start // 4 + 1, garment_count),
            "clone_embedding": pa.FixedSizeListArray.from_arrays(
                embeddings.ravel(), EMBEDDING_SIZE
            ),
        }
        database.register("clones", pa.table(clones))
        first_day = date.today() - timedelta(1 + interval_days * (crawl_count - 1))
        parameters = {
            "crawl_count": crawl_count,
            "interval_days": interval_days,
            "lifetime": lifetime,
            "shop_count": SHOP_COUNT,
        }
        photo_id_pairs = database.execute(_INSERT_CLONES.format(**parameters)).fetchall()
        database.execute(_INSERT_OBSERVATIONS.format(first_day=first_day, **parameters))
        for shop in _SHOPS:
            ledger.execute(Script(_INSERT_CRAWLS), source=shop)
            refresh_derived_tables(ledger, shop, run_id=1)
    for clone_id, template_id in photo_id_pairs:
        path = workspace.photo_directory / clone_id[:2] / f"{clone_id}.jpg"
        path.parent.mkdir(exist_ok=True)
        path.hardlink_to(workspace.photo_directory / template_id[:2] / f"{template_id}.jpg")
    return workspace


def write_current_tables(workspace: Workspace, new_product_count: int) -> list[str]:
    """Write each shop's table for today, with newly drawn products, and return the source names."""
    rng, sources = np.random.default_rng(2), []
    with open_ledger(workspace) as ledger:
        for shop in _SHOPS:
            result = ledger.connection.execute(
                _LATEST_LISTINGS, [shop, date.today() - timedelta(1)]
            )
            header = [*(column[0] for column in result.description), "image"]
            rows = [[*row, ""] for row in result.fetchall()]
            for number in range(new_product_count // SHOP_COUNT):
                style = STYLES[number % len(STYLES)]
                design = style.sample_design(style.shades[0], int(rng.integers(2**32)), rng)
                photo = f"{shop} {number}.jpg"
                Image.fromarray(draw_packshot(design, STUDIO_GREY).pixels).save(
                    workspace.root / photo
                )
                rows.append([f"N{number}", style.title, "", "", 30, "GBP", True, "", "", photo])
            with (workspace.root / f"{shop}.csv").open("w", newline="") as file:
                csv.writer(file).writerows([header, *rows])
            sources.append(Source(name=shop, locations=(f"{shop}.csv",), simulated=True))
    save_sources(workspace.settings_path, sources)
    return [source.name for source in sources]
