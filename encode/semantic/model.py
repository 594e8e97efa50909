"""Embed images and texts in one space."""

import threading
from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path

import numpy as np
from filelock import FileLock
from tokenizers import Tokenizer

from encode.semantic.cache import install_model
from encode.semantic.conversion import FORMAT_VERSION, Manifest
from encode.semantic.hub import ProgressCallback, ignore_progress
from encode.semantic.patches import Box, crop_box, pad_to_square, select_patches
from encode.semantic.runtime import Tower
from warehouse.settings import DEFAULT_SEMANTIC_MODEL

WHOLE_IMAGE: Box = (0, 0, 1, 1)


class SemanticModel:
    """A converted model. Each tower is compiled on first use, and threads may share an instance.

    It is pickled as its name and revision, so a worker loads or installs the same revision.
    """

    def __init__(self, name: str, directory: Path) -> None:
        self.name = name
        self.directory = directory
        self.revision = directory.name
        self.version = f"{self.revision[:12]}-{FORMAT_VERSION}"
        """Embeddings are comparable only if their versions are equal."""
        self.manifest = Manifest.model_validate_json((directory / "manifest.json").read_bytes())
        self._image_tower = Tower(directory / "image.xml")
        self._text_tower = Tower(directory / "text.xml")
        self._prompt_embeddings: dict[str, np.ndarray] = {}
        self._tokenizer: Tokenizer | None = None
        self._tokenizer_lock = threading.Lock()

    def __reduce__(self) -> tuple[Callable[..., SemanticModel], tuple[str, str]]:
        return load_model, (self.name, self.revision)

    def embed_image(self, pixels: np.ndarray, box: Box = WHOLE_IMAGE) -> np.ndarray:
        """Return the unit-norm embedding of a region, shape (dimension,).

        Args:
            pixels: RGB bytes, shape (height, width, 3).
            box: x1, y1, x2, y2 as fractions of the image.
        """
        manifest = self.manifest
        square = pad_to_square(crop_box(pixels, box), manifest.image_size)
        tokens = select_patches(square, manifest.patch_size, manifest.token_count, manifest.sinks)
        return self._image_tower.compute_embedding(*tokens)

    def embed_text(self, text: str) -> np.ndarray:
        """Return the unit-norm embedding of `text`, truncated to the model's length."""
        token_ids = self._load_tokenizer().encode(" ".join(text.lower().split())).ids
        table = np.load(self.directory / "tokens.npy", mmap_mode="r")
        return self._text_tower.compute_embedding(np.array(table[token_ids], np.float32))

    def load_text_tower(self) -> None:
        """Load the tokenizer and compile the tower now, unless a text has been embedded."""
        if self._tokenizer is None:
            self.embed_text("")

    def embed_prompts(
        self, prompts: Sequence[str], on_progress: ProgressCallback = ignore_progress
    ) -> np.ndarray:
        """Return text embeddings, shape (prompt_count, dimension), through a cache on disk."""
        path = self.directory / "prompts.npz"
        if not self._prompt_embeddings.keys() >= set(prompts):
            self._prompt_embeddings = _read_prompt_cache(path)
        embeddings = self._prompt_embeddings
        if not embeddings.keys() >= set(prompts):
            with FileLock(path.with_suffix(".lock")):
                embeddings = _read_prompt_cache(path)
                missing = sorted(set(prompts) - embeddings.keys())
                for index, prompt in enumerate(missing, 1):
                    embeddings[prompt] = self.embed_text(prompt)
                    on_progress("Embedding the vocabulary", index, len(missing))
                temporary = path.with_suffix(".partial.npz")
                np.savez(temporary, prompts=[*embeddings], embeddings=[*embeddings.values()])
                temporary.replace(path)
        return np.array([embeddings[prompt] for prompt in prompts], np.float32)

    def _load_tokenizer(self) -> Tokenizer:
        with self._tokenizer_lock:
            if self._tokenizer is None:
                tokenizer = Tokenizer.from_file(str(self.directory / "tokenizer.json"))
                length, pad_token = self.manifest.text_length, self.manifest.pad_token
                # The tower attends to padding and pools the last position, so length is fixed.
                pad_id = tokenizer.token_to_id(pad_token)
                tokenizer.enable_padding(pad_id=pad_id, pad_token=pad_token, length=length)
                tokenizer.enable_truncation(length)
                self._tokenizer = tokenizer
            return self._tokenizer


def load_model(
    name: str = DEFAULT_SEMANTIC_MODEL,
    revision: str | None = None,
    on_progress: ProgressCallback = ignore_progress,
) -> SemanticModel:
    """Return the process's instance of a model, downloading and converting it if necessary.

    Args:
        name: A hub name, or a directory with a checkpoint in the Hugging Face format.
        revision: An earlier `SemanticModel.revision`, to get the same model again.

    Raises:
        ModelUnavailableError: It is not cached, and the hub is unreachable or refuses it.
        SemanticModelError: The name or the checkpoint is invalid.
    """
    return _create_model(name, install_model(name, revision, on_progress))


_create_model = cache(SemanticModel)


def _read_prompt_cache(path: Path) -> dict[str, np.ndarray]:
    if not path.exists():
        return {}
    with np.load(path) as arrays:
        return dict(zip(arrays["prompts"].tolist(), arrays["embeddings"], strict=True))
