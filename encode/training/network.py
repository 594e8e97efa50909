"""The autoencoder's architecture. Attribute names are the weight names in model files."""

from itertools import product
from pathlib import Path

import torch
import torch.nn.functional as F  # noqa: N812
from torch import Tensor, nn
from torchvision.models import mobilenet_v3_large
from torchvision.ops import Conv2dNormActivation

from detect.networks.storage import export_network, load_weights
from detect.networks.training import restore_norm_epsilon
from encode.shapes import (
    COLOUR_SIZE,
    COLOUR_WEIGHT,
    CROP_HEIGHT,
    CROP_WIDTH,
    EMBEDDING_SIZE,
    FORM_SIZE,
    MASK_STRIDE,
)
from warehouse.taxonomy import CATEGORIES, GARMENT_KINDS

_FEATURE_CHANNELS = {3: 24, 6: 40, 12: 112, 16: 960}
"""Channel counts by index of the backbone's last block at strides 4, 8, 16 and 32."""


class MaskHead(nn.Module):
    """A feature pyramid that segments the garment from backdrop, skin and other garments."""

    def __init__(self) -> None:
        super().__init__()
        widths = (16, 32, 48, 48)
        self.hint = nn.Linear(len(CATEGORIES), widths[-1])
        self.taps = nn.ModuleList(
            map(nn.Conv2d, _FEATURE_CHANNELS.values(), widths, [1] * 4, strict=False)
        )
        self.steps = nn.ModuleList(
            map(Conv2dNormActivation, widths, (16, *widths[:-1]), strict=False)
        )
        self.last = nn.Conv2d(16, 1, 1)

    def forward(self, features: list[Tensor], category: Tensor) -> Tensor:
        """Return logits at `MASK_STRIDE`. `category` selects among layered garments."""
        merged = self.hint(category)[..., None, None]
        for level in reversed(range(len(features))):
            merged = self.steps[level](self.taps[level](features[level]) + merged)
            if level:
                merged = F.interpolate(merged, scale_factor=2)
        return self.last(merged)


class ColourEncoder(nn.Module):
    """A kernel mean embedding of the garment's colours. It has no trainable parameters."""

    anchors: Tensor
    basis: Tensor

    def __init__(self) -> None:
        super().__init__()
        levels = torch.tensor([0.08, 0.27, 0.5, 0.73, 0.93])
        anchors = self._convert_to_opponent(
            torch.stack([torch.stack(rgb) for rgb in product(levels, repeat=3)])
        )
        eigenvalues, eigenvectors = torch.linalg.eigh(self._compute_kernel(anchors, anchors))
        self.register_buffer("anchors", anchors)
        # Nystrom's method: dot products of these features approximate an RBF kernel.
        self.register_buffer("basis", (eigenvectors / eigenvalues.abs().sqrt())[:, -COLOUR_SIZE:])

    @staticmethod
    def _convert_to_opponent(rgb: Tensor) -> Tensor:
        # Lightness and two opponent axes. The root keeps pale blue apart from white, and navy
        # from black, without setting two strong reds far apart.
        axes = rgb @ torch.tensor([[0.3, 1.0, 0.5], [0.55, -1.0, 0.5], [0.15, 0.0, -1.0]])
        chroma = axes[..., 1:].square().sum(-1, keepdim=True)
        return torch.cat([axes[..., :1], 2 * axes[..., 1:] / (chroma + 0.001) ** 0.25], -1)

    @staticmethod
    def _compute_kernel(colours: Tensor, anchors: Tensor) -> Tensor:
        squared_norms = colours.square().sum(-1, keepdim=True) + anchors.square().sum(-1)
        return torch.exp((2 * colours @ anchors.T - squared_norms) / (2 * 0.5**2))

    def forward(self, crops: Tensor, mask: Tensor) -> Tensor:
        """Return unit vectors, shape (batch, COLOUR_SIZE)."""
        colours = self._convert_to_opponent(
            F.avg_pool2d(crops, MASK_STRIDE).flatten(2).transpose(1, 2)
        )
        histogram = mask.flatten(2) @ self._compute_kernel(colours, self.anchors)
        return F.normalize(histogram[:, 0] @ self.basis)


class Encoder(nn.Module):
    """Takes crops in [0, 1], shape (batch, 3, CROP_HEIGHT, CROP_WIDTH), and one-hot categories."""

    def __init__(self) -> None:
        super().__init__()
        self.scaling = nn.BatchNorm2d(3)
        self.trunk = mobilenet_v3_large().features
        restore_norm_epsilon(self.trunk)
        self.heads = nn.ModuleDict(
            {
                "mask": MaskHead(),
                "form": nn.Sequential(
                    nn.BatchNorm1d(960 + 112),
                    nn.Dropout(0.1),
                    nn.Linear(960 + 112, 512),
                    nn.Hardswish(),
                    nn.Linear(512, FORM_SIZE),
                ),
                "kind": nn.Sequential(nn.Dropout(0.2), nn.Linear(960, len(GARMENT_KINDS))),
            }
        )
        self.colour = ColourEncoder()

    def forward(self, crops: Tensor, category: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Return unit-length embeddings, mask logits, and logits of `GARMENT_KINDS`."""
        features, activations = [], self.scaling(crops)
        for index, block in enumerate(self.trunk):
            activations = block(activations)
            if index in _FEATURE_CHANNELS:
                features.append(activations)
        mask_logits = self.heads["mask"](features, category).float()
        mask = mask_logits.detach().sigmoid().square() + 1e-4
        pooled = [_pool_masked(features[3], mask, 32), _pool_masked(features[2], mask, 16)]
        form = F.normalize(self.heads["form"](torch.cat(pooled, 1)).float())
        with torch.autocast("cpu", enabled=False):
            colour = self.colour(crops, mask)
        embedding = torch.cat([form * (1 - COLOUR_WEIGHT**2) ** 0.5, colour * COLOUR_WEIGHT], 1)
        return embedding, mask_logits, self.heads["kind"](activations.mean((2, 3))).float()


def _pool_masked(features: Tensor, mask: Tensor, stride: int) -> Tensor:
    weights = F.avg_pool2d(mask, stride // MASK_STRIDE)
    return (features * weights).mean((2, 3)) / weights.mean((2, 3))


def build_decoder() -> nn.Sequential:
    """Return a network from embeddings to garments on white: half the crop's size, about [0, 1]."""
    initial_shape = (96, CROP_HEIGHT // 32, CROP_WIDTH // 32)
    layers: list[nn.Module] = [
        nn.BatchNorm1d(EMBEDDING_SIZE),
        nn.Linear(EMBEDDING_SIZE, initial_shape[0] * initial_shape[1] * initial_shape[2]),
        nn.Unflatten(1, initial_shape),
    ]
    for input_channels, output_channels in ((96, 96), (96, 48), (48, 32)):
        layers += [
            nn.Upsample(scale_factor=2),
            Conv2dNormActivation(input_channels, output_channels),
        ]
    return nn.Sequential(*layers, nn.Conv2d(32, 3 * 4, 3, padding=1), nn.PixelShuffle(2))


class AutoencoderModule(nn.Module):
    """The encoder and the decoder, which are trained together."""

    def __init__(self) -> None:
        super().__init__()
        self.encoder = Encoder()
        self.decoder = build_decoder()


def export_autoencoder(model: AutoencoderModule, directory: Path) -> None:
    """Export the two ONNX files that `encode.autoencoder` runs."""
    crop = torch.zeros(1, 3, CROP_HEIGHT, CROP_WIDTH)
    inputs = {"crop": crop, "category": torch.zeros(1, len(CATEGORIES))}
    export_network(
        model.decoder, {"code": torch.zeros(1, EMBEDDING_SIZE)}, directory / "decoder.onnx"
    )
    export_network(model.encoder, inputs, directory / "encoder.onnx")


def load_autoencoder_module(directory: Path) -> AutoencoderModule:
    """Return the module with the weights of the two ONNX files in `directory`."""
    model = AutoencoderModule()
    load_weights(model.encoder, directory / "encoder.onnx")
    load_weights(model.decoder, directory / "decoder.onnx")
    return model
