"""Convert a checkpoint into the files that `SemanticModel` runs. PyTorch is not needed."""

import shutil
from pathlib import Path

import numpy as np
from pydantic import BaseModel

from detect.networks.openvino_api import ov
from encode.semantic.errors import SemanticModelError
from encode.semantic.graph import build_image_graph, build_text_graph
from encode.semantic.sinks import find_attention_sinks
from encode.semantic.weights import Checkpoint

FORMAT_VERSION = 1
"""Increment when conversion or preprocessing changes the embeddings of a checkpoint."""

_TOKEN_SHARE = 0.49
_SINK_SHARE = 0.0625


class Manifest(BaseModel, frozen=True):
    """The parameters of a converted model."""

    dimension: int
    image_size: int
    patch_size: int
    token_count: int
    sinks: tuple[int, ...]
    text_length: int
    pad_token: str
    logit_scale: float


def convert_checkpoint(checkpoint: Checkpoint, output_directory: Path) -> None:
    """Write both towers, the token embeddings, the tokenizer and `manifest.json`."""
    image_size = checkpoint.read_config("vision").get("image_size", 224)
    pad_token = checkpoint.read_json("tokenizer_config.json").get("pad_token")
    tokenizer_path = checkpoint.directory / "tokenizer.json"
    if not pad_token or not tokenizer_path.is_file():
        raise SemanticModelError(
            f"The model in {checkpoint.directory} needs tokenizer.json, "
            "and a pad_token in tokenizer_config.json."
        )
    kernel = checkpoint.read_tensor("vision_model.embeddings.patch_embedding.weight")
    patch_count = (image_size // kernel.shape[-1]) ** 2
    text_positions = checkpoint.read_tensor("text_model.embeddings.position_embedding.weight")
    manifest = Manifest(
        dimension=len(kernel),
        image_size=image_size,
        patch_size=kernel.shape[-1],
        token_count=round(patch_count * _TOKEN_SHARE),
        sinks=tuple(find_attention_sinks(checkpoint, round(patch_count * _SINK_SHARE))),
        text_length=len(text_positions),
        pad_token=pad_token["content"] if isinstance(pad_token, dict) else pad_token,
        logit_scale=round(np.exp(checkpoint.read_tensor("logit_scale").item()), 3),
    )
    image_graph = build_image_graph(checkpoint, manifest.token_count)
    ov.save_model(image_graph, output_directory / "image.xml", compress_to_fp16=False)
    text_graph = build_text_graph(checkpoint)
    ov.save_model(text_graph, output_directory / "text.xml", compress_to_fp16=False)
    tokens = checkpoint.read_tensor("text_model.embeddings.token_embedding.weight")
    np.save(output_directory / "tokens.npy", tokens.astype(np.float16))
    shutil.copyfile(tokenizer_path, output_directory / "tokenizer.json")
    (output_directory / "manifest.json").write_text(manifest.model_dump_json(), "utf-8")
