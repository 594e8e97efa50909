"""Parse each distinct title once, through the inference cache."""

import hashlib
import json
from collections.abc import Iterable
from typing import NamedTuple

from encode.semantic.vocabulary import Vocabulary
from encode.title_parser import ParsedTitle, TitleParser, remove_brand
from warehouse.arrays import build_text_table
from warehouse.database import Database, load_script
from warehouse.source_files import stat_source_files

_CACHED_TITLES = load_script(__file__, "cached_titles")
_INSERT_TITLES = load_script(__file__, "insert_titles")

type TitleValues = dict[str, list[str]]


class TitleInputs(NamedTuple):
    """All that the parsing of a title depends on, apart from the vocabulary and the code."""

    name: str | None
    brand: str | None
    shop_category: str | None
    shop_language: str


def parse_titles(
    ledger: Database, parser: TitleParser, vocabulary: Vocabulary, titles: Iterable[TitleInputs]
) -> dict[TitleInputs, tuple[ParsedTitle, TitleValues]]:
    """Return each distinct title's parse, and its values for the category that it names."""
    source_files = stat_source_files("encode", "spiders", "warehouse")
    definition = repr((vocabulary, vocabulary.words, source_files))
    version = hashlib.sha256(definition.encode()).hexdigest()
    cached_outputs = ledger.fetch_mapping(_CACHED_TITLES, version=version)
    results, new_rows = {}, []
    for title in dict.fromkeys(titles):
        key = json.dumps(title)
        if outputs := cached_outputs.get(key):
            fields, values = json.loads(outputs)
            results[title] = ParsedTitle(*fields), values
        else:
            results[title] = _parse_title(parser, title)
            new_rows.append((key, json.dumps(results[title])))
    if new_rows:
        new_titles = build_text_table(("inputs", "outputs"), new_rows)
        with ledger.transaction() as transaction:
            transaction.execute(_INSERT_TITLES, new_titles=new_titles, version=version)
    return results


def _parse_title(parser: TitleParser, title: TitleInputs) -> tuple[ParsedTitle, TitleValues]:
    text = remove_brand(title.name, title.brand)
    parsed = parser.parse_title(text, title.shop_category, title.shop_language)
    return parsed, parser.select_values(parsed, parsed.category) if parsed.category else {}
