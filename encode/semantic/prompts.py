"""Score image embeddings against groups of text prompts."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import pairwise

import numpy as np

from encode.semantic.model import SemanticModel
from encode.semantic.vocabulary import CATEGORY_NOUNS, Attribute


def format_prompt(prompt: str, category: str = "top") -> str:
    """Return the sentence that is embedded for a prompt."""
    return f"a photo of {prompt.replace('{}', CATEGORY_NOUNS[category])}."


def list_vocabulary_prompts(vocabulary: Mapping[str, Attribute]) -> list[str]:
    """Return every distinct sentence of a vocabulary, sorted."""
    sentences = set()
    for attribute in vocabulary.values():
        for category in CATEGORY_NOUNS:
            groups = [value.prompts for value in attribute.select_values(category).values()]
            if any(groups):
                groups.append(attribute.other_prompts)
            sentences |= {format_prompt(prompt, category) for group in groups for prompt in group}
    return sorted(sentences)


class PromptGroups:
    """Classes that are each described by one or more sentences."""

    def __init__(
        self, model: SemanticModel, groups: Iterable[Sequence[str]], temperature: float = 1
    ) -> None:
        """Embed the sentences.

        Args:
            temperature: At 1, a class's logit is the log-sum-exp of its sentences' logits. A
                higher one moves it towards their mean, which reduces the noise of each wording.
        """
        groups = list(groups)
        sentences = [sentence for group in groups for sentence in group]
        self._weights = model.embed_prompts(sentences).T * model.manifest.logit_scale
        sizes = [len(group) for group in groups]
        self._bounds = np.cumsum([0, *sizes])
        self._temperature = temperature
        self._offsets = (1 - temperature) * np.log(sizes, dtype=np.float32)

    def compute_logits(self, embeddings: np.ndarray) -> np.ndarray:
        """Return the pooled logits, shape (image_count, class_count)."""
        logits = self._weights.T @ embeddings.T / self._temperature
        # With images along the last axis, each reduction is vectorised.
        pooled = [_compute_log_sum_exp(logits[start:end]) for start, end in pairwise(self._bounds)]
        return np.array(pooled).T * self._temperature + self._offsets


def _compute_log_sum_exp(logits: np.ndarray) -> np.ndarray:
    """Reduce the first axis. SciPy's `logsumexp` and NumPy's `logaddexp` are much slower."""
    maxima = logits.max(0)
    return maxima + np.log(np.exp(logits - maxima).sum(0))
