import re

import numpy as np
import pytest

from encode.autoencoder import Autoencoder
from encode.training.command import train_encoder
from tests.detect.datasets import write_yolo_dataset
from tests.support.fixtures import save_catalog
from tests.support.workspaces import query_published
from trendloom.cli.main import main


@pytest.fixture(autouse=True)
def _use_small_batches(monkeypatch):
    monkeypatch.setattr("detect.training.fit.get_batch_size", lambda: 2)
    monkeypatch.setattr("encode.training.fit.BATCH_SIZE", 8)


@pytest.mark.slow
@pytest.mark.parametrize(("model", "package"), [("detector", "detect"), ("encoder", "encode")])
def test_diverged_model_is_not_installed(workspace, tmp_path, capsys, monkeypatch, model, package):
    monkeypatch.setattr(f"{package}.training.fit.FINE_TUNING_RATE_SCALE", 1000)
    directory = write_yolo_dataset(tmp_path, "top", "hoodie")
    arguments = ["train", model, str(directory), "--steps", "1"]
    assert main(["--workspace", str(workspace.root), *arguments]) == 0
    output = capsys.readouterr().out
    assert len(set(re.findall(r"\d\.\d{4}", output))) == 2 and "the one in use stays" in output
    assert not list(workspace.root.rglob("*.onnx"))


def test_fine_tuned_encoder_replaces_all_embeddings_and_keeps_styles(run_core, workspace, tmp_path):
    run_core(save_catalog(tmp_path / "range.csv", {"red tee": 11, "breton": 10, "hoodie": 9}))
    garments = "SELECT style_id, embedding FROM garments ORDER BY garment_id"
    styles, embeddings = zip(*query_published(workspace, garments), strict=True)
    result = train_encoder(workspace, [], steps=10, from_scratch=False)
    assert result.is_installed, result
    run_core()
    new_styles, new_embeddings = zip(*query_published(workspace, garments), strict=True)
    assert new_styles == styles
    assert not np.isclose(new_embeddings, embeddings).all(1).any()
    assert query_published(workspace, "SELECT encoder FROM workspace") == [
        (Autoencoder(workspace.model_directory).version,)
    ]
