"""Which semantic model a workspace uses, and that every consumer uses the same one."""

import pickle

import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFont

from encode.inference import load_inference_pipeline
from encode.model_selection import pin_model, read_model_pin
from encode.model_transfer import pack_pipeline
from encode.semantic.cache import CACHE_VARIABLE, get_cache_directory
from encode.semantic.errors import ModelUnavailableError
from tests.support.commands import call_main
from tests.support.fixtures import draw_garment
from tests.support.workspaces import prepend_settings, query_published
from warehouse.settings import DEFAULT_SEMANTIC_MODEL, Settings

DEFAULT_SETTINGS = Settings(semantic_model=DEFAULT_SEMANTIC_MODEL)


def test_off_is_reported_once(workspace):
    settings = Settings(semantic_model="off")
    first, second = pin_model(workspace, settings), pin_model(workspace, settings)
    assert (first.model, second.model, second.notices) == (None, None, [])
    assert "Only the shipped networks" in first.notices[0]


def test_workspace_adopts_the_model_when_available_and_never_falls_back(
    workspace, semantic_model, disconnect_hub, monkeypatch
):
    disconnect_hub()
    offline = pin_model(workspace, DEFAULT_SETTINGS)
    assert offline.model is None and "install-models" in offline.notices[0]
    assert pin_model(workspace, DEFAULT_SETTINGS).notices == []

    monkeypatch.undo()
    assert pin_model(workspace, DEFAULT_SETTINGS).model is semantic_model

    disconnect_hub()
    for settings in (DEFAULT_SETTINGS, Settings(semantic_model="owner/other-model")):
        with pytest.raises(ModelUnavailableError, match="uses a semantic model"):
            pin_model(workspace, settings)
    assert read_model_pin(workspace).revision == semantic_model.revision
    assert pin_model(workspace, Settings(semantic_model="off")).model is None


def test_pinned_revision_outlasts_a_newer_one(workspace, semantic_model, monkeypatch, tmp_path):
    pin_model(workspace, DEFAULT_SETTINGS)
    [reference] = get_cache_directory().glob("google%2Fsiglip2-base-patch16-224.revision")
    monkeypatch.setenv(CACHE_VARIABLE, str(tmp_path))
    get_cache_directory().mkdir()
    (get_cache_directory() / reference.name).write_text("newer")
    for revision in ("newer", semantic_model.revision):
        (get_cache_directory() / revision).symlink_to(semantic_model.directory)
    assert pin_model(workspace, DEFAULT_SETTINGS).model.revision == semantic_model.revision


def test_commands_report_a_missing_model(workspace, disconnect_hub):
    prepend_settings(workspace, f'semantic_model = "{DEFAULT_SEMANTIC_MODEL}"')
    disconnect_hub()
    installation = call_main(workspace, "install-models")
    assert installation.returncode == 1 and "Cannot download" in installation.stderr
    assert "is not installed" in call_main(workspace, "doctor").stdout


@pytest.mark.slow
def test_offline_worker_computes_the_same_embeddings(
    workspace, semantic_model, disconnect_hub, tmp_path
):
    pipeline = load_inference_pipeline(workspace, DEFAULT_SETTINGS, semantic_model)
    payload = pickle.dumps(pack_pipeline(pipeline, workspace, DEFAULT_SETTINGS))
    disconnect_hub()
    worker_pipeline = pickle.loads(payload).unpack(tmp_path / "worker")
    pixels = draw_garment("jeans").pixels
    [expected], [actual] = pipeline.process_photo(pixels), worker_pipeline.process_photo(pixels)
    np.testing.assert_allclose(actual.semantic_embedding, expected.semantic_embedding, atol=1e-6)
    np.testing.assert_allclose(
        actual.appearance.embedding, expected.appearance.embedding, atol=1e-5
    )


def draw_poster():
    poster = Image.new("RGB", (400, 600), (150, 20, 30))
    canvas = ImageDraw.Draw(poster)
    canvas.ellipse((90, 190, 310, 410), (250, 200, 60))
    for y, text, size in ((40, "THE LAST\nSUMMER", 70), (470, "IN CINEMAS\nJUNE 12", 40)):
        canvas.text((30, y), text, "white", ImageFont.load_default(size))
    return poster


@pytest.mark.parametrize("image", [Image.new("RGB", (300, 400), "white"), draw_poster()])
def test_picture_without_a_garment_is_rejected_by_every_command(demo, image, tmp_path):
    image.save(path := tmp_path / "picture.png")
    [(user,)] = query_published(demo[0], "SELECT min(user_id) FROM ratings")
    for arguments in (
        ("detect", path),
        ("score", path),
        ("recommend", "complements", path),
        ("recommend", "items", user, "--photo", path),
    ):
        result = call_main(demo[0], *arguments)
        assert "no garment" in result.stderr.lower() and not result.stdout, arguments
