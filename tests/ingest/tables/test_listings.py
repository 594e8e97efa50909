from datetime import date, datetime

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ingest.tables import read_table
from tests.support.fixtures import save_table
from warehouse.errors import TrendloomError
from warehouse.records import Listing

CLEAN = (
    "sku,name,price,currency,rating,review_count,date,image_file\n"
    "7,Café tee,1299.5,EUR,4.5,1200,2025-03-14,img/a.jpg\n"
)


@pytest.fixture
def expected(tmp_path):
    fields = {"price": 1299.5, "currency": "EUR", "rating": 4.5, "rating_count": 1200}
    photo = str(tmp_path / "img/a.jpg")
    return (
        Listing(sku="7", name="Café tee", observed_on=date(2025, 3, 14), images=(photo,), **fields),
    )


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        CLEAN.encode("utf-8-sig"),
        CLEAN.encode("cp1252"),
        CLEAN.replace(",", "\t").encode("utf-16"),
        "Rivals, spring\n\n,,\n" + CLEAN.replace("\n", "\r\n\r\n") + "Total,,1299.5\n",
        "sep=;\nSKU;Product Name;Price (€);Stars;Reviews;Date;Image\n"
        "7;Café tee;1.299,50;4,5;1.200;14.03.2025;img\\a.jpg\n",
        'Item ID, Title, PRICE, Rating, # Reviews, Scraped At, Photo 1\n7.0, Café tee, "€1,299.50",'
        '4.5 out of 5,"1,200",3/14/25 9:00 AM,img/a.jpg\n',
        CLEAN.replace("rating,", "rating (out of 10),").replace("4.5", "9"),
        CLEAN.replace("2025-03-14", "14 March 2025"),
        CLEAN.replace("2025-03-14", "45730"),
    ],
)
def test_listings_do_not_depend_on_encoding_dialect_or_locale(read, expected, content):
    result = read(content)
    assert (result.listings, result.problems, result.outcome) == (expected, (), "complete")


def test_workbook_reads_like_the_csv(tmp_path, expected):
    book = openpyxl.Workbook()
    book.active.append(["Some notes"])
    sheet = book.create_sheet("Range")
    sheet.append(["Spring rivals"])
    sheet.append(CLEAN.splitlines()[0].split(","))
    sheet.append([7, "Café tee", 1299.5, "EUR", 4.5, 1200, datetime(2025, 3, 14), "img/a.jpg"])
    book.save(tmp_path / "Table.XLSX")
    assert read_table(tmp_path / "Table.XLSX").listings == expected


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "empty"),
        ("foo,bar\n1,2\n", "no usable column.*foo, bar"),
        ("name,price\n", "no listings"),
        ("name,date\nTee,01/02/2025\n", "01/02/2025 may have the day or the month first"),
        ("name,date\nA,13/02/2025\nB,02/13/2025\n", "two orders"),
        ("name,rating\nTee,8.4\n", "more than five stars"),
        ("sku,name\n8.71235E+12,Tee\n", "shortened the id"),
        ('name,price\n"Tee,1\nTop,2\n', "a quote is out of place"),
    ],
)
def test_invalid_or_ambiguous_table_raises_with_its_cause(read, content, cause):
    with pytest.raises(TrendloomError, match=cause):
        read(content)


def test_corrupt_workbook_raises(read):
    with pytest.raises(TrendloomError, match="cannot be read as"):
        read(CLEAN, "table.xlsx")


@pytest.mark.parametrize(("order", "month"), [("dmy", 2), ("mdy", 1)])
def test_order_of_dates_can_be_given(read, order, month):
    [listing] = read("name,date\nTee,01/02/2025\n", date_order=order).listings
    assert listing.observed_on.month == month


def test_blank_cells_are_none_and_invalid_cells_are_reported(read):
    result = read("name,price,rating,reviews\nA,,0,0\nB,ask,N/A,\nC,-5,7,3\nD,5,4,1\n")
    assert [(listing.price, listing.rating) for listing in result.listings] == [
        (None, None)
    ] * 3 + [(5, 4)]
    assert [(problem.subject, problem.cause) for problem in result.problems] == [
        ("table.csv, row 3", "'ask' makes no sense as price"),
        ("table.csv, row 4", "'-5' makes no sense as price"),
        ("table.csv, row 4", "'7' makes no sense as rating"),
    ]


def test_ratings_are_kept_apart_from_reviews_and_sale_from_list_price(read):
    [listing] = read(
        "name,Price,Sale price,rating_count,review_count\nWomen's tee 3-pack,20,15,5.3K,40\n"
    ).listings
    assert (listing.price, listing.list_price, listing.pack_size) == (15, 20, 3)
    assert (listing.rating_count, listing.review_count) == (5300, 40)
    assert listing.rating_count_is_rounded and listing.department == "women"


@given(
    st.integers(1, 10**8),
    st.sampled_from([",.", ".,", " ,", "'."]),
    st.text("a ,;\"'\n=é", max_size=9),
)
def test_prices_and_names_round_trip_in_any_number_format(tmp_path_factory, cents, marks, text):
    price = f"{cents / 100:,.2f}".translate(str.maketrans(",.", marks))
    path = tmp_path_factory.getbasetemp() / "spelt.csv"
    [listing] = read_table(save_table(path, [{"name": f"x{text}x", "price": price}])).listings
    assert (listing.name.split(), listing.price) == (f"x{text}x".split(), cents / 100)


def test_stated_currency_resolves_an_ambiguous_sign(read):
    assert read("name,Price (CAD)\nTee,$20\n").listings[0].currency == "CAD"
    both = read("name,price\nTee,$20\nTop,€20\n", currency="AUD").listings
    assert [listing.currency for listing in both] == ["AUD", "EUR"]


def test_family_of_garment_types_is_a_category(read):
    [listing] = read("name,family,gender\nNora,T-SHIRTS,F\n").listings
    assert (listing.family, listing.shop_category, listing.department) == (
        None,
        "T-SHIRTS",
        "women",
    )


def test_crawl_past_midnight_delists_nothing(read):
    assert read("name,date\nA,2025-03-01T23:59\nB,2025-03-02T00:01\n").outcome == "cut short"
