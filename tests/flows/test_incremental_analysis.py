"""After any sequence of changes, an incremental analysis publishes what a full rebuild does."""

import random
import shutil
from datetime import date, timedelta
from itertools import batched, count

import pytest

from flows.context import open_run
from flows.local import run_locally
from ingest.collect import collect_source
from ingest.rename import rename_source
from ingest.sources import select_sources
from rank.matching.decisions import set_decision
from rank.planning.sales import import_sales
from rank.planning.shortlist import set_shortlisted
from rank.pricing.dated_rates import import_rates
from rank.styles.corrections import correct_garment, load_corrections, rename_style
from rank.styles.merges import merge_style, undo_merge
from rank.styles.preview import publish_preview
from rank.trackers.store import add_tracker
from recommend.twins.ratings_import import set_rating
from tests.support.fixtures import save_photo, save_table
from tests.support.workspaces import (
    dump_views,
    list_differing_views,
    prepend_settings,
    query_published,
)
from warehouse.publication import open_publication
from warehouse.removal import remove_source
from warehouse.workspace import Workspace

FIRST_DAY = date(2026, 1, 5)
TITLES = {"red tee": "Red tee", "breton": "Striped top", "jeans": "Straight jeans"}
CURRENCIES = {"own": "GBP", "north": "GBP", "south": "EUR", "west": "GBP"}
DESIGNS = ("red tee", "breton", "red tee", "breton", "jeans")
"""There are enough tops for two styles."""
PRODUCT_COUNT = 24
SIZES = ("S", "M", "L")


class Market:
    """Shops with random listings, and the random changes that a user makes to their workspace."""

    def __init__(self, directory, seed):
        self.directory, self.rng = directory, random.Random(seed)
        self.workspace = Workspace(directory / "workspace")
        self.names = {shop: shop for shop in CURRENCIES}
        self.file_numbers, self.last_week, self.skipped_weeks = count(), 8, [3, 6]
        prepend_settings(self.workspace, 'currency = "GBP"')
        weeks = [week for week in range(self.last_week + 1) if week not in self.skipped_weeks]
        self.collect({shop: self.list_rows(shop, weeks) for shop in CURRENCIES})

    def list_rows(self, shop, weeks):
        """Each week delists the oldest product, and launches one."""
        numbers = [(week, number) for week in weeks for number in range(week, week + PRODUCT_COUNT)]
        return [self.build_row(shop, week, number) for week, number in numbers]

    def build_row(self, shop, week, number):
        design, rng = DESIGNS[number % len(DESIGNS)], self.rng
        sizes = [size for size in SIZES if rng.random() < 0.8]
        return {
            "date": FIRST_DAY + timedelta(weeks=week),
            "sku": f"{shop}-{number}",
            "name": f"{TITLES[design]} {number}",
            "image": save_photo(self.directory, design, number).name if number % 8 else "",
            "price": (20 + number) * rng.choice([1, 1, 1, 0.7]),
            "list_price": 20 + number,
            "currency": CURRENCIES[shop],
            "rating": 3 + number % 5 / 2,
            "rating_count": 5 * week + number + rng.randrange(5),
            "sizes_in_stock": ",".join(sizes),
            "sizes_sold_out": ",".join(size for size in SIZES if size not in sizes),
        }

    def save_rows(self, rows):
        return save_table(self.directory / f"table-{next(self.file_numbers)}.csv", rows)

    def collect(self, rows_by_shop):
        """Read each shop's own file, so that a repeated day replaces the earlier rows."""
        selections = []
        for shop, rows in rows_by_shop.items():
            path = save_table(self.directory / f"{shop}.csv", rows)
            options = {"name": self.names[shop], "own": shop == "own"}
            selections += select_sources(self.workspace, [str(path)], options)
        with open_run(self.workspace) as run:
            for selection in selections:
                assert collect_source(run, selection, None).outcome in ("complete", "cut short")

    def choose_row(self, query):
        return self.rng.choice(query_published(self.workspace, f"{query} ORDER BY ALL"))

    def choose_shop(self):
        return self.rng.choice(list(self.names))

    def crawl_next_week(self):
        self.last_week += 1
        self.collect({shop: self.list_rows(shop, [self.last_week]) for shop in self.names})

    def crawl_late(self):
        shop = self.choose_shop()
        self.collect({shop: self.list_rows(shop, [self.rng.choice(self.skipped_weeks)])})

    def crawl_again(self):
        shop = self.choose_shop()
        self.collect({shop: self.list_rows(shop, [self.rng.choice([2, self.last_week])])})

    def crawl_partially(self):
        self.last_week += 1
        shop = self.choose_shop()
        self.collect({shop: self.list_rows(shop, [self.last_week])[: PRODUCT_COUNT // 3]})

    def rename_style(self):
        [style_id] = self.choose_row("SELECT style_id FROM styles")
        rename_style(self.workspace, style_id, f"Style {self.rng.randrange(10**6)}")

    def toggle_merge(self):
        if merges := load_corrections(self.workspace).merges:
            undo_merge(self.workspace, merges[0].style_id)
            return
        style_id, parent_id = self.choose_row(
            "SELECT a.style_id, b.style_id FROM styles AS a JOIN styles AS b "
            "ON a.category = b.category AND a.style_id != b.style_id"
        )
        with open_publication(self.workspace) as publication:
            merge_style(self.workspace, publication, style_id, into=parent_id)

    def correct_garment(self):
        [key] = self.choose_row("SELECT garment_key FROM garments WHERE is_counted")
        corrections = [{"colour": "green"}, {"category": "dress"}, {"is_excluded": True}]
        correct_garment(self.workspace, key, **self.rng.choice(corrections))

    def shortlist_style(self):
        [style_id] = self.choose_row("SELECT style_id FROM styles")
        set_shortlisted(self.workspace, True, style_id=style_id)

    def add_tracker(self):
        add_tracker(self.workspace, f"Tracker {self.rng.randrange(10**6)}", "striped top")

    def reject_match(self):
        pair = self.choose_row("SELECT product_id, rival_product_id FROM matches")
        set_decision(self.workspace, *pair, is_confirmed=False)

    def rate_product(self):
        [product_id] = self.choose_row("SELECT product_id FROM products")
        set_rating(self.workspace, "Ada", product_id, self.rng.randint(1, 5))

    def import_sales(self):
        day = FIRST_DAY + timedelta(self.rng.randrange(56))
        rows = [{"sku": f"own-{number}", "date": day, "units": number} for number in range(9, 20)]
        import_sales(self.workspace, self.save_rows(rows))

    def import_rates(self):
        rows = [{"date": FIRST_DAY, "currency": "EUR", "rate": self.rng.uniform(0.8, 0.9)}]
        import_rates(self.workspace, self.save_rows(rows))

    def remove_source(self):
        remove_source(self.workspace, self.names.pop("west"))

    def rename_source(self):
        rename_source(self.workspace, "north", "renamed")
        self.names["north"] = "renamed"

    def list_steps(self, edits_per_step):
        """Return every kind of change in groups. New crawls rerun all stages, so they are apart."""
        crawls = [self.crawl_next_week, self.crawl_late, self.crawl_again, self.crawl_partially]
        edits = [self.rename_style, self.toggle_merge, self.correct_garment, self.shortlist_style]
        edits += [self.add_tracker, self.reject_match, self.rate_product]
        edits += [self.import_sales, self.import_rates, self.toggle_merge]
        self.rng.shuffle(crawls)
        self.rng.shuffle(edits)
        steps = [
            *batched(crawls, 2, strict=True),
            *batched(edits, edits_per_step, strict=True),
            (self.rng.choice([self.remove_source, self.rename_source]),),
        ]
        return self.rng.sample(steps, len(steps))


def list_stale_views(workspace):
    """Analyse `workspace`, rebuild a copy of it in full, and return the views that differ."""
    copy = Workspace(workspace.root.with_name("copy"))
    shutil.copytree(workspace.root, copy.root, ignore=shutil.ignore_patterns("cache"))
    copy.cache_directory.mkdir()
    shutil.copy(workspace.inference_cache_path, copy.inference_cache_path)
    run_locally(workspace)
    run_locally(copy)
    stale_views = list_differing_views(dump_views(workspace), dump_views(copy))
    shutil.rmtree(copy.root)
    return stale_views


@pytest.mark.slow
@pytest.mark.parametrize(
    ("seed", "edits_per_step"), [(0, 5), pytest.param(1, 1, marks=pytest.mark.extended)]
)
def test_incremental_analysis_equals_a_full_rebuild(tmp_path, seed, edits_per_step):
    market, history = Market(tmp_path, seed), []
    run_locally(market.workspace)
    for step in market.list_steps(edits_per_step):
        for change in step:
            change()
        publish_preview(market.workspace)
        history.append([change.__name__ for change in step])
        assert list_stale_views(market.workspace) == [], history
