"""Keeps source credentials out of the flow parameters that Prefect stores."""

from collections.abc import Callable
from typing import Any

from prefect import Flow

from warehouse.redaction import redact_secrets


class RedactingFlow[**P, R](Flow[P, R]):
    """A flow whose function gets the real parameters, while the server gets redacted ones."""

    def serialize_parameters(self, parameters: dict[str, Any]) -> dict[str, Any]:
        """Return `parameters` as JSON values without credentials."""
        return _redact_json(super().serialize_parameters(parameters))


def define_redacting_flow[**P, R](name: str) -> Callable[[Callable[P, R]], Flow[P, R]]:
    """Return a decorator like `prefect.flow`, for functions whose parameters hold source URLs."""
    return lambda function: RedactingFlow(function, name=name, persist_result=False)


def _redact_json(value: Any) -> Any:
    match value:
        case str():
            return redact_secrets(value)
        case list():
            return [_redact_json(item) for item in value]
        case dict():
            return {key: _redact_json(item) for key, item in value.items()}
    return value
