"""Errors of the semantic model."""

from warehouse.errors import TrendloomError


class SemanticModelError(TrendloomError):
    """The configured model is invalid, unsupported or corrupt. Retrying does not help."""


class ModelUnavailableError(TrendloomError):
    """The model is not cached, and the hub is unreachable or refuses it."""


class VocabularyError(TrendloomError):
    """A vocabulary file is invalid."""
