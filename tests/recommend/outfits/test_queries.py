"""Complements, scores and swaps, from the starter and from a trained model."""

import json
import subprocess
import sys
from dataclasses import replace
from itertools import product
from types import SimpleNamespace

import pytest

from flows.local import run_locally
from recommend.outfits import queries, saved
from recommend.outfits.model import deserialise_model, serialise_model
from recommend.outfits.outfits_import import import_outfits
from tests.recommend.outfits.catalog import (
    COLOURS,
    CUTS,
    PARTNERS,
    copy_workspace,
    list_name_prefixes,
    render_photo,
)
from tests.support.commands import call_main
from tests.support.workspaces import query_published
from warehouse.errors import TrendloomError
from warehouse.publication import open_publication
from warehouse.scope import Scope


@pytest.fixture(scope="module")
def shop(bare_shop, dataset, run_flow, tmp_path_factory):
    from flows.runs import refit_outfits  # noqa: PLC0415 - needs the server

    workspace = copy_workspace(bare_shop, tmp_path_factory.mktemp("shop"))
    import_outfits(workspace, dataset / "outfits.csv")
    refit_outfits(workspace)
    return workspace


def parse_json_lines(text):
    return [SimpleNamespace(**json.loads(line)) for line in text.splitlines()]


def test_starter_is_used_and_reported_without_outfits(bare_shop):
    result = call_main(bare_shop, "recommend", "complements", "top-red-0")
    assert result.returncode == 0 and "starter weights" in result.stderr
    assert [line.split()[0] for line in result.stdout.splitlines()[2:]] == 3 * ["outerwear"] + 3 * [
        "trousers"
    ]
    assert not (bare_shop.model_directory / "outfits.npz").exists()
    assert query_published(bare_shop, "SELECT count(*) FROM complements") == [(36 * 2 * 5,)]


@pytest.mark.parametrize("colour", COLOURS)
def test_unseen_product_gets_its_planted_complements(shop, colour):
    with open_publication(shop) as publication:
        _, results = queries.list_complements(publication, f"top-{colour}-3", Scope(), limit=4)
        whole = queries.complete_look(publication, [f"top-{colour}-3"], Scope())
    partner = f"trousers {PARTNERS[colour]}"
    assert list_name_prefixes(row for row in results if row.slot == "trousers") == 4 * [partner]
    assert "top" not in {row.slot for row in results}
    assert list_name_prefixes(whole) == [f"top {colour}", partner, f"jacket {colour}"]


def test_external_photo_gets_complements_and_fills_a_blank(shop, tmp_path):
    (new := tmp_path / "new.jpg").write_bytes(render_photo("top", "green", 99))
    out = call_main(shop, "recommend", "complements", new, "--json", "--limit", 1).stdout
    assert {"trousers blue", "jacket green"} <= set(list_name_prefixes(parse_json_lines(out)))
    out = call_main(shop, "recommend", "outfit", new, "--fill", "pants", "--json").stdout
    assert list_name_prefixes(parse_json_lines(out)) == 3 * ["trousers blue"]


def test_blank_of_a_garment_kind_is_filled_only_with_that_kind(bare_shop):
    kinds = dict(
        query_published(bare_shop, "SELECT product_id, kind FROM garments WHERE category = 'top'")
    )
    with open_publication(bare_shop) as publication:
        for kind in ("t-shirt", "hoodie"):
            results = queries.fill_blank(
                publication, ["trousers-red-0"], Scope(), category=kind, limit=99
            )
            assert {row.piece_id for row in results} == {p for p in kinds if kinds[p] == kind}
    assert "t-shirt" in kinds.values()


def test_incompatible_piece_is_weakest_and_its_swap_raises_the_score(shop):
    compatible = ["top-red-3", "jacket-red-3"]
    with open_publication(shop) as publication:
        mismatched = queries.score_outfit(publication, [*compatible, "trousers-blue-3"], Scope())
        repaired = queries.score_outfit(
            publication, [*compatible, mismatched.swaps[0].piece_id], Scope()
        )
        choices = [f"trousers-{colour}-3" for colour in COLOURS]
        ranked = queries.fill_blank(publication, compatible, Scope(), choices=choices)
    assert mismatched.weakest.name == "trousers blue 3"
    assert list_name_prefixes(mismatched.swaps) == 3 * ["trousers green"]
    assert repaired.score > mismatched.score and repaired.raw_score > mismatched.raw_score
    assert ranked[0].name == "trousers green 3"


def test_every_swap_raises_the_score_of_the_whole_outfit(shop):
    swap_count = 0
    with open_publication(shop) as publication:
        for colours in product(COLOURS, repeat=len(CUTS)):
            outfit = [f"{cut}-{colour}-1" for cut, colour in zip(CUTS, colours, strict=True)]
            result = queries.score_outfit(publication, outfit, Scope(), limit=2)
            context = [piece.piece_id for piece in result.pieces if piece != result.weakest]
            for swap in result.swaps:
                swapped = queries.score_outfit(publication, [*context, swap.piece_id], Scope(), 0)
                assert swapped.score > result.score
                swap_count += 1
    assert swap_count > 20


def test_completed_look_names_the_parts_that_no_shop_has(shop):
    with open_publication(shop) as publication:
        look = queries.complete_look(publication, ["top-red-0"], Scope(verticals=["outerwear"]))
    assert "no trousers or skirt or shorts, no shoes" in queries.describe_missing_parts(look)


def test_saved_outfit_is_listed_once_until_deleted(shop, workspace):
    with open_publication(shop) as publication:
        look = queries.complete_look(publication, ["top-red-0"], Scope())
        piece_ids = [*(piece.piece_id for piece in look), "removed"]
        for order in (piece_ids[::-1], piece_ids):
            saved.set_outfit_saved(workspace, order, True)
        [outfit] = saved.list_saved_outfits(workspace)
        assert outfit.piece_ids == piece_ids
        assert saved.load_saved_pieces(publication, [outfit]) == {p.piece_id: p for p in look}
    saved.set_outfit_saved(workspace, piece_ids[::-1], False)
    assert saved.list_saved_outfits(workspace) == []


def test_views_include_outfits_and_a_product_without_a_garment(shop):
    assert query_published(
        shop, "SELECT count(*), count(ngnn), count(hgnn) FROM outfit_scores"
    ) == [(81,) * 3]
    assert query_published(shop, "SELECT count(*), count(affinity) FROM outfits") == [(244, 244)]
    assert query_published(shop, "SELECT box FROM pieces WHERE name = 'ring'") == [((0, 0, 1, 1),)]


def test_query_does_not_import_pytorch(shop):
    arguments = ["--workspace", str(shop.root), "recommend", "outfit", "top-red-0", "--complete"]
    code = (
        "import sys; from trendloom.cli.main import main\n"
        f"main({arguments}); assert 'torch' not in sys.modules"
    )
    result = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    assert "trousers green" in result.stdout and "Weakest piece" in result.stdout


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["complements", "nothing"], "no garment, product, item or photo 'nothing'"),
        (["complements", __file__], "not a photo"),
        (["complements", "top-red-0", "--source", "nowhere"], "no source 'nowhere'"),
        (["outfit", "top-red-0"], "from 2 to 30 pieces"),
        (["outfit", "top-red-0", "top red 0"], "given twice"),
        (["outfit", "top-red-0", "--fill", "spats"], "Choose from: "),
    ],
)
def test_invalid_query_names_its_cause(shop, arguments, cause):
    result = call_main(shop, "recommend", *arguments)
    assert result.returncode == 1 and cause in result.stderr


def test_run_retrains_only_if_the_encoder_changed(shop, tmp_path):
    workspace = copy_workspace(shop, tmp_path)
    path = workspace.model_directory / "outfits.npz"
    before, model = path.stat().st_mtime_ns, deserialise_model(path.read_bytes())
    run_locally(workspace)
    assert path.stat().st_mtime_ns == before
    path.write_bytes(serialise_model(replace(model, encoder_version="an older one")))
    run_locally(workspace)
    assert deserialise_model(path.read_bytes()).encoder_version == model.encoder_version
    path.write_bytes(path.read_bytes()[:1000])
    with pytest.raises(TrendloomError, match="trendloom train outfits"):
        run_locally(workspace)
