"""Regression tests: each directory in `pages/` has a page and its expected fields."""

import json
from collections.abc import Iterator
from dataclasses import asdict
from functools import cache
from pathlib import Path

import pytest

from spiders.extract.saved import read_saved_page

PAGES = Path(__file__).with_name("pages")


def iter_fields(reading: dict) -> Iterator[tuple[str, object]]:
    for name, value in reading.items():
        if name in ("listings", "stories"):
            yield f"{name}.count", len(value)
            for index, record in enumerate(value):
                yield from (
                    (f"{name}.{index}.{key}", field_value) for key, field_value in record.items()
                )
        else:
            yield name, value


@cache
def extract_fields(directory: Path, url: str | None) -> dict[str, object]:
    (page,) = directory.glob("page.*")
    as_json = json.dumps(asdict(read_saved_page(page, url)), default=str)
    return dict(iter_fields(json.loads(as_json)))


def iter_cases() -> Iterator[object]:
    for directory in sorted(PAGES.iterdir()):
        expected = json.loads((directory / "expected.json").read_text(encoding="utf-8"))
        url = expected.pop("url")
        for field, value in iter_fields(expected):
            yield pytest.param(directory, url, field, value, id=f"{directory.name}:{field}")


@pytest.mark.parametrize(("directory", "url", "field", "value"), list(iter_cases()))
def test_field_has_its_expected_value(directory, url, field, value):
    assert extract_fields(directory, url)[field] == value
