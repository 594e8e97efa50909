"""DINOv2 features, for pseudo-labels and distillation. Inference does not use them."""

from collections.abc import Iterator, Sequence

import cv2
import numpy as np
import torch

from detect.networks.training import IMAGENET_MEAN, IMAGENET_STD, autocast_bfloat16, stack_images
from warehouse.errors import import_extra
from warehouse.records import Pixels

_MODEL_ID = "facebook/dinov2-small"
_PATCH_SIZE = 14
_BATCH_SIZE = 16


def compute_patch_features(images: Sequence[Pixels], grid_size: int = 14) -> np.ndarray:
    """Return patch tokens: float16, shape (image_count, grid_size, grid_size, 384)."""
    grids = [
        tokens[:, 1:].unflatten(1, (grid_size, grid_size)).half()
        for tokens in _compute_tokens(images, grid_size)
    ]
    return torch.cat(grids).numpy()


def compute_image_features(images: Sequence[Pixels], grid_size: int = 11) -> np.ndarray:
    """Return class tokens, shape (image_count, 384)."""
    return torch.cat(
        [tokens[:, 0].float().clone() for tokens in _compute_tokens(images, grid_size)]
    ).numpy()


def _compute_tokens(images: Sequence[Pixels], grid_size: int) -> Iterator[torch.Tensor]:
    model = import_extra("transformers", "train").AutoModel.from_pretrained(_MODEL_ID).eval()
    size = (grid_size * _PATCH_SIZE, grid_size * _PATCH_SIZE)
    for start in range(0, len(images), _BATCH_SIZE):
        batch = stack_images(
            [
                cv2.resize(image, size, interpolation=cv2.INTER_AREA)
                for image in images[start : start + _BATCH_SIZE]
            ]
        )
        with torch.no_grad(), autocast_bfloat16():
            tokens = model((batch - IMAGENET_MEAN) / IMAGENET_STD).last_hidden_state
        yield tokens
