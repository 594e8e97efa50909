"""Load and validate the attribute vocabulary."""

import tomllib
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import (
    BaseModel,
    Field,
    TypeAdapter,
    ValidationError,
    field_validator,
    model_validator,
)

from encode.semantic.errors import VocabularyError

SHIPPED_VOCABULARY = Path(__file__).with_name("vocabulary.toml")

CATEGORY_NOUNS = {
    "top": "top",
    "outerwear": "jacket",
    "dress": "dress",
    "trousers": "pair of trousers",
    "shorts": "pair of shorts",
    "skirt": "skirt",
    "shoes": "pair of shoes",
    "bag": "bag",
    "hat": "hat",
    "sunglasses": "pair of sunglasses",
}
"""The detector's categories in its class order, with the noun that prompts use for each."""

_RESERVED_NAMES = ("category", "colour", "colour_family", "combination", "department")
"""Traits that come from elsewhere than the vocabulary."""

type Phrase = Annotated[str, Field(pattern=r"\w")]

_WORDS = TypeAdapter(dict[Phrase, str])


class _Table(BaseModel, frozen=True, extra="forbid", allow_inf_nan=False):
    categories: tuple[str, ...] = ()

    @field_validator("categories", "title_categories", check_fields=False)
    @classmethod
    def _check_categories(cls, categories: tuple[str, ...]) -> tuple[str, ...]:
        if unknown := sorted(set(categories) - CATEGORY_NOUNS.keys()):
            raise ValueError(f"{unknown} are not among {list(CATEGORY_NOUNS)}")
        return categories


class Value(_Table, frozen=True):
    """One value of an attribute. The header of `vocabulary.toml` describes the fields."""

    prompts: tuple[Phrase, ...] = ()
    synonyms: tuple[Phrase, ...] = ()
    title_categories: tuple[str, ...] = ()
    label: str | None = None
    bias: float = 0
    is_generic: bool = False
    implies: dict[str, str] = {}
    hex: Annotated[str, Field(pattern=r"^#[0-9a-fA-F]{6}$")] | None = None


class Attribute(_Table, frozen=True):
    """An attribute and its values. The header of `vocabulary.toml` describes the fields."""

    categories: tuple[str, ...]
    values: dict[Phrase, Value]
    other_prompts: tuple[Phrase, ...] = ()
    is_multiple: bool = False
    requires: dict[str, str] = {}
    excludes: dict[str, str] = {}
    temperature: float = Field(default=1, gt=0)
    prompt_temperature: float = Field(default=1, gt=0)
    min_confidence: float = Field(default=0.5, ge=0, le=1)

    @model_validator(mode="after")
    def _check_values(self) -> Self:
        if self.is_multiple and not self.other_prompts:
            raise ValueError("is_multiple = true requires other_prompts")
        if names := [name for name in self.values if name != name.lower()]:
            raise ValueError(f"the values {names} must be in lower case; use label for capitals")
        return self

    def select_values(self, category: str) -> dict[str, Value]:
        """Return the values that apply to `category`."""
        return {
            name: value
            for name, value in self.values.items()
            if category in (value.categories or self.categories)
        }


class Vocabulary(dict[str, Attribute]):
    """The attributes by name."""

    words: Mapping[str, str]
    """The English meaning of each of a workspace's own title words."""


def load_vocabulary(extension_path: Path | None = None) -> Vocabulary:
    """Return the shipped attributes by name, merged with a workspace's file if that exists."""
    tables = dict(_load_shipped_tables())
    if extension_path and extension_path.exists():
        try:
            tables = _merge_tables(tables, tomllib.loads(extension_path.read_text("utf-8-sig")))
        except (OSError, ValueError) as error:
            raise VocabularyError(f"Cannot read {extension_path}: {error}") from error
    vocabulary = Vocabulary()
    try:
        vocabulary.words = _WORDS.validate_python(tables.pop("words", {}))
    except ValidationError as error:
        raise _convert_error(error, "words", extension_path) from error
    for name, table in tables.items():
        if name in _RESERVED_NAMES:
            raise VocabularyError(f"{extension_path}: {name}: this name is reserved")
        if not isinstance(table, dict) or "categories" not in table:
            raise VocabularyError(
                f"{extension_path}: {name}: no such attribute, and a new one needs categories. "
                f"Choose from: {', '.join(vocabulary)}."
            )
        try:
            vocabulary[name] = Attribute.model_validate(table)
        except ValidationError as error:
            raise _convert_error(error, name, extension_path) from error
    _check_references(vocabulary, extension_path)
    return vocabulary


@cache
def _load_shipped_tables() -> dict[str, Any]:
    return tomllib.loads(SHIPPED_VOCABULARY.read_text("utf-8"))


def _convert_error(error: ValidationError, table_name: str, path: Path | None) -> VocabularyError:
    problem = error.errors()[0]
    key = ".".join(map(str, [table_name, *problem["loc"]]))
    return VocabularyError(f"{path}: {key}: {problem['msg']}")


def _check_references(vocabulary: Vocabulary, extension_path: Path | None) -> None:
    """Raise unless conditions name values of earlier attributes, and `implies` of later ones."""
    names = list(vocabulary)
    for position, (name, attribute) in enumerate(vocabulary.items()):
        references = [
            (f"{name}.requires", attribute.requires, names[:position]),
            (f"{name}.excludes", attribute.excludes, names[:position]),
        ] + [
            (f"{name}.values.{value_name}.implies", value.implies, names[position + 1 :])
            for value_name, value in attribute.values.items()
        ]
        for key, targets, allowed_names in references:
            for target, value_name in targets.items():
                if target not in allowed_names or value_name not in vocabulary[target].values:
                    raise VocabularyError(
                        f"{extension_path}: {key}: {target} = {value_name!r} is not a value of "
                        f"any of these attributes: {', '.join(allowed_names)}"
                    )


def _merge_tables(base: dict[str, Any], extension: dict[str, Any]) -> dict[str, Any]:
    # New keys come first within a table, so that a workspace's values win in titles.
    merged = dict(base)
    for key, value in extension.items():
        is_table = isinstance(value, dict) and isinstance(base.get(key), dict)
        merged[key] = _merge_tables(base[key], value) if is_table else value
        if key == "values" and is_table:
            merged[key] = {
                name: merged[key][name] for name in value if name not in base[key]
            } | merged[key]
    return merged
