"""Matches and price positions on a planted market, without the semantic model."""

import csv
import shutil

import numpy as np
import pytest

from rank.matching.features import Modality
from rank.matching.scoring import find_close_pairs
from tests.support.commands import call_main
from tests.support.fixtures import save_photo, save_table
from tests.support.pipeline import run_stages
from tests.support.workspaces import prepend_settings, query_published
from warehouse.workspace import Workspace

SETTINGS = """
currency = "GBP"
exchange_rates = { EUR = 0.5 }
sources = [
    { name = "mine", locations = ["mine.csv"], currency = "GBP", own = true },
    { name = "paris", locations = ["paris.csv"], currency = "EUR" },
    { name = "boston", locations = ["boston.csv"], currency = "USD" },
]
"""


def make_row(sku, name, price, department="women", **columns):
    return {"sku": sku, "name": name, "price": price, "department": department, **columns}


@pytest.fixture(scope="module")
def market(tmp_path_factory):
    workspace = Workspace(tmp_path_factory.mktemp("matches"))
    prepend_settings(workspace, SETTINGS)

    def draw(design, seed):
        return save_photo(workspace.root, design, seed).name

    own_rows = [
        *(make_row(f"cardigan{n}", "Ribbed wool cardigan", 66 + n) for n in range(5)),
        *(make_row(f"jeans{n}", "Straight jeans", 46 + 2 * n) for n in range(5)),
        make_row("pack", "Cotton t-shirt 3 pack", 30),
        make_row("lonely", "Sequin gown", 200),
        make_row("barcode", "Alpha coat", 120, barcode="4006381333931"),
        make_row("code", "Gamma skirt", 30, brand="Acme", style_code="ab-12"),
        make_row("photo", None, 20, image=draw("hoodie", 0)),
    ]
    rival_rows = [
        *(make_row(f"C{n}", "Ribbed wool cardigan", 80) for n in range(7)),
        *(make_row(f"J{n}", "Straight jeans", 96 + 2 * n) for n in range(5)),
        make_row("MEN", "Ribbed wool cardigan", 10, "men"),
        make_row("SKIRT", "Ribbed wool skirt", 10),
        make_row("TEE", "Cotton t-shirt", 40, "unisex"),
        make_row("DRESS", "Linen sundress", 80),
        make_row("BARCODE", "Manteau", 200, barcode="04006381333931"),
        make_row("COAT", "Alpha coat", 20),
        make_row("CODE", "Jupe", 120, brand="ACME", style_code="AB 12"),
        make_row("OTHER BRAND", "Jupe", 120, brand="Zenith", style_code="AB 12"),
        make_row("HOODIE", None, 40, image=draw("hoodie", 1)),
        make_row("RED TEE", None, 40, image=draw("red tee", 1)),
    ]
    save_table(workspace.root / "mine.csv", own_rows)
    save_table(workspace.root / "paris.csv", rival_rows)
    save_table(workspace.root / "boston.csv", [make_row("US", "Cotton t-shirt", 5)])
    run_stages(workspace)
    return workspace


def list_matches(workspace, sku):
    """Return (rival SKU, price ratio, status) from the published view, by rank."""
    query = f"""
        SELECT rival.sku, price_ratio, status FROM matches AS m
        JOIN products AS own ON own.product_id = m.product_id
        JOIN products AS rival ON rival.product_id = rival_product_id
        WHERE own.sku = '{sku}' ORDER BY rank
    """
    return query_published(workspace, query)


def read_csv_output(workspace, *arguments):
    result = call_main(workspace, "match", *arguments, "--csv")
    assert result.returncode == 0, result.stderr
    return list(csv.DictReader(result.stdout.splitlines()))


def test_five_matches_are_within_category_and_department_in_the_home_currency(market):
    matches = list_matches(market, "cardigan2")
    assert [(sku[0], ratio) for sku, ratio, _ in matches] == [("C", 1.7)] * 5


def test_ratios_are_per_garment_and_unknown_without_a_rate(market):
    assert set(list_matches(market, "pack")) == {("TEE", 0.5, "similar"), ("US", None, "similar")}


def test_nothing_close_gives_no_match(market):
    assert list_matches(market, "lonely") == []


def test_a_product_without_a_title_is_matched_by_its_photo(market):
    assert list_matches(market, "photo") == [("HOODIE", 1, "similar")]


def test_codes_give_exact_matches_which_alone_set_the_position(market):
    assert list_matches(market, "barcode") == [("BARCODE", 1.2, "exact"), ("COAT", 12, "similar")]
    first, *others = list_matches(market, "code")
    assert first == ("CODE", 0.5, "exact") and ("OTHER BRAND", 0.5, "similar") in others
    positions = {row["sku"]: row for row in read_csv_output(market, "--by", "product")}
    assert (positions["barcode"]["price_ratio"], positions["barcode"]["verdict"]) == (
        "1.2",
        "dearer",
    )


def test_only_the_overpriced_kind_is_flagged(market):
    scope = "--vertical", "cardigan", "--vertical", "jeans"
    cardigans, jeans = read_csv_output(market, "--by", "kind", *scope)
    assert (cardigans["kind"], cardigans["verdict"]) == ("cardigan", "dearer")
    assert (
        1.5 < float(cardigans["price_ratio_low"]) < 1.7 < float(cardigans["price_ratio_high"]) < 2
    )
    assert (jeans["kind"], jeans["verdict"]) == ("jeans", "no clear difference")


def test_a_rival_in_the_scope_selects_only_the_rival_side(market):
    rows = read_csv_output(market, "--source", "boston")
    assert [(row["sku"], row["rival_sku"]) for row in rows] == [("pack", "US")]


def test_decisions_apply_at_once_survive_a_rename_and_can_be_undone(market, workspace):
    shutil.copytree(market.root, workspace.root)

    def decide(*options):
        return [row["rival_sku"] for row in read_csv_output(workspace, "cardigan0", *options)]

    original = decide()
    refilled = decide("--reject", original[0])
    assert refilled[:4] == original[1:] and len(set(refilled) - set(original)) == 1
    assert decide("--confirm", "MEN") == ["MEN", *original[1:]]
    assert call_main(workspace, "rename", "paris", "lyon").returncode == 0
    run_stages(workspace)
    assert [sku for sku, *_ in list_matches(workspace, "cardigan0")] == ["MEN", *original[1:]]
    decide("--reset", "MEN")
    assert decide("--reset", original[0]) == original


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["C0"], "no own product 'C0'"),
        (["pack", "--confirm", "lonely"], "no rival product 'lonely'"),
        (["--reject", "C0"], "Name your own product too"),
    ],
)
def test_invalid_products_are_errors(market, arguments, message):
    result = call_main(market, "match", *arguments)
    assert result.returncode != 0 and message in result.stderr


def test_a_score_is_the_weighted_mean_over_the_modalities_that_both_products_have():
    def make_vectors(*cosines):
        rows = [
            (0, 0) if cosine is None else (cosine, (1 - cosine**2) ** 0.5) for cosine in cosines
        ]
        return np.array(rows, np.float32)

    photos = Modality(make_vectors(1, 0.9, 0.9, None, None, 0.7), 3, 0.8)
    titles = Modality(make_vectors(1, 1, None, 0.6, None, None), 1, 0.5)
    scores = {
        row: score
        for pairs in find_close_pairs([photos, titles], np.array([0]), np.arange(1, 6), 5)
        for row, score in zip(pairs.candidate_rows, pairs.scores, strict=True)
    }
    assert scores == pytest.approx({1: (3 * 0.75 + 1) / 4, 2: 0.75, 3: 0.6})
