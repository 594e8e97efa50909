"""The autoencoder's training: reconstruction, mask, kind and distillation losses."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import batched
from pathlib import Path

import numpy as np
import torch
import torch.nn.functional as F  # noqa: N812
from torch import Tensor

from detect.networks.training import (
    FINE_TUNING_RATE_SCALE,
    FROZEN_BLOCK_COUNT,
    autocast_bfloat16,
    freeze_slow_convolutions,
    load_imagenet_weights,
    stack_images,
    train_model,
)
from encode.shapes import FORM_SIZE, MASK_STRIDE
from encode.training.distillation import compute_form_targets
from encode.training.network import AutoencoderModule, Encoder, load_autoencoder_module
from encode.training.samples import Sample, augment_sample
from warehouse.errors import TrendloomError
from warehouse.taxonomy import CATEGORIES

BATCH_SIZE = 32
_LOSS_WEIGHTS = {"mask": 1.0, "kind": 0.4, "form": 3.0, "reconstruction": 2.0}


def fit_autoencoder(
    samples: Sequence[Sample],
    initial_directory: Path | None,
    *,
    step_count: int,
    checkpoint_path: Path,
) -> AutoencoderModule:
    """Fine-tune the model in `initial_directory`, or if it is None, train from ImageNet weights."""
    min_sample_count = BATCH_SIZE // 2 if initial_directory else 2 * FORM_SIZE
    if len(samples) < min_sample_count:
        raise TrendloomError(
            f"Training needs at least {min_sample_count} garments besides the held-out ones; "
            f"got {len(samples)}."
        )
    torch.manual_seed(0)
    if initial_directory:
        model = load_autoencoder_module(initial_directory)
        samples = _fill_missing_masks(model.encoder, samples)
        # Self-distillation keeps the styles stable while the model adapts to these garments.
        forms = _compute_forms(model.encoder, samples)
        _train_phase(model, samples, forms, step_count, checkpoint_path, FINE_TUNING_RATE_SCALE)
        return model
    masked = [sample for sample in samples if sample.garment_mask is not None]
    if not masked:
        raise TrendloomError(
            "Training from scratch requires a directory with masks, or a catalogue."
        )
    model = AutoencoderModule()
    load_imagenet_weights(model.encoder.scaling, model.encoder.trunk)
    # Train segmentation first, so that every garment can be isolated for the teacher.
    mask_step_count = max(1, step_count * 3 // 20)
    mask_checkpoint_path = checkpoint_path.with_suffix(".first")
    _train_phase(model, masked, None, mask_step_count, mask_checkpoint_path)
    samples = _fill_missing_masks(model.encoder, samples)
    _train_phase(model, samples, compute_form_targets(samples), step_count, checkpoint_path)
    return model


def compute_validation_losses(
    samples: Sequence[Sample], current_directory: Path, candidate_directory: Path
) -> tuple[float, float]:
    """Return the mask, kind and reconstruction loss of both saved models, on identical views.

    The distillation loss is omitted, since its targets are the current model's own embeddings.
    """
    current, candidate = map(load_autoencoder_module, (current_directory, candidate_directory))
    samples = _fill_missing_masks(current.encoder, samples)

    @torch.no_grad()
    def compute_mean_loss(model: AutoencoderModule) -> float:
        rng, total = np.random.default_rng(0), 0.0
        for batch in batched(samples, BATCH_SIZE, strict=False):
            losses = _compute_losses(model.eval(), list(batch), None, rng)
            total += len(batch) * _sum_weighted_losses(losses).item()
        return total / len(samples)

    return compute_mean_loss(current), compute_mean_loss(candidate)


def _sum_weighted_losses(losses: dict[str, Tensor]) -> Tensor:
    return torch.stack([_LOSS_WEIGHTS[name] * loss for name, loss in losses.items()]).sum()


def _train_phase(
    model: AutoencoderModule,
    samples: Sequence[Sample],
    forms: np.ndarray | None,
    step_count: int,
    checkpoint_path: Path,
    rate_scale: float = 1,
) -> None:
    torch.manual_seed(0)
    encoder = model.encoder
    freeze_slow_convolutions(encoder.trunk)
    # Oversample packshots, which are rare here and common in shops; undersample tiny crops.
    weights = np.array(
        [min(sample.side / 100, 1) * (1 if sample.is_worn else 2.5) for sample in samples]
    )

    def compute_loss(step: int) -> Tensor:
        rng = np.random.default_rng(step)
        indices = rng.choice(len(samples), BATCH_SIZE, p=weights / weights.sum())
        targets = None if forms is None else torch.tensor(forms[indices], dtype=torch.float32)
        losses = _compute_losses(model, [samples[index] for index in indices], targets, rng)
        return _sum_weighted_losses(losses)

    learning_rates = {
        encoder.trunk[FROZEN_BLOCK_COUNT:]: 6e-4,
        encoder.heads: 2e-3,
        model.decoder: 2e-3,
    }
    learning_rates = {module: rate * rate_scale for module, rate in learning_rates.items()}
    train_model(model, compute_loss, learning_rates, step_count, checkpoint_path)


def _compute_losses(
    model: AutoencoderModule, batch: list[Sample], forms: Tensor | None, rng: np.random.Generator
) -> dict[str, Tensor]:
    pixels, masks = zip(*(augment_sample(sample, rng) for sample in batch), strict=True)
    crops, garment = stack_images(pixels), torch.from_numpy(np.stack(masks))[:, None].float()
    # A packshot shows one garment, whichever category the detector predicts.
    category_hints = [
        sample.category if sample.is_worn or rng.random() < 0.7 else rng.integers(len(CATEGORIES))
        for sample in batch
    ]
    with autocast_bfloat16():
        embeddings, mask_logits, kind_logits = model.encoder(crops, _encode_one_hot(category_hints))
        reconstructions = model.decoder(embeddings).float()
    isolated = F.avg_pool2d(crops * garment + 1 - garment, 2)
    allowed = torch.from_numpy(np.stack([sample.allowed_kinds for sample in batch]))
    log_probabilities = kind_logits.log_softmax(1)
    partial_label_loss = -log_probabilities.masked_fill(~allowed, -torch.inf).logsumexp(1)
    losses = {
        "mask": F.binary_cross_entropy_with_logits(mask_logits, F.avg_pool2d(garment, MASK_STRIDE)),
        "kind": (0.95 * partial_label_loss - 0.05 * log_probabilities.mean(1)).mean(),
        "reconstruction": F.smooth_l1_loss(reconstructions, isolated, beta=0.1),
    }
    if forms is not None:
        losses["form"] = 1 - F.cosine_similarity(embeddings[:, :FORM_SIZE], forms).mean()
    return losses


def _fill_missing_masks(encoder: Encoder, samples: Sequence[Sample]) -> list[Sample]:
    """Return the samples, with the encoder's predicted mask for each that has none."""
    unmasked = [sample for sample in samples if sample.garment_mask is None]
    masks = (
        F.interpolate(logits[None], scale_factor=MASK_STRIDE, mode="bilinear")[0, 0].numpy() > 0
        for _, logits in _encode_samples(encoder, unmasked)
    )
    masked = [
        replace(sample, garment_mask=mask) for sample, mask in zip(unmasked, masks, strict=True)
    ]
    return [sample for sample in samples if sample.garment_mask is not None] + masked


def _compute_forms(encoder: Encoder, samples: Sequence[Sample]) -> np.ndarray:
    return np.array(
        [embedding[:FORM_SIZE].numpy() for embedding, _ in _encode_samples(encoder, samples)]
    )


def _encode_samples(encoder: Encoder, samples: Sequence[Sample]) -> Iterator[tuple[Tensor, Tensor]]:
    for batch in batched(samples, BATCH_SIZE, strict=False):
        crops = stack_images([sample.crop for sample in batch])
        with torch.no_grad(), autocast_bfloat16():
            embeddings, masks, _ = encoder.eval()(
                crops, _encode_one_hot([sample.category for sample in batch])
            )
        yield from zip(embeddings, masks, strict=True)


def _encode_one_hot(categories: Sequence[int | np.integer]) -> Tensor:
    return torch.eye(len(CATEGORIES))[torch.tensor(categories)]
