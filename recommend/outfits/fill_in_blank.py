"""Fill-in-the-blank questions: generation, metrics, and fitting a blend."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import optimize, special, stats

from recommend.outfits.cooccurrence import Signals
from recommend.outfits.model import (
    COMMITTEE,
    VICS,
    Blend,
    ModelMetrics,
    blend_signals,
    create_single_blend,
)
from recommend.outfits.networks import GRAPH_NETWORKS
from recommend.outfits.pieces import NegativeSampler, Outfit, PieceArrays, flatten_outfits
from recommend.outfits.scoring import OutfitScorer

MODEL_NAMES = (VICS, *GRAPH_NETWORKS, COMMITTEE)
_BASELINE_SIGNALS = {
    "Most popular choice": "popularity",
    "Cosine of codes": "likeness",
    "Co-occurrence": "co-occurrence",
}

_DISTRACTOR_COUNT = 3
_SAMPLE_COUNT = 12
_L2_PENALTY = 2


@dataclass(frozen=True)
class Question:
    """An incomplete outfit, and candidates for its missing piece."""

    given: Outfit
    choices: Outfit
    answer: int | None
    """An index into `choices`."""


def generate_questions(
    outfits: Sequence[Outfit], pieces: PieceArrays, repeat_count: int
) -> list[Question]:
    """Return questions for each piece that has enough distractors. The answer is choice 0."""
    random, sampler = np.random.default_rng(0), NegativeSampler(pieces, flatten_outfits(outfits))
    questions = []
    for outfit in outfits:
        for piece in list(outfit) * repeat_count:
            samples = dict.fromkeys(
                sampler.sample_negatives(np.full(_SAMPLE_COUNT, piece), random).tolist()
            )
            distractors = [sample for sample in samples if sample not in outfit][:_DISTRACTOR_COUNT]
            if len(distractors) == _DISTRACTOR_COUNT:
                questions.append(
                    Question([row for row in outfit if row != piece], [piece, *distractors], 0)
                )
    return questions


class QuestionSet:
    """Questions with every signal of every choice, each computed from that question alone."""

    def __init__(self, scorer: OutfitScorer, questions: Sequence[Question]) -> None:
        self._questions = questions
        counts = np.array([len(question.choices) for question in questions])
        self._is_choice = np.arange(counts.max()) < counts[:, None]
        filled = [
            [*question.given, choice] for question in questions for choice in question.choices
        ]
        self._last, self._whole = scorer.score_outfits(filled)

    def predict_choices(self, blend: Blend) -> list[int]:
        """Return the index of the best choice for each question."""
        return self._score_choices(self._last, blend.piece).argmax(1).tolist()

    def evaluate_models(self, blends: dict[str, Blend]) -> list[ModelMetrics]:
        """Return the metrics of each fitted network, then of `blends`, then of the baselines."""
        models = {name: create_single_blend(name) for name in MODEL_NAMES if name in self._last}
        baselines = {
            name: create_single_blend(signal) for name, signal in _BASELINE_SIGNALS.items()
        }
        return [
            self._compute_metrics(name, blend)
            for name, blend in (models | blends | baselines).items()
        ]

    def fit_blend(self) -> Blend:
        """Fit to generated questions. An outfit is ranked against other questions' negatives."""
        names = sorted(self._last)
        last, whole = (
            np.stack([signals[name] for name in names], 1).reshape(*self._is_choice.shape, -1)
            for signals in (self._last, self._whole)
        )
        whole[:, 1:] = np.random.default_rng(0).permutation(whole[:, 1:])
        return Blend(
            *(
                dict(zip(names, _fit_conditional_logit(values), strict=True))
                for values in (last, whole)
            )
        )

    def _get_answer_mask(self) -> np.ndarray:
        answers = np.array([question.answer for question in self._questions])
        return np.arange(self._is_choice.shape[1]) == answers[:, None]

    def _score_choices(self, signals: Signals, weights: dict[str, float]) -> np.ndarray:
        scores = np.full(self._is_choice.shape, -np.inf)
        scores[self._is_choice] = blend_signals(signals, weights)
        return scores

    def _compute_metrics(self, name: str, blend: Blend) -> ModelMetrics:
        is_answer = self._get_answer_mask()
        scores = self._score_choices(self._last, blend.piece)
        is_best = scores == scores.max(1, keepdims=True)
        credit = is_best[is_answer] / is_best.sum(1)  # A tie earns its expected accuracy.
        is_cold = self._score_choices(self._last, {"popularity": 1})[is_answer] == 0
        outfit_scores = self._score_choices(self._whole, blend.whole)
        positives, negatives = outfit_scores[is_answer], outfit_scores[self._is_choice & ~is_answer]
        # The AUC, by the Mann-Whitney U statistic.
        wins = (
            stats.rankdata(np.r_[positives, negatives])[: len(positives)].mean()
            - (len(positives) + 1) / 2
        )
        return ModelMetrics(
            model=name,
            is_baseline=name in _BASELINE_SIGNALS,
            questions=len(credit),
            accuracy=float(credit.mean()),
            cold_questions=int(is_cold.sum()),
            cold_accuracy=float(credit[is_cold].mean()) if is_cold.any() else None,
            auc=float(wins / len(negatives)),
        )


def _fit_conditional_logit(signals: np.ndarray) -> list[float]:
    """Return weights for (questions, choices, signals), where choice 0 is the answer."""
    scales = signals.std((0, 1)) + 1e-6
    gaps = (signals - signals[:, :1]) / scales

    def compute_loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        scores = gaps @ weights
        gradient = np.tensordot(special.softmax(scores, 1), gaps, 2) + 2 * _L2_PENALTY * weights
        return special.logsumexp(scores, 1).sum() + _L2_PENALTY * weights @ weights, gradient

    best = optimize.minimize(compute_loss, np.zeros(len(scales)), jac=True, method="L-BFGS-B")
    return (best.x / scales).tolist()
