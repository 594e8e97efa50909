"""Columns are found by header and by content, and ambiguity becomes a question."""
# ruff: noqa: RUF001

import random
from datetime import date

import openpyxl
import pytest

from ingest.tables import read_table
from tests.support.fixtures import REAL_DATA_DIRECTORY, needs_real_data
from warehouse.errors import TrendloomError
from warehouse.records import Listing

ROWS = [
    "LS-100;Leinenhemd Nora;39,90;49,90;Damen;auf Lager;img/1.jpg;https://s.example/p/1;0,25",
    "WM-200;Wollmantel Ida;150,00;150,00;Herren;ausverkauft;img/2.jpg;https://s.example/p/2;1,40",
    "JR-300;Jeansrock Mia;29,95;29,95;Damen;auf Lager;img/3.jpg;https://s.example/p/3;0,45",
]
HEADERS = [
    "Art.-Nr.;Bezeichnung;VK;UVP;Abteilung;Lieferstatus;Bild;Adresse;Gewicht",
    "Référence;Désignation;Prix soldé;Prix barré;Rayon;Disponibilité;Visuel;Lien;Poids",
    "Código;Nombre;Precio actual;Precio anterior;Sección;Estado;Imagen;Enlace;Peso",
    "Артикул;Название;Цена;Старая цена;Раздел;Наличие;Фото;Ссылка;Вес",
    "品番;商品名;価格;定価;部門;在庫;画像;リンク;重さ",
    "Nambari;Jina;Bei;Bei ya awali;Idara;Hali;Picha;Kiungo;Uzito",
    "c1;c2;c3;c4;c5;c6;c7;c8;c9",
    "",
]


def get_prices(result):
    return [(listing.price, listing.list_price) for listing in result.listings]


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("header", HEADERS)
def test_any_language_and_column_order_gives_the_same_listings(read, tmp_path, header, seed):
    order = random.Random(seed).sample(range(9), 9)
    lines = [line.split(";") for line in (header, *ROWS) if line]
    result = read("\n".join(";".join(cells[index] for index in order) for cells in lines))
    assert get_prices(result) == [(39.9, 49.9), (150, None), (29.95, None)]
    coat = result.listings[1]
    assert (coat.sku, coat.name, coat.url) == ("WM-200", "Wollmantel Ida", "https://s.example/p/2")
    assert (coat.department, coat.in_stock) == ("men", False)
    assert (coat.images, result.problems) == ((str(tmp_path / "img/2.jpg"),), ())


@pytest.mark.parametrize(
    ("header", "rows", "expected"),
    [
        ("price,x", ["20,30", "25,25.00"], [(20, 30), (25, None)]),
        ("price,Streichpreis", ["20,30", "25,"], [(20, 30), (25, None)]),
        ("Tarif promo,Tarif régulier", ["20,30", ",25"], [(20, 30), (25, None)]),
        ("Price,Promo price", ["30,20", "25,0"], [(20, 30), (25, None)]),
        ("Einkaufspreis,Verkaufspreis", ["8,20", "9,25"], [(20, None), (25, None)]),
        ("Wholesale,RRP", ["8.50,20", "9.50,25"], [(20, None), (25, None)]),
        ("price,Cost per item", ["20,8.50", "25,9.50"], [(20, None), (25, None)]),
        ("price_eur,price_sek", ["20,59", "25,72"], [(20, None), (25, None)]),
        ("price,shipping,discount", ["20,24.90,25", "25,29.90,30"], [(20, None), (25, None)]),
        ("x,y", ["£20,£30", "£25,£25"], [(20, 30), (25, None)]),
        ("price,x", ["Was £30 Now £20,", "£25,"], [(20, 30), (25, None)]),
    ],
)
def test_price_and_list_price_are_selected(read, header, rows, expected):
    assert get_prices(read(f"name,{header}\nTee,{rows[0]}\nTop,{rows[1]}\n")) == expected


@pytest.mark.parametrize(
    ("header", "prices", "option"),
    [
        ("x,y", [None, None], "--column price=y"),
        ("x,price", [20, 25], "--column price=x"),
        ("Cost,Weight", [None, None], "--column price=Cost"),
    ],
)
def test_possible_cost_is_a_question(read, header, prices, option):
    result = read(f"name,{header}\nTee,8.50,20.00\nTop,9.50,25.00\n")
    assert get_prices(result) == [(price, None) for price in prices]
    assert any(note.endswith(option) for note in result.notes)


def test_notes_name_every_column(read):
    assert read("Titel;Preis;Saison\nHemd Nora;19,90;W26\nHemd Ida;9,90;W26\n").notes == (
        "Columns: Titel → name, Preis → price",
        "Unused columns: Saison. No column found for: images. "
        "To change the mapping, add --column NAME=HEADER.",
    )


def test_overrides_replace_and_disable_inference(read):
    content = "name,Price,Net,RRP\nTee,20,15,30\n"
    assert get_prices(read(content, columns={"price": "net"})) == [(15, 30)]
    assert get_prices(read(content, columns={"list_price": ""})) == [(20, None)]
    assert get_prices(read(content, columns={"price": "VK|auto"})) == [(20, 30)]
    with pytest.raises(TrendloomError, match=r"no column 'VK' to read as price.*name, Price"):
        read(content, columns={"price": "VK"})


def test_encoding_overrides_detection(read):
    [listing] = read("name\nΦούστα\n".encode("cp1253"), encoding="cp1253").listings
    assert listing.name == "Φούστα"


def test_dates_are_observations_only_if_products_recur(read):
    history = read("name,x\nTee,2025-03-01\nTee,2025-03-08\n")
    assert [listing.observed_on for listing in history.listings] == [
        date(2025, 3, 1),
        date(2025, 3, 8),
    ]
    launches = read("name,x\nTee,2025-03-01\nTop,2025-03-08\n")
    assert [listing.observed_on for listing in launches.listings] == [None, None]
    assert launches.notes[-1].endswith("--column date=x")


def test_row_numbers_and_shared_links_do_not_identify_products(read):
    result = read("No.,name,shop\n1,Tee,https://s.example\n2,Top,https://s.example\n")
    assert [(listing.sku, listing.url) for listing in result.listings] == [(None, None)] * 2


@pytest.mark.parametrize(
    ("content", "skus"),
    [
        ("Ref,name,date\nA-1,Tee,2025-03-01\nA-1,Red tee,2025-03-08\n", ["A-1", "A-1"]),
        ("Ref,name,date\nA-1,Tee,2025-03-01\nA-2,Tee,2025-03-08\n", [None, None]),
        ("Ref,name,image\nA-1,Tee,red.jpg\nA-1,Tee,blue.jpg\n", [None, None]),
    ],
)
def test_code_is_the_sku_only_if_it_follows_one_product(read, content, skus):
    assert [listing.sku for listing in read(content).listings] == skus


def test_only_a_blank_sale_price_means_the_list_price(read):
    rows = "\nA,,30\nB,ask,30\nC,20,30\nD,20,30\nE,20,30\nF,20,30\n"
    assert get_prices(read(f"name,Sale price,RRP{rows}"))[:2] == [(30, None), (None, None)]
    assert get_prices(read(f"name,Prix,Prix barré{rows}"))[:2] == [(None, None)] * 2


def test_lookalike_columns_stay_unused(read):
    [listing] = read(
        "name,Marke,Note,Available from\nClog,Birkenstock,2 colours,01.02.2025\n"
    ).listings
    assert listing == Listing(name="Clog", brand="Birkenstock")


def test_photos_in_several_columns_or_rows_belong_to_one_product(read, tmp_path):
    expected = tuple(str(tmp_path / f"{name}.jpg") for name in "abc")
    for content in (
        'sku,Foto 1,Foto 2,price\nA,a.jpg,"b.jpg, c.jpg",9\n',
        "sku,image\nA,a.jpg\nA,b.jpg\nA,c.jpg\n",
    ):
        assert [listing.images for listing in read(content).listings] == [expected]


def test_hyperlinks_on_names_are_urls_and_other_sheets_are_named(tmp_path):
    workbook = openpyxl.Workbook()
    for row in (["Modell", "Preis"], ["Hemd Nora", 19.9], ["Rock Mia", 25]):
        workbook.active.append(row)
    for number in (2, 3):
        workbook.active[f"A{number}"].hyperlink = f"https://s.example/p/{number}"
    workbook.create_sheet("Notes").append(["Prices include VAT"])
    workbook.save(tmp_path / "range.xlsx")
    result = read_table(tmp_path / "range.xlsx")
    assert [(listing.name, listing.url, listing.price) for listing in result.listings] == [
        ("Hemd Nora", "https://s.example/p/2", 19.9),
        ("Rock Mia", "https://s.example/p/3", 25),
    ]
    assert result.notes[-1] == "Not read: range.xlsx, sheet Notes."


@needs_real_data
@pytest.mark.parametrize(
    ("path", "listing_count", "mapping"),
    [
        ("listings/merchant_exports/shopify_apparel.csv", 25, "Variant Inventory Qty → in_stock"),
        ("listings/merchant_exports/google_merchant_lakeerie.tsv", 34, "size → size"),
        ("catalogue/hm_articles/articles.csv.gz", 1690, "index_group_name → department"),
    ],
)
def test_real_exports_are_mapped(path, listing_count, mapping):
    result = read_table(REAL_DATA_DIRECTORY / path)
    assert (len(result.listings), result.problems) == (listing_count, ())
    assert mapping in result.notes[0]


def test_unrecognised_counts_beside_sizes_become_a_question(read):
    result = read("Nazwa;Rozmiar;Stan;Cena\nKoszula lniana;S;0;49,00\nKoszula lniana;M;3;49,00\n")
    assert "--column in_stock=Stan" in result.notes[-1]


def test_turkish_windows_text_is_decoded(read):
    names = ["Kadın gömlek", "Yeşil ağır ceket"]
    result = read("\n".join(["name;price", *(f"{name};49" for name in names)]).encode("cp1254"))
    assert [listing.name for listing in result.listings] == names
