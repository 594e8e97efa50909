"""Simulated markets with known trends, loaded into an in-memory staging database."""

from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from encode.shapes import EMBEDDING_SIZE
from rank import catalog
from rank.catalog.observations import LINK_OBSERVATIONS
from rank.momentum.stage import compute_momentum
from rank.pricing.stage import build_prices
from warehouse.arrays import to_arrow_table
from warehouse.database import Database, connect, load_script
from warehouse.settings import Settings

FIRST_DAY = np.datetime64("2025-01-06")
COLOURS = np.array(["black", "white", "navy", "grey", "red", "green"])
PATTERNS = np.array(["plain", "striped", "printed", "floral"])
_MACROS = load_script(Path(catalog.__file__).with_name("macros.sql"))


@dataclass
class SimulatedMarket:
    """`paths` maps some style ids to weekly factors on both share and demand."""

    seed: int = 0
    products: int = 3000
    styles: int = 40
    shops: int = 4
    weeks: int = 12
    churn: float = 0.04
    partial_crawl_rate: float = 0.1
    weekly_ratings: float = 0.5
    paths: dict = field(default_factory=dict)

    def __post_init__(self):
        self.rng = np.random.default_rng(self.seed)
        sizes = self.rng.lognormal(0, 0.8, self.styles)
        self.shares = np.sort(sizes / sizes.sum())[::-1]

    def plant_trend(self, style, factor):
        self.paths[style] = np.geomspace(1, factor, self.weeks)
        return self

    def plant_random_trends(self, is_eligible=True):
        """Double two styles of 2% or more and halve two. Return the expected statuses by id."""
        candidates = np.flatnonzero((self.shares >= 0.02) & is_eligible)
        style_ids = self.rng.choice(candidates, 4, replace=False)
        for style, factor in zip(style_ids, (2, 2, 0.5, 0.5), strict=True):
            self.plant_trend(style, factor)
        return dict(zip(style_ids.tolist(), ["trending"] * 2 + ["lagging"] * 2, strict=True))

    def simulate(self):
        """Return the columns of the products and of their observations."""
        rng, factors = self.rng, np.ones((self.weeks, self.styles))
        for style, path in self.paths.items():
            factors[:, style] = path
        is_trending = np.isin(range(self.styles), list(self.paths))
        capacity = int(self.products * (2 + 2 * self.churn * self.weeks))
        style, shop = np.zeros(capacity, int), rng.integers(self.shops, size=capacity)
        shop_rates = np.geomspace(0.4, 4, self.shops)[shop]
        product_rates = self.weekly_ratings * shop_rates * rng.lognormal(-0.5, 1, capacity)
        ratings, price = np.zeros(capacity), rng.integers(15, 60, capacity).astype(float)
        listed, product_count, crawls = np.zeros(0, int), 0, []
        for week in range(self.weeks):
            target_sizes = self.products * self.shares * factors[week]
            listed = listed[rng.random(len(listed)) > self.churn]
            listed, arrivals = self._restock_range(listed, style, target_sizes, is_trending)
            new = np.arange(product_count, product_count + len(arrivals))
            style[new], product_count, listed = (
                arrivals,
                product_count + len(new),
                np.append(listed, new),
            )
            ratings[new] = rng.poisson(product_rates[new] * (0 if week else 40))
            mean = product_rates[listed] * factors[week, style[listed]] * rng.lognormal(0, 0.15)
            ratings[listed] += rng.negative_binomial(2, 2 / (2 + mean))
            price[listed] *= np.where(rng.random(len(listed)) < 0.01, 0.7, 1)
            crawls.append(self._simulate_crawl(week, listed, shop, style, ratings, price))
        observed = {name: np.concatenate([entry[name] for entry in crawls]) for name in crawls[0]}
        return {
            "product": np.arange(product_count),
            "style": style[:product_count],
            "shop": shop[:product_count],
        }, observed

    def _restock_range(self, listed, style, target_sizes, is_trending):
        """Resize the trending styles to their targets, and fill the range with random others."""
        surplus = np.bincount(style[listed], minlength=self.styles) - target_sizes.round().astype(
            int
        )
        for entry in np.flatnonzero(is_trending & (surplus > 0)):
            members = np.flatnonzero(style[listed] == entry)
            listed = np.delete(listed, self.rng.choice(members, surplus[entry], replace=False))
        steered = np.repeat(range(self.styles), (-surplus * is_trending).clip(0))
        vacancies = max(self.products - len(listed) - len(steered), 0)
        weights = target_sizes * ~is_trending
        drawn = self.rng.choice(self.styles, vacancies, p=weights / weights.sum())
        return listed, np.append(steered, drawn)

    def _simulate_crawl(self, week, listed, shop, style, ratings, price):
        """Observe one week. A partial crawl loses whole styles, as on a sorted listing."""
        is_cut = self.rng.random(self.shops) < self.partial_crawl_rate
        last_style = np.where(
            is_cut, self.rng.integers(1, self.styles // 2, self.shops), self.styles
        )
        observed = listed[style[listed] < last_style[shop[listed]]]
        return {
            "product": observed,
            "day": np.full(len(observed), FIRST_DAY + np.timedelta64(7 * week, "D")),
            "is_complete": ~is_cut[shop[observed]],
            "rating_count": ratings[observed],
            "price": price[observed].round(2),
            "in_stock": self.rng.random(len(observed)) > 0.05,
        }

    def build_staging(self, mutation_sql=""):
        """`mutation_sql` is SQL that alters the tables `raw_products` and `raw_observations`."""
        products, observed = self.simulate()
        rng, count = self.rng, len(products["product"])
        products |= {
            "colour": COLOURS[products["style"] % len(COLOURS)],
            "pattern": rng.choice(PATTERNS, count),
            "popularity": rng.beta(30, 10, count),
        }
        staging = Database(connect())
        for name, columns in (("products", products), ("observations", observed)):
            staging.connection.register(f"simulated_{name}", to_arrow_table(columns))
        tables = _STAGING_TABLES.format(
            size=EMBEDDING_SIZE, link_observations=LINK_OBSERVATIONS.sql
        )
        for script in (_RAW_TABLES, mutation_sql, tables):
            staging.connection.execute(script)
        staging.execute(_MACROS)
        build_prices(staging, Settings())
        return staging

    def analyse(self, mutation_sql=""):
        staging = self.build_staging(mutation_sql)
        compute_momentum(staging)
        return staging.connection


def get_flagged(database, view="styles", key="style_id"):
    query = f"SELECT {key}, status FROM {view} WHERE status != 'steady'"
    return dict(database.sql(query).fetchall())


def get_all_flagged(database):
    views = {"styles": "style_id", "trait_momentum": "name", "product_momentum": "product_id"}
    return {
        view: flags for view, key in views.items() if (flags := get_flagged(database, view, key))
    }


_RAW_TABLES = """
CREATE TABLE raw_products AS SELECT *, product AS family, product AS design, 1 AS pack_size
FROM simulated_products;
CREATE TABLE raw_observations AS
SELECT *, false AS is_rounded, NULL::DOUBLE AS list_price, 'EUR' AS currency, 'list' AS location,
    NULL::VARCHAR AS sizes_in_stock
FROM simulated_observations;
CREATE TABLE raw_size_sell_outs (product BIGINT, day DATE);
"""

_STAGING_TABLES = """
CREATE SCHEMA data;
CREATE SCHEMA entered;
CREATE TABLE entered.trackers (tracker_id INTEGER, name VARCHAR);
CREATE TABLE data.tracker_products (tracker_id INTEGER, product_id VARCHAR);
CREATE TABLE data.vocabulary (attribute VARCHAR, value VARCHAR, label VARCHAR);
CREATE TABLE entered.exchange_rates
    (currency VARCHAR, home_currency VARCHAR, valid_from DATE, rate DOUBLE, import_id INTEGER);
CREATE TABLE batch_observations AS
SELECT product AS product_key, day AS observed_on, price, list_price, currency, in_stock,
    rating_count::BIGINT AS rating_count, is_rounded AS rating_count_is_rounded, sizes_in_stock,
    NULL::VARCHAR AS sizes_sold_out, NULL::BIGINT AS stock_count, previous_crawl_day
FROM raw_observations JOIN raw_products USING (product) JOIN (
    SELECT shop, day, lag(day) OVER (PARTITION BY shop ORDER BY day) AS previous_crawl_day
    FROM raw_observations JOIN raw_products USING (product) GROUP BY shop, day
) USING (shop, day);
{link_observations}
CREATE TABLE data.linked_observations AS FROM batch_observations POSITIONAL JOIN links;
CREATE TABLE data.product_keys AS
SELECT DISTINCT product AS product_key, 'p' || product AS product_id FROM raw_products;
CREATE TABLE data.size_events AS
SELECT 'p' || product AS product_id, day AS observed_on, 'sell-out' AS event, true AS is_full_price
FROM raw_size_sell_outs;
CREATE TABLE data.crawls AS
SELECT 'shop ' || shop AS source, location, day AS observed_on,
    bool_and(is_complete) AS is_complete, count(*) AS products
FROM raw_observations JOIN raw_products USING (product) GROUP BY ALL;
CREATE TABLE data.products AS
SELECT 'p' || product AS product_id, 'shop ' || shop AS source, 'f' || family AS family_id,
    min(day) AS first_seen, max(day) AS last_seen, arg_max(currency, day) AS currency, product,
    pack_size,
    arg_max(price, day) AS price, arg_max(list_price, day) AS list_price, false AS is_own,
    'women' AS department, 'top' AS category, 't-shirt' AS kind,
    if(max(day) < (SELECT max(day) FROM raw_observations), 'delisted', 'listed') AS presence
FROM raw_products JOIN raw_observations USING (product) GROUP BY product, shop, family, pack_size;
CREATE TABLE data.photos AS SELECT product AS use_id, 'd' || design AS design_id FROM raw_products;
CREATE TABLE data.garments AS
SELECT product AS garment_id, product AS use_id, product_id, source, design AS unit,
    true AS is_counted, presence = 'listed' AS is_current, 'women' AS department,
    style::INTEGER AS style_id, 'top' AS category, 't-shirt' AS kind, colour, pattern,
    embedding
FROM raw_products JOIN data.products USING (product) JOIN (
    SELECT style, [(index = style % {size})::FLOAT FOR index IN range({size})] AS embedding
    FROM (SELECT DISTINCT style FROM raw_products)
) USING (style);
CREATE VIEW data.product_attributes AS
UNPIVOT (SELECT product_id, kind, colour, pattern FROM data.garments)
ON kind, colour, pattern INTO NAME attribute VALUE value;
CREATE TABLE data.styles AS
SELECT DISTINCT style_id, category, 'Style ' || style_id AS name, NULL::DATE AS born_on
FROM data.garments;
CREATE TABLE data.rated_ranking AS
SELECT product_id, family_id, popularity, 1 + 4 * popularity AS rating,
    'top' AS category, 't-shirt' AS kind
FROM data.products JOIN raw_products USING (product);
"""
