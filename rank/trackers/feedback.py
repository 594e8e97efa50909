"""Learning from answers: a Gaussian process classifier whose mean is the prior log-odds.

Without answers it returns the prior, and each answer moves the products that resemble its own.
"""

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, log_expit

from rank.trackers.index import TrackerIndex

# The prior variances, in squared logits, of the corrections that answers can make.
_CUTOFF_VARIANCE = 0.25
_PHOTO_VARIANCE = 4
_TITLE_VARIANCE = 2
_TERM_VARIANCE, _TERM_VARIANCE_WITHOUT_PHOTO = 4, 16
_LINEAR_SHARE = 0.25
_RBF_GAMMA = 4
_MAX_PRIOR_LOGIT = 8


def compute_posterior_logits(
    index: TrackerIndex, prior_logits: np.ndarray, rows: np.ndarray, is_member: np.ndarray
) -> np.ndarray:
    """Return the log-odds at the posterior's mode, shape (product_count,).

    Args:
        rows: The answered products' rows in `index`, shape (answer_count,).
        is_member: The answers, shape (answer_count,).
    """
    if not len(rows):
        return prior_logits
    prior_logits = prior_logits.clip(-_MAX_PRIOR_LOGIT, _MAX_PRIOR_LOGIT)
    covariance = _compute_covariance(index, rows)
    eigenvalues, eigenvectors = np.linalg.eigh(covariance[rows].astype(float))
    factor, signs = eigenvectors * np.sqrt(eigenvalues.clip(0)), np.where(is_member, 1, -1)

    def compute_loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        margins = signs * (prior_logits[rows] + factor @ weights)
        gradient = weights - factor.T @ (signs * expit(-margins))
        return weights @ weights / 2 - log_expit(margins).sum(), gradient

    weights = minimize(compute_loss, np.zeros(len(rows)), jac=True, method="L-BFGS-B").x
    residuals = is_member - expit(prior_logits[rows] + factor @ weights)
    return prior_logits + covariance @ residuals


def _compute_covariance(index: TrackerIndex, rows: np.ndarray) -> np.ndarray:
    """Return the covariance of every product with `rows`, shape (product_count, answer_count)."""
    photos = index.semantic.photos if index.model else index.products.embeddings
    term_scales = np.sqrt(np.where(photos.any(1), _TERM_VARIANCE, _TERM_VARIANCE_WITHOUT_PHOTO))
    term_cosines = (index.title_terms @ index.title_terms[rows].T).toarray()
    return (
        _CUTOFF_VARIANCE
        + _PHOTO_VARIANCE * _compute_embedding_kernel(photos, rows)
        + _TITLE_VARIANCE * _compute_embedding_kernel(index.semantic.titles, rows)
        + term_scales[:, None] * term_cosines * term_scales[rows]
    )


def _compute_embedding_kernel(embeddings: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """Return an RBF plus a linear kernel on centred cosines, and 0 for a missing embedding."""
    is_present = embeddings.any(1)
    mean = embeddings.sum(0) / max(is_present.sum(), 1)
    # Expanded, so that no centred copy of all the embeddings is made.
    norms = np.sqrt((1 - 2 * embeddings @ mean + mean @ mean).clip(1e-3))
    answered = (embeddings[rows] - mean) / norms[rows, None]
    cosines = ((embeddings @ answered.T - answered @ mean) / norms[:, None]).clip(-1, 1)
    kernel = np.exp(_RBF_GAMMA * (cosines - 1)) + _LINEAR_SHARE * cosines
    return kernel * is_present[:, None] * is_present[rows]
