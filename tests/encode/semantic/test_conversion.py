"""Conversion and caching, on a tiny SigLIP with random weights."""

import json
import pickle
import shutil
import threading
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, HTTPServer

import huggingface_hub
import numpy as np
import pytest
import torch
from tokenizers import Tokenizer, models, pre_tokenizers
from transformers import SiglipConfig, SiglipModel

from detect.networks.openvino_api import ov
from encode.semantic.cache import CACHE_VARIABLE, find_converted_model, get_cache_directory
from encode.semantic.errors import ModelUnavailableError, SemanticModelError
from encode.semantic.graph import build_image_graph
from encode.semantic.model import load_model
from encode.semantic.runtime import Tower
from encode.semantic.style import StyleAutoencoder
from encode.semantic.weights import Checkpoint
from encode.shapes import COLOUR_SIZE, EMBEDDING_SIZE

PIXELS = np.random.default_rng(0).integers(0, 256, (64, 64, 3), np.uint8)


@pytest.fixture(scope="module")
def reference():
    torch.manual_seed(0)
    tower = {"hidden_size": 64, "intermediate_size": 128, "num_hidden_layers": 2}
    tower["num_attention_heads"] = 4
    config = SiglipConfig(
        text_config=tower | {"vocab_size": 4, "max_position_embeddings": 8},
        vision_config=tower | {"image_size": 64, "patch_size": 8},
    )
    model = SiglipModel(config).eval().requires_grad_(False)
    for parameter in model.parameters():
        parameter += 0.1 * torch.randn_like(parameter)
    return model


@pytest.fixture
def checkpoint(reference, tmp_path, monkeypatch):
    monkeypatch.setenv(CACHE_VARIABLE, str(tmp_path / "cache"))
    directory = tmp_path / "tiny model"
    reference.save_pretrained(directory)
    tokenizer = Tokenizer(models.WordLevel({"?": 0, "<pad>": 1, "red": 2, "dress": 3}, "?"))
    tokenizer.pre_tokenizer = pre_tokenizers.Whitespace()
    tokenizer.save(str(directory / "tokenizer.json"))
    (directory / "tokenizer_config.json").write_text('{"pad_token": "<pad>"}')
    preprocessing = {"image_mean": [0.5] * 3, "image_std": [0.5] * 3}
    (directory / "preprocessor_config.json").write_text(json.dumps(preprocessing))
    return directory


def compute_cosine(embedding, output):
    return embedding @ torch.nn.functional.normalize(output.pooler_output)[0].numpy()


def test_both_towers_match_transformers(reference, checkpoint, tmp_path):
    expected = reference.text_model(torch.tensor([[2, 3, 1, 1, 1, 1, 1, 1]]))
    assert compute_cosine(load_model(str(checkpoint)).embed_text("Red  DRESS"), expected) > 0.995
    ov.save_model(build_image_graph(Checkpoint(checkpoint), 64), tmp_path / "all.xml", False)
    patches = PIXELS.reshape(8, 8, 8, 8, 3).swapaxes(1, 2).reshape(64, -1).astype(np.float32)
    embedding = Tower(tmp_path / "all.xml").compute_embedding(patches, np.arange(64))
    expected = reference.vision_model(torch.tensor(PIXELS).permute(2, 0, 1)[None] / 127.5 - 1)
    assert compute_cosine(embedding, expected) > 0.995


def test_concurrent_loads_convert_once_and_conversion_is_deterministic(checkpoint):
    reports = []
    with ThreadPoolExecutor(3) as executor:
        model, *_ = executor.map(
            lambda _: load_model(str(checkpoint), on_progress=lambda *r: reports.append(r)), "abc"
        )
    assert [report[1:] for report in reports] == [(0, 1), (1, 1)]
    weights = [(model.directory / name).read_bytes() for name in ("image.bin", "text.bin")]
    shutil.rmtree(model.directory)
    assert pickle.loads(pickle.dumps(model)).version == model.version
    assert [(model.directory / name).read_bytes() for name in ("image.bin", "text.bin")] == weights


def test_recorded_revision_outlives_its_checkpoint(checkpoint):
    model = load_model(str(checkpoint))
    (checkpoint / "tokenizer_config.json").write_text('{"pad_token": "?"}')
    assert load_model(str(checkpoint)).revision != model.revision
    shutil.rmtree(checkpoint)
    assert load_model(str(checkpoint), model.revision).directory == model.directory


@pytest.mark.parametrize("file_name", ["config.json", "model.safetensors"])
def test_corrupt_checkpoint_is_named_and_leaves_no_model(checkpoint, file_name):
    (checkpoint / file_name).write_text("truncated")
    with pytest.raises(SemanticModelError, match=file_name):
        load_model(str(checkpoint))
    assert find_converted_model(str(checkpoint)) is None
    assert not (get_cache_directory() / "conversion.partial").exists()


def test_refusal_by_the_hub_differs_from_an_invalid_name(tmp_path, monkeypatch):
    class RefusingHandler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_error(403)

    monkeypatch.setenv(CACHE_VARIABLE, str(tmp_path))
    with HTTPServer(("127.0.0.1", 0), RefusingHandler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        endpoint = f"http://127.0.0.1:{server.server_port}"
        monkeypatch.setattr(huggingface_hub.constants, "ENDPOINT", endpoint)
        with pytest.raises(ModelUnavailableError, match="example/model"):
            load_model("example/model")
        with pytest.raises(SemanticModelError, match="neither a directory"):
            load_model(str(tmp_path / "missing"))
        server.shutdown()


def test_style_embedding_has_one_layout_for_any_model(checkpoint):
    model = load_model(str(checkpoint))
    embeddings = np.array([model.embed_image(pixels) for pixels in (PIXELS, PIXELS[:1, :1])])
    autoencoder = StyleAutoencoder(model)
    styles = autoencoder.encode_styles(embeddings, np.ones((2, COLOUR_SIZE)))
    assert styles.shape == (2, EMBEDDING_SIZE)
    assert np.linalg.norm(styles, axis=1) == pytest.approx(1, abs=1e-5)
    alone = autoencoder.encode_styles(embeddings[:1], np.ones((1, COLOUR_SIZE)))
    assert alone == pytest.approx(styles[:1], abs=1e-4)
