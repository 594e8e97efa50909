"""Each criterion of `ProductFilter` survives the URL, and its totals are those of its list."""

from datetime import date
from typing import get_args

import numpy as np
import pytest

from encode.shapes import EMBEDDING_SIZE
from rank.listing.near_identical import summarize_near_identical
from rank.listing.product_filter import ProductFilter
from rank.listing.totals import count_products
from rank.popularity.queries import list_top_products
from rank.styles.look_alikes import find_item_look_alikes
from tests.support.fixtures import save_photo, save_table
from tests.support.pipeline import run_stages
from tests.support.workspaces import query_published
from warehouse.errors import TrendloomError
from warehouse.publication import open_publication
from warehouse.scope import Scope
from warehouse.workspace import Workspace

EXAMPLE_BY_TYPE = {bool: True, int: 1, float: 20.5, date: date(2026, 1, 1), str: "a:b & 'c'"}
DAYS = ("2026-01-05", "2026-01-26")


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    """Three red tees, of which one is marked down and one is a pack, and jeans."""
    directory = tmp_path_factory.mktemp("listing")
    products = [
        ("plain", "Red tee", "red tee", 0, (20, 20)),
        ("cut", "Red tee", "red tee", 1, (20, 10)),
        ("pack", "Red tees (pack of 5)", "red tee", 2, (50, 50)),
        ("jeans", "Jeans", "jeans", 0, (60, 60)),
    ]
    rows = [
        {
            "sku": sku,
            "name": name,
            "parent": name,
            "date": day,
            "price": f"EUR {price}",
            "image": save_photo(directory, design, seed).name,
        }
        for sku, name, design, seed, prices in products
        for day, price in zip(DAYS, prices, strict=True)
    ]
    workspace = Workspace(directory / "workspace")
    run_stages(workspace, save_table(directory / "shop.csv", rows))
    return workspace


@pytest.fixture
def publication(shop):
    with open_publication(shop) as publication:
        yield publication


def test_every_criterion_survives_the_url_and_counts_its_list(publication):
    for name, field in ProductFilter.model_fields.items():
        value_type = get_args(field.annotation)[0]
        value = next(iter(get_args(value_type)), None) or EXAMPLE_BY_TYPE[value_type]
        expected = ProductFilter(
            **{name: "_".join("1" * EMBEDDING_SIZE) if name == "like" else value}
        )
        parameters = {key: str(value) for key, value in expected.to_url_parameters().items()}
        assert ProductFilter.from_url_parameters(parameters) == expected
        products = list_top_products(publication, Scope(), 99, product_filter=expected)
        assert count_products(publication, Scope(), expected).products == len(products)


@pytest.mark.parametrize(
    ("criteria", "expected_prices"),
    [
        ({}, [10, 20, 50, 60]),
        ({"is_marked_down": True}, [10]),
        ({"category": "top", "is_marked_down": False}, [20, 50]),
        ({"max_price": 10}, [10, 50]),
        ({"is_own": True}, []),
    ],
)
def test_filter_lists_every_colourway_in_any_order(publication, criteria, expected_prices):
    products = list_top_products(
        publication, Scope(), 99, order="markdown", product_filter=ProductFilter(**criteria)
    )
    assert sorted(product.price for product in products) == expected_prices


@pytest.mark.parametrize("name", ["new_since", "style", "like"])
def test_invalid_parameter_is_named(name):
    with pytest.raises(TrendloomError, match=f"{name}: 'soon'"):
        ProductFilter.from_url_parameters({name: "soon", "order": "newest"})


def test_near_identical_products_are_counted_and_aged(shop, publication):
    [(product_id, embedding)] = query_published(
        shop,
        "SELECT product_id, embedding FROM garments JOIN products USING (product_id) "
        "WHERE sku = 'plain'",
    )
    summary = summarize_near_identical(publication, Scope(), np.array(embedding))
    assert (summary.products, summary.marked_down, summary.median_age_days) == (3, 1, 21)
    assert count_products(publication, Scope(), summary.product_filter).products == 3
    look_alikes = find_item_look_alikes(publication, product_id, Scope(), 5)
    assert [row.pack_size for row in look_alikes if row.price == 50] == [5]
