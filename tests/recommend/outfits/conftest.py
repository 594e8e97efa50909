"""A data set of outfits, and a shop that sells its pieces."""

import zipfile
from itertools import product

import pytest

from tests.recommend.outfits.catalog import BLANK, COLOURS, CUTS, PARTNERS, render_photo
from tests.support.fixtures import encode_image, save_table
from tests.support.pipeline import run_stages
from warehouse.workspace import Workspace


def build_outfit_rows(numbers):
    return [
        {"outfit": f"{colour}{a}{b}{c}", "item": item}
        for colour, a, b, c in product(COLOURS, numbers, numbers, numbers)
        for item in (
            f"top-{colour}-{a}",
            f"trousers-{PARTNERS[colour]}-{b}",
            f"jacket-{colour}-{c}",
        )
    ]


@pytest.fixture(scope="session")
def dataset(tmp_path_factory):
    """Files in the layout of a data set, including a photo that yields no detection."""
    directory = tmp_path_factory.mktemp("outfits")
    items = [{"item": "ring", "product": "r1", "category": "Extras", "family": "Jewellery"}]
    with zipfile.ZipFile(directory / "images.zip", "w") as archive:
        archive.writestr("ring.jpg", encode_image(BLANK))
        for cut, colour, number in product(CUTS, COLOURS, range(4)):
            key = f"{cut}-{colour}-{number}"
            archive.writestr(f"{key}.jpg", render_photo(cut, colour, number))
            items.append(
                {"item": key, "product": key, "category": "Clothes", "family": cut.title()}
            )
        archive.extractall(directory / "loose")
    save_table(directory / "items.csv", [{**i, "image": f"{i['item']}.jpg"} for i in items])
    save_table(
        directory / "outfits.csv",
        [*build_outfit_rows(range(3)), {"outfit": "red000", "item": "ring"}],
    )
    return directory


@pytest.fixture(scope="session")
def bare_shop(dataset, tmp_path_factory):
    workspace = Workspace(tmp_path_factory.mktemp("bare"))
    rows = [
        {"sku": key, "name": key.replace("-", " "), "image": f"{key}.jpg"}
        for key in ("ring", *("-".join(map(str, p)) for p in product(CUTS, COLOURS, range(4))))
    ]
    run_stages(workspace, save_table(dataset / "loose" / "range.csv", rows))
    return workspace
