import pytest

from encode.semantic.errors import VocabularyError
from encode.semantic.vocabulary import load_vocabulary
from encode.title_parser import TitleParser
from warehouse.taxonomy import CATEGORIES, VERTICALS

VOCABULARY = load_vocabulary()


def test_at_least_150_values_are_read_from_photos():
    values = [value for attribute in VOCABULARY.values() for value in attribute.values.values()]
    assert sum(bool(value.prompts) and not value.is_generic for value in values) >= 150


def test_every_kind_is_a_vertical():
    kinds = {name for name, value in VOCABULARY["kind"].values.items() if not value.is_generic}
    assert kinds <= set(VERTICALS) - set(CATEGORIES)


def test_workspace_extends_the_vocabulary(tmp_path):
    path = tmp_path / "vocabulary.toml"
    path.write_text('[pattern.values.toile]\nsynonyms = ["toile"]')
    parser = TitleParser(load_vocabulary(path))
    assert parser.parse_attributes("Toile print", "top") == {"pattern": ["toile"]}
    assert parser.parse_attributes("Gingham", "top")["pattern"] == ["checked"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('[pattern.values.toile]\ncategories = ["frock"]', r"toile\.categories.*frock"),
        ("[pattern.values.toile]\nsynonym = []", r"pattern\.values\.toile\.synonym"),
        ("[patern.values.toile]", "patern: no such attribute.*pattern"),
        ("[kind.values.Kimono]", "Kimono.*lower case"),
        ('[kind.values.kimono]\nimplies = { sleeve = "lnog" }', "implies: sleeve = 'lnog'"),
        ('[colour]\ncategories = ["top"]', "colour: this name is reserved"),
        ("[pattern", "line 1"),
    ],
)
def test_typo_is_an_error_that_names_the_key(tmp_path, text, message):
    path = tmp_path / "vocabulary.toml"
    path.write_text(text + "\n")
    with pytest.raises(VocabularyError, match=message):
        load_vocabulary(path)
