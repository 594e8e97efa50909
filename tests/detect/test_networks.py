import numpy as np
import pytest
import torch

from detect.networks.runtime import load_network, load_torch_network
from detect.networks.storage import export_network, load_weights, save_weights
from detect.training.network import build_yolo
from detect.yolo import SHIPPED_WEIGHTS
from tests.support.fixtures import draw_garment
from warehouse.letterbox import letterbox_image


@pytest.mark.slow
def test_pytorch_agrees_with_openvino():
    photo = letterbox_image(draw_garment("dress").pixels, 224, 320)[0][None]
    [expected] = load_network(SHIPPED_WEIGHTS, [(1, 3, 320, 224)], build_yolo)(photo)
    [actual] = load_torch_network(SHIPPED_WEIGHTS, build_yolo(), "cpu")(photo)
    best = expected[0, 4:].max(0).argmax()
    assert expected[0, 4:, best].max() > 0.3
    assert np.allclose(actual[0, :4, best], expected[0, :4, best], atol=2)
    assert np.allclose(actual[0, 4:], expected[0, 4:], atol=0.1)


@pytest.mark.slow
def test_exported_graph_runs_with_replaced_weights(tmp_path):
    def build_module():
        return torch.nn.Sequential(torch.nn.Conv2d(3, 4, 3), torch.nn.BatchNorm2d(4)).eval()

    torch.manual_seed(0)
    original, tuned = build_module(), build_module()
    for module in (original, tuned):
        for tensor in module[1].state_dict().values():
            if tensor.is_floating_point():
                tensor.uniform_(0.5, 1.5)
    original_path, tuned_path = tmp_path / "original.onnx", tmp_path / "tuned.onnx"
    inputs = {"photo": torch.zeros(1, 3, 8, 8)}
    export_network(original, inputs, original_path, has_dynamic_size=True)
    save_weights(tuned, original_path, tuned_path)
    photo = np.random.default_rng(0).integers(0, 256, (1, 12, 10, 3), np.uint8)
    for module, path in ((original, original_path), (tuned, tuned_path)):
        expected = module(torch.tensor(photo).permute(0, 3, 1, 2) / 255).detach()
        [actual] = load_network(path, [(1, 3, 12, 10)], build_module)(photo)
        assert np.allclose(actual, expected, atol=0.03)
        load_weights(loaded := build_module(), path)
        torch.testing.assert_close(loaded.state_dict(), module.state_dict(), atol=1e-3, rtol=0)
