"""Titles in several languages, and products that have nothing but a title."""

import csv
import io

import pytest

from encode.semantic.category_prompts import EXTRA_PROMPTS
from encode.semantic.errors import VocabularyError
from encode.semantic.vocabulary import load_vocabulary
from encode.title_parser import TitleParser
from encode.titles.english import NOT_WORN
from encode.titles.languages import ENGLISH, load_languages, normalize_phrase
from encode.titles.parse_cache import TitleInputs, parse_titles
from rank.catalog.embeddings import get_product_embeddings
from tests.support.commands import call_main
from tests.support.fixtures import save_table
from tests.support.pipeline import run_stages
from tests.support.workspaces import prepend_settings, query_published
from warehouse.ledger import open_ledger
from warehouse.publication import open_publication
from warehouse.taxonomy import EXTRA_CATEGORIES

PARSER = TitleParser(load_vocabulary())


def list_terms(parsed, parser=PARSER):
    values = parser.select_values(parsed, parsed.category).values()
    terms = {parsed.category, parsed.colour, parsed.department, *(v for row in values for v in row)}
    return terms - {None}


@pytest.mark.parametrize(
    ("title", "expected"),
    [
        ("Strickjacke aus Wolle", "outerwear, cardigan, wool"),
        ("Schwarzer Damenblazer mit Taschen", "outerwear, blazer, black, women"),
        ("Hellblaues Leinenhemd", "top, shirt, blue, powder blue, linen"),
        ("Robe chemise en lin", "dress, shirt dress, linen"),
        ("Veste en jean pour homme", "outerwear, jacket, denim, men"),
        ("Sweat à capuche vert", "top, hoodie, hood, green"),
        ("Leren riem zwart", "belt, leather, black"),
        ("Spijkerbroek barrel leg", "trousers, jeans, barrel"),
        ("KAHVE BOL PAÇA KETEN PANTOLON", "trousers, brown, wide-leg, relaxed, linen"),
        ("ŞAL YAKALI ÇOCUK MONTU", "outerwear, jacket, collar, kids"),
        ("KIRMIZI İPEK EŞARP", "scarf, red, silk"),
        ("Camisa de lino a rayas", "top, shirt, linen, striped"),
        ("Gonna lunga in seta", "skirt, maxi, silk"),
        ("Rock band tee", "top, t-shirt"),
        ("Short sleeve shirt dress", "dress, short, shirt dress"),
        ("Butter soft leggings - Green", "trousers, leggings, green"),
    ],
)
def test_title_is_read_in_its_language(title, expected):
    assert list_terms(PARSER.parse_title(title)) == set(expected.split(", "))


@pytest.mark.parametrize(
    ("title", "expected"),
    [
        ("Gold rings", "jewellery"),
        ("Silk tie, navy", "tie"),
        ("Hair ties", "hair accessory"),
        ("Bikini top", "swimwear"),
        ("Dress socks", "hosiery"),
        ("Tie cami", "top"),
        ("Slacks tie belt", "trousers"),
        ("Perfume print tee", "top"),
        ("Linen cushion", NOT_WORN),
        ("Kissenbezug aus Leinen", NOT_WORN),
        ("Top coat nail polish", NOT_WORN),
        ("Nº 5 100ml", NOT_WORN),
        ("Tie-dye Lola", None),
        ("Braided Lola", None),
        ("Lola with belt", None),
        ("Running tights", None),
        ("", None),
    ],
)
def test_last_noun_decides_between_garments_and_other_products(title, expected):
    assert PARSER.parse_title(title).category == expected


@pytest.mark.parametrize(
    ("title", "shop_category", "expected"),
    [
        ("Lola", "Damen > Strickjacken", "outerwear, cardigan, women"),
        ("Lola", "Coats & Jackets", "outerwear"),
        ("Lola pant", "Apparel>Joggers>wide_leg", "trousers, joggers, wide-leg, relaxed"),
        ("Sweater short", "Shorts", "shorts"),
        ("Lola skirt", "Trousers", "skirt"),
    ],
)
def test_shop_category_supplies_what_the_title_omits(title, shop_category, expected):
    assert list_terms(PARSER.parse_title(title, shop_category)) == set(expected.split(", "))


def test_shop_language_decides_a_homograph():
    dutch = PARSER.translator.detect_language(["Vest", "Zwarte jurk", "Wollen trui"])
    english = PARSER.translator.detect_language(["Vest", "Rock Steady", "Shirt", "Jeans", "Shorts"])
    assert (dutch, english) == ("nl", ENGLISH)
    assert PARSER.parse_title("Vest", None, dutch).kind == "cardigan"
    assert PARSER.parse_title("Vest", None, english).category == "top"
    assert PARSER.parse_title("Rock Steady", None, english).category is None


def test_every_shipped_meaning_is_understood():
    ignored = {"", "with", "in", "for", "light", "dark"}
    meanings = {
        text for language in load_languages().values() for text in language.meanings.values()
    }
    assert [m for m in meanings - ignored if not PARSER.is_understood(normalize_phrase(m))] == []
    english = load_languages()[ENGLISH]
    assert {*english.nouns.values(), *english.ambiguous_nouns.values()} == {
        *EXTRA_CATEGORIES,
        NOT_WORN,
    }
    assert tuple(EXTRA_PROMPTS) == EXTRA_CATEGORIES


def test_workspace_adds_and_ignores_words(tmp_path):
    path = tmp_path / "vocabulary.toml"
    path.write_text('[words]\n"Kofta" = "cardigan"\n"лён" = "linen"\n"polo" = ""', "utf-8")
    parser = TitleParser(load_vocabulary(path))
    parsed = parser.parse_title("KOFTA, лён")
    assert list_terms(parsed, parser) == {"outerwear", "cardigan", "linen"}
    assert parser.parse_kind("Polo Lola") is None


@pytest.mark.parametrize(
    ("line", "message"),
    [('kofta = "cardgan"', "'kofta' means 'cardgan'"), ("kofta = 3", r"words\.kofta")],
)
def test_invalid_word_is_an_error_that_names_it(tmp_path, line, message):
    path = tmp_path / "vocabulary.toml"
    path.write_text(f"[words]\n{line}")
    with pytest.raises(VocabularyError, match=message):
        TitleParser(load_vocabulary(path))


def publish_titles(workspace, path, titles):
    rows = [{"sku": f"s{index}", "title": title, "price": 20} for index, title in enumerate(titles)]
    run_stages(workspace, save_table(path, rows))
    return query_published(
        workspace,
        "SELECT category, kind, (SELECT string_agg(value, ' ' ORDER BY value) "
        "FROM product_attributes AS a WHERE a.product_id = p.product_id AND attribute != 'kind') "
        "FROM products AS p ORDER BY sku",
    )


def list_names(workspace, *arguments):
    output = call_main(workspace, *arguments, "--csv").stdout
    return {row["name"] for row in csv.DictReader(io.StringIO(output))}


def test_products_without_photos_are_described_and_found(workspace, tmp_path):
    titles = ["ERKEK KETEN GÖMLEK", "YEŞİL JEAN", "İPEK ŞAL", "KETEN YASTIK", "SİYAH ETEK"]
    assert publish_titles(workspace, tmp_path / "shop.csv", titles) == [
        ("top", "shirt", "collar linen"),
        ("trousers", "jeans", "denim green"),
        ("scarf", None, "silk"),
        (None, None, None),
        ("skirt", None, "black"),  # Its colour, and not also a shade.
    ]
    assert list_names(workspace, "search", "linen shirt") == {titles[0]}
    assert list_names(workspace, "search", "grün", "--vertical=jeans") == {titles[1]}
    assert list_names(workspace, "top", "--vertical=scarf") == {titles[2]}
    assert list_names(workspace, "top", "--department=men") == {titles[0]}


def test_titles_are_parsed_again_only_if_the_vocabulary_changes(workspace):
    title = TitleInputs("Acme Kofta aus Wolle", "Acme", None, "de")
    vocabulary = load_vocabulary()
    with open_ledger(workspace) as ledger:
        expected = parse_titles(ledger, PARSER, vocabulary, [title])
        assert parse_titles(ledger, None, vocabulary, [title]) == expected
        vocabulary.words = {"kofta": "cardigan"}
        results = parse_titles(ledger, TitleParser(vocabulary), vocabulary, [title])
        assert parse_titles(ledger, None, vocabulary, [title]) == results
    assert (expected[title][1], results[title][1]) == (
        {},
        {"fabric": ["wool"], "kind": ["cardigan"]},
    )


@pytest.mark.slow
def test_model_reads_other_languages_and_embeds_each_title_once(
    workspace, semantic_model, tmp_path, monkeypatch
):
    prepend_settings(workspace, f'semantic_model = "{semantic_model.name}"')
    titles = ["Czarna sukienka", "Czarna sukienka", "Skórzane buty", "Woda perfumowana"]
    products = publish_titles(workspace, tmp_path / "shop.csv", titles)
    assert [category for category, *_ in products] == ["dress", "dress", "shoes", None]
    assert "black" in products[0][2]
    with open_publication(workspace) as publication:
        assert get_product_embeddings(publication).has_title.all()

    texts, embed_text = [], semantic_model.embed_text
    monkeypatch.setattr(semantic_model, "embed_text", lambda t: texts.append(t) or embed_text(t))
    publish_titles(workspace, tmp_path / "shop.csv", [*titles, "Red skirt", "Blue skirt"])
    assert texts == ["skirt"]
