"""The training loop and the MobileNetV3 backbone utilities that both models use."""

import math
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import nn
from torch.optim.swa_utils import AveragedModel, get_ema_multi_avg_fn

from warehouse import progress
from warehouse.errors import import_extra
from warehouse.files import atomic_write

IMAGENET_MEAN = torch.tensor([0.485, 0.456, 0.406]).view(1, 3, 1, 1)
IMAGENET_STD = torch.tensor([0.229, 0.224, 0.225]).view(1, 3, 1, 1)

FROZEN_BLOCK_COUNT = 4
"""The backbone's first blocks cost the most to train, and gain the least."""
FINE_TUNING_RATE_SCALE = 0.15
"""Fine-tuning learning rates, relative to those for ImageNet initialisation."""

_BACKBONE_ID = "mobilenetv3_large_100.ra_in1k"
_STEPS_PER_CHECKPOINT = 200


def stack_images(images: Sequence[np.ndarray]) -> torch.Tensor:
    """Stack uint8 images into a tensor in [0, 1], shape (image_count, 3, height, width)."""
    return torch.from_numpy(np.stack(images)).permute(0, 3, 1, 2) / 255


def autocast_bfloat16(device: str = "cpu") -> torch.autocast:
    """Return a bfloat16 autocast, disabled where bfloat16 is emulated and so far slower."""
    if device == "cpu":
        has_bf16 = torch.cpu._is_avx512_bf16_supported()
    else:
        has_bf16 = torch.cuda.is_bf16_supported(including_emulation=False)
    return torch.autocast(device, torch.bfloat16, enabled=has_bf16)


def load_imagenet_weights(input_norm: nn.BatchNorm2d, backbone: nn.Sequential) -> None:
    """Initialise torchvision's MobileNetV3-large features and their input normalisation."""
    timm = import_extra("timm", "train")
    # timm names the same layers differently; only their order is shared.
    pretrained = timm.create_model(_BACKBONE_ID, pretrained=True).state_dict().values()
    backbone.load_state_dict(dict(zip(backbone.state_dict(), pretrained, strict=False)))
    statistics = {"running_mean": IMAGENET_MEAN, "running_var": IMAGENET_STD**2}
    input_norm.load_state_dict(
        {name: values.flatten() for name, values in statistics.items()}, strict=False
    )


def restore_norm_epsilon(backbone: nn.Sequential) -> None:
    """Set the BatchNorm epsilon of timm's weights, which torchvision and Ultralytics change."""
    for layer in backbone.modules():
        if isinstance(layer, nn.BatchNorm2d):
            layer.eps = 1e-5


class _FullPrecisionConv(nn.Conv2d):
    def forward(self, input: torch.Tensor) -> torch.Tensor:  # noqa: A002
        with torch.autocast("cpu", enabled=False):
            return super().forward(input.float()).to(input.dtype)


def freeze_slow_convolutions(backbone: nn.Sequential) -> None:
    """Freeze the 5 x 5 convolutions, which makes a CPU step about three times as fast.

    oneDNN has no fast kernel for the weight gradient of a 5 x 5 depthwise convolution, nor in
    bfloat16 for the input gradient of a strided one.
    """
    for layer in backbone.modules():
        if isinstance(layer, nn.Conv2d) and layer.kernel_size == (5, 5):
            layer.requires_grad_(False)
            if layer.stride == (2, 2):
                layer.__class__ = _FullPrecisionConv


def train_model(
    model: nn.Module,
    compute_loss: Callable[[int], torch.Tensor],
    learning_rates: dict[nn.Module, float],
    step_count: int,
    checkpoint_path: Path,
) -> None:
    """Train with AdamW, warm-up and cosine decay, and keep the weights' moving average.

    Args:
        compute_loss: Returns the loss of a step's batch. Steps start at 1.
        learning_rates: Peak rate of each submodule to train. All others are frozen.
        checkpoint_path: Written periodically. If it exists, training resumes from it.
    """
    model.to(memory_format=torch.channels_last)
    model.eval()
    optimizer = _build_optimizer(model, learning_rates)
    weights = list(model.parameters())
    averaging_interval = max(
        1, step_count // 1000
    )  # On a GPU, averaging is a large part of a step.
    decay = max(0.0, 1 - 20 * averaging_interval / step_count)
    average = AveragedModel(model, multi_avg_fn=get_ema_multi_avg_fn(decay), use_buffers=True)
    components: dict[str, Any] = {"model": model, "average": average, "optimiser": optimizer}
    completed_steps = 0
    if checkpoint_path.exists():
        checkpoint = torch.load(checkpoint_path, "cpu", weights_only=True)
        completed_steps = checkpoint["done"]
        for name, component in components.items():
            component.load_state_dict(checkpoint[name])
    for step in range(completed_steps + 1, step_count + 1):
        rate_scale = min(1, step / (0.02 * step_count)) * (
            0.51 + 0.49 * math.cos(math.pi * step / step_count)
        )
        for group in optimizer.param_groups:
            group["lr"] = group["peak"] * rate_scale
        loss = compute_loss(step)
        optimizer.zero_grad()
        loss.backward()
        nn.utils.clip_grad_norm_(weights, 10)
        optimizer.step()
        if step % averaging_interval == 0:
            average.update_parameters(model)
        detail = f"step {step:,} of {step_count:,}, loss {loss.item():.2f}"
        progress.report_progress("Training", step, step_count, detail)
        if step % _STEPS_PER_CHECKPOINT == 0:
            states = {name: component.state_dict() for name, component in components.items()}
            with atomic_write(checkpoint_path) as temporary_path:
                torch.save({"done": step, **states}, temporary_path)
    model.load_state_dict(average.module.state_dict())
    model.eval()


def _build_optimizer(
    model: nn.Module, learning_rates: dict[nn.Module, float]
) -> torch.optim.Optimizer:
    trainable_ids = {
        id(weight) for component in learning_rates for weight in component.parameters()
    }
    for weight in model.parameters():
        if id(weight) not in trainable_ids:
            weight.requires_grad_(False)
    groups = []
    for component, peak_rate in learning_rates.items():
        weights = [weight for weight in component.train().parameters() if weight.requires_grad]
        for decay, is_matrix in ((0.05, True), (0.0, False)):
            matching = [weight for weight in weights if (weight.ndim > 1) == is_matrix]
            groups.append({"params": matching, "peak": peak_rate, "weight_decay": decay})
    return torch.optim.AdamW(groups, fused=True)
