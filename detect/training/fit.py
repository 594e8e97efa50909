"""The detector's training loop and data loading."""

import os
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path

import cv2
import numpy as np
import torch
from torch import nn
from torch.utils.data import DataLoader, Dataset
from torchvision.models.mobilenetv3 import InvertedResidual
from torchvision.ops import stochastic_depth
from ultralytics.nn.tasks import DetectionModel

from detect.augmentation.geometric import HEIGHT, WIDTH
from detect.augmentation.view_sampler import ViewSampler
from detect.datasets.examples import Example
from detect.networks.storage import load_weights
from detect.networks.training import (
    FINE_TUNING_RATE_SCALE,
    FROZEN_BLOCK_COUNT,
    autocast_bfloat16,
    freeze_slow_convolutions,
    load_imagenet_weights,
    train_model,
)
from detect.training.network import build_yolo

type _Batch = tuple[torch.Tensor, dict[str, torch.Tensor]]

_BACKBONE_LEARNING_RATE = 1e-3
_NECK_LEARNING_RATE = 3e-3
_MAX_WORKER_COUNT = 14
_MAX_DROP_PROBABILITY = 0.15


def get_training_device() -> str:
    """Return "cuda" if there is an NVIDIA GPU, else "cpu"."""
    return "cuda" if torch.cuda.is_available() else "cpu"


def get_batch_size() -> int:
    """Return the number of views in a training step."""
    return 16 if get_training_device() == "cpu" else 64


def fit_detector(
    examples: Sequence[Example],
    initial_weights: Path | None,
    *,
    step_count: int,
    checkpoint_path: Path,
) -> DetectionModel:
    """Fine-tune `initial_weights`, or if it is None, train from an ImageNet backbone."""
    torch.manual_seed(0)
    device = get_training_device()
    model = build_yolo()
    input_norm, backbone, neck = model.model[0], model.model[1].m, model.model[2:]
    if initial_weights:
        load_weights(model, initial_weights)
    else:
        load_imagenet_weights(input_norm, backbone)
    if device == "cpu":
        freeze_slow_convolutions(backbone)
    criterion = model.to(device).init_criterion()
    dataset = _BatchDataset(ViewSampler(examples), get_batch_size())
    batches: Iterator[_Batch] | None = None

    def compute_loss(step: int) -> torch.Tensor:
        nonlocal batches
        # The step to resume from is known only at the first call.
        batches = batches or _load_batches(dataset, range(step, step_count + 1), device)
        pixels, targets = next(batches)
        with autocast_bfloat16(device):
            output = model(pixels.to(device, non_blocking=True).permute(0, 3, 1, 2) / 255)
        output["boxes"], output["scores"] = output["boxes"].float(), output["scores"].float()
        return criterion(output, targets)[0].sum() / len(pixels)

    learning_rates = {
        backbone[FROZEN_BLOCK_COUNT if device == "cpu" else 0 :]: _BACKBONE_LEARNING_RATE,
        neck: _NECK_LEARNING_RATE,
    }
    if initial_weights:
        learning_rates = {
            module: rate * FINE_TUNING_RATE_SCALE for module, rate in learning_rates.items()
        }
    with _apply_stochastic_depth(backbone, 0 if initial_weights else _MAX_DROP_PROBABILITY):
        train_model(model, compute_loss, learning_rates, step_count, checkpoint_path)
    return model.cpu()


class _BatchDataset(Dataset[_Batch]):
    """Batches seeded by step, so that they do not depend on the worker process."""

    def __init__(self, sampler: ViewSampler, batch_size: int) -> None:
        self._sampler, self._batch_size = sampler, batch_size

    def __getitem__(self, step: int) -> _Batch:
        rng = np.random.default_rng(step)
        batch = [self._sampler.sample_view(rng) for _ in range(self._batch_size)]
        return torch.from_numpy(np.stack([view.pixels for view in batch])), _build_targets(batch)


def _load_batches(dataset: _BatchDataset, step_range: range, device: str) -> Iterator[_Batch]:
    """Yield batches, from worker processes only on a GPU: otherwise training needs the cores."""
    worker_count = 0 if device == "cpu" else min(_MAX_WORKER_COUNT, (os.cpu_count() or 1) - 1)
    yield from DataLoader(
        dataset,
        batch_size=None,
        sampler=step_range,
        num_workers=worker_count,
        pin_memory=worker_count > 0,
        worker_init_fn=_disable_opencv_threads,
    )


def _disable_opencv_threads(_worker: int) -> None:
    cv2.setNumThreads(0)


@contextmanager
def _apply_stochastic_depth(backbone: nn.Sequential, max_probability: float) -> Iterator[None]:
    """Drop residual blocks at random, so that a long run does not overfit a small dataset."""

    def drop_output(
        probability: float, block: nn.Module, _inputs: object, output: torch.Tensor
    ) -> torch.Tensor:
        return stochastic_depth(output, probability, "row", block.training)

    with ExitStack() as hooks:
        for depth, layer in enumerate(backbone):
            if isinstance(layer, InvertedResidual) and layer.use_res_connect:
                hook = partial(drop_output, max_probability * depth / len(backbone))
                hooks.enter_context(layer.block.register_forward_hook(hook))
        yield


def _build_targets(batch: Sequence[Example]) -> dict[str, torch.Tensor]:
    corners = np.concatenate([view.boxes for view in batch]) / [WIDTH, HEIGHT, WIDTH, HEIGHT]
    columns = {
        "batch_idx": np.repeat(range(len(batch)), [len(view.boxes) for view in batch]),
        "cls": np.concatenate([view.classes for view in batch]),
        "bboxes": np.hstack(
            [(corners[:, :2] + corners[:, 2:]) / 2, corners[:, 2:] - corners[:, :2]]
        ),
    }
    return {name: torch.tensor(values, dtype=torch.float32) for name, values in columns.items()}
