"""Training on baskets and looks, and the sample market's outfits."""

from datetime import date
from itertools import product

import numpy as np
import pytest

from encode.inference import load_inference_pipeline
from flows.local import run_locally
from recommend.outfits import queries
from recommend.outfits.embeddings import Look, embed_looks
from recommend.outfits.outfits_import import import_outfits, store_look
from tests.recommend.outfits.catalog import (
    BLANK,
    COLOURS,
    CUTS,
    PARTNERS,
    copy_workspace,
    list_name_prefixes,
)
from tests.support.fixtures import draw_garment, encode_image, save_table
from trendloom.demo.drawing.photos import STUDIO_GREY, Design, draw_look, draw_packshot
from trendloom.demo.market import build_market
from trendloom.demo.outfits import COMPATIBILITY_GROUPS, get_compatibility_group, simulate_outfits
from warehouse.errors import TrendloomError
from warehouse.publication import open_publication
from warehouse.scope import Scope
from warehouse.settings import Settings


def test_baskets_alone_train_complements(bare_shop, tmp_path):
    workspace = copy_workspace(bare_shop, tmp_path)
    rows = [
        {"order": f"{colour}{a}{b}", "sku": sku}
        for colour, a, b in product(COLOURS, range(3), range(12))
        for sku in (f"top-{colour}-{a}", f"trousers-{PARTNERS[colour]}-{a}")
    ]
    import_outfits(workspace, save_table(tmp_path / "orders.csv", rows), are_baskets=True)
    run_locally(workspace)
    with open_publication(workspace) as publication:
        _, results = queries.list_complements(publication, "top-blue-3", Scope(), limit=1)
        assert "Untested" in queries.describe_model(publication)
    assert "trousers red" in list_name_prefixes(results)


def test_uploaded_looks_train_complements(bare_shop, tmp_path):
    workspace = copy_workspace(bare_shop, tmp_path)
    with open_publication(workspace) as publication:
        for colour, seed in product(COLOURS, range(3)):
            pair = (("top", colour), ("trousers", PARTNERS[colour]))
            designs = tuple(Design(CUTS[cut], "plain", COLOURS[c], seed=seed) for cut, c in pair)
            upload = encode_image(draw_look(designs, (232, 220, 210)).pixels)
            assert store_look(workspace, publication, upload) >= 2
        with pytest.raises(TrendloomError, match="No two garments"):
            store_look(workspace, publication, encode_image(draw_garment("red tee").pixels))
        with pytest.raises(TrendloomError, match="no garment"):
            store_look(workspace, publication, encode_image(BLANK))
    run_locally(workspace, refit={"complements"})
    with open_publication(workspace) as publication:
        for colour, partner in PARTNERS.items():
            _, results = queries.list_complements(publication, f"top-{colour}-0", Scope(), limit=1)
            assert f"trousers {partner}" in list_name_prefixes(results)


def test_crops_of_one_photo_get_independent_lighting(workspace):
    pipeline = load_inference_pipeline(workspace, Settings())
    pixels = draw_packshot(Design("t-shirt", "plain", (120, 120, 120), seed=0), STUDIO_GREY).pixels
    pieces, looks = embed_looks(
        pipeline, 20 * [Look(lambda: pixels, ["top"] * 2, [(0, 0, 1, 1)] * 2)]
    )
    similarities = pieces.colours @ pieces.colours.T
    within = np.mean([similarities[first_piece, other] for first_piece, other in looks])
    assert within == pytest.approx(similarities.mean(), abs=0.02) and similarities.std() > 0.005


def test_demo_outfits_stay_within_one_compatibility_group():
    market = build_market(date(2026, 1, 5))
    outfits = simulate_outfits(market, 50, np.random.default_rng(0))
    assert [
        len({get_compatibility_group(piece) for piece in outfit}) for outfit in outfits
    ] == 50 * [1]
    assert min(map(len, outfits)) == 2
    named = sorted(name for styles in COMPATIBILITY_GROUPS.values() for name in styles.split(", "))
    assert named == sorted(style.name for style in market.styles)
