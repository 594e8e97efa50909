"""Inference with the autoencoder: from a garment's crop to its embedding, and back."""

from functools import cached_property
from pathlib import Path

import numpy as np
from scipy.special import expit, softmax

from detect.networks.runtime import Network, hash_model_file, load_network
from encode.colours import extract_palette
from encode.shapes import CROP_HEIGHT, CROP_WIDTH, EMBEDDING_SIZE, MASK_STRIDE
from warehouse.letterbox import crop_image, letterbox_image
from warehouse.records import Appearance, Box, Pixels
from warehouse.taxonomy import CATEGORIES
from warehouse.workspace import Workspace
lazy from encode.training.network import AutoencoderModule

_SHIPPED_DIRECTORY = Path(__file__).parent
_ONE_HOT = np.eye(len(CATEGORIES), dtype=np.float32)
_MASK_THRESHOLD = 0.7
"""The least foreground probability of a palette pixel, relative to the crop's highest."""


class Autoencoder:
    """A thread-safe autoencoder, from a directory with `encoder.onnx` and `decoder.onnx`."""

    def __init__(self, directory: Path = _SHIPPED_DIRECTORY) -> None:
        self.directory = directory
        self.version = hash_model_file(directory / "encoder.onnx")

    @cached_property
    def _encoder(self) -> Network:
        path = self.directory / "encoder.onnx"
        input_shapes = [(1, 3, CROP_HEIGHT, CROP_WIDTH), (1, len(CATEGORIES))]
        return load_network(path, input_shapes, lambda: AutoencoderModule().encoder)

    @cached_property
    def _decoder(self) -> Network:
        path = self.directory / "decoder.onnx"
        return load_network(path, [(1, EMBEDDING_SIZE)], lambda: AutoencoderModule().decoder)

    def encode(self, photo: Pixels, box: Box, category: str) -> Appearance:
        """Embed the garment of `category` in `box`, excluding the backdrop and the wearer."""
        crop = crop_image(photo, np.multiply(box, photo.shape[1::-1] * 2))
        crop, _ = letterbox_image(crop, CROP_WIDTH, CROP_HEIGHT)
        embeddings, mask_logits, kind_logits = self._encoder(
            crop[None], _ONE_HOT[None, CATEGORIES.index(category)]
        )
        # Subsample: averaging each cell would blend thin stripes into a third colour.
        cells = crop[MASK_STRIDE // 2 :: MASK_STRIDE, MASK_STRIDE // 2 :: MASK_STRIDE]
        foreground = expit(mask_logits[0, 0])
        return Appearance(
            embedding=embeddings[0],
            kind_probabilities=softmax(kind_logits[0]),
            palette=extract_palette(cells[foreground >= _MASK_THRESHOLD * foreground.max()]),
        )

    def decode(self, embedding: np.ndarray) -> Pixels:
        """Reconstruct a garment on white, at half the crop's size."""
        [images] = self._decoder(np.asarray(embedding, np.float32)[None])
        return (images[0].transpose(1, 2, 0).clip(0, 1) * 255).round().astype(np.uint8)


def load_autoencoder(workspace: Workspace) -> Autoencoder:
    """Return the workspace's custom autoencoder if it has one, else the shipped one."""
    is_custom = (workspace.model_directory / "encoder.onnx").exists()
    return Autoencoder(workspace.model_directory if is_custom else _SHIPPED_DIRECTORY)
