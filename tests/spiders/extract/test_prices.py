"""Price selection on cards, product pages, markup and embedded state."""

import json

import pytest

from spiders.extract import read_page
from spiders.page import Page

URL = "https://shop.example/p/coat"
PRICE = '<div class="price">40,00 €</div>'
OTHER_AMOUNTS = [
    "<p>Niedrigster Preis der letzten 30 Tage: 35,00 €</p>",
    '<p>Najniższa cena z 30 dni przed obniżką: <span class="price">35,00 €</span></p>',
    '<div><div>Alin hinta 30 päivän aikana</div><div class="price">35,00 €</div></div>',
    '<p class="price">Legalacsonyabb korábbi ár: 35,00 €</p>',
    "<p>過去30日間の最安値 35,00 €</p>",
    '<p><span class="price">32,00 €</span> avec le code PRINTEMPS</p>',
    '<p><b class="price">32,00 €</b> koodilla KEVÄT</p>',
    '<p>Jäsenhinta <span class="price">32,00 €</span></p>',
    '<dl><dt>Üyelere özel</dt><dd class="price">32,00 €</dd></dl>',
    '<div class="price price--member">32,00 €</div>',
    '<p>Toimitus <span class="price">4,95 €</span></p>',
    '<p>Koszt dostawy od <span class="price">12,00 €</span></p>',
    '<label><input type="checkbox"><span class="price">15,00 €</span></label>',
    '<input type="checkbox" id="a"><label for="a">Emballage <b class="price">15 €</b></label>',
    '<p>ou 3 fois <span class="price">13,33 €</span> sans frais</p>',
    '<p><span class="price">25,00 €</span> ausverkauft</p>',
    '<div class="variant sold-out"><span class="price">25,00 €</span></div>',
    '<div><input type="checkbox"><span class="price">3,00 €</span></div>',
    '<div class="addon"><h4>Care kit</h4><span class="price">9,00 €</span></div>',
    '<label><input type="radio" disabled>S <span class="price">25,00 €</span></label>',
    "<p>32,00 € <span>SPRING20</span></p>",
    '<div class="price" hidden>25,00 €</div>',
    '<style>.draft{display:none}</style><div class="price draft">25,00 €</div>',
]


def read_product(body, markup=None, url=URL):
    script = f'<script type="application/ld+json">{json.dumps(markup)}</script>' if markup else ""
    html = (
        f"<html><head><title>Wool coat</title>{script}</head><body><main><div>"
        f"<h1>Wool coat</h1>{body}<button>Add to cart</button></div></main></body></html>"
    )
    (listing,) = read_page(Page(url, html)).listings
    return listing


def read_offers(offers, body="", url=URL):
    return read_product(body, {"@type": "Product", "name": "Wool coat", "offers": offers}, url)


def read_cards(body, image='<img src="/{index}.jpg">'):
    cards = "".join(
        f'<li><a href="/p/{index}">{image.format(index=index)}<h3>Coat {index}</h3></a>{body}</li>'
        for index in range(4)
    )
    html = f"<html><body><h1>Coats</h1><ul>{cards}</ul></body></html>"
    return read_page(Page("https://shop.example/coats", html)).listings


def make_offer(price, currency="EUR", availability="InStock", **properties):
    return {"price": price, "priceCurrency": currency, "availability": availability} | properties


@pytest.mark.parametrize("other", OTHER_AMOUNTS)
def test_other_amounts_are_not_the_price(other):
    for body in (PRICE + other, other + PRICE):
        assert read_product(body).price == 40
        assert [card.price for card in read_cards(body)] == [40] * 4


@pytest.mark.parametrize(
    ("body", "price", "list_price"),
    [
        ('<p class="price"><b>£32</b> <i>with code SPRING</i> <b>£40</b></p>', 40, None),
        ('<p class="price">£40 zzgl. Versandkosten</p><p>Mit Karte £32</p>', 40, None),
        (f"{PRICE}<p>Lägsta pris senaste 30 dagarna</p><p>35,00 €</p>", 40, None),
        ('<p class="price">£70</p><p class="price">£40 Save 43%</p>', 40, None),
        ("<p>Was £70 Now £40</p>", 40, 70),
        ('<p class="price">£40 (£32 with code SPRING)</p>', 40, None),
        ('<p class="price"><span>£40</span> Members: <span>£32</span></p>', 40, None),
        (
            '<p class="price">Member price £32</p><p class="price">Non-member price £40</p>',
            40,
            None,
        ),
        ('<p class="price">Member price £32</p><p class="price"><del>£40</del></p>', 40, None),
        ('<p class="price"><span>£70</span> <span>£40</span></p>', 40, None),
        ('<p class="price"><del>70 €</del> Nyt 40 € sis. ALV</p>', 40, 70),
        ('<p class="price">70 €</p><p class="price sale">Ale 40 €</p>', 40, None),
        ('<style>.a{text-decoration:line-through}</style><b class="a">£70</b><b>£40</b>', 40, 70),
        (f"{PRICE}<p>30 päivän alin: <del>45 €</del></p><p><del>70 €</del></p>", 40, 70),
        (f"{PRICE}<p>$35.00</p>", 40, None),
        ('<p class="price">CHF 1\u2019299.\u2013</p>', 1299, None),
        ('<p class="price">$229<span>99</span></p>', 229.99, None),
        ('<p class="price">KD 34.500</p>', 34.5, None),
        ('<p class="price">34,500 DT</p>', 34.5, None),
        ('<p class="price">34.500 د.ك</p>', 34.5, None),
    ],
)
def test_visible_price_and_list_price(body, price, list_price):
    for listing in (read_product(body), read_cards(body)[0]):
        assert (listing.price, listing.list_price) == (price, list_price)


def test_price_under_another_heading_is_not_the_price():
    accessory = '<section><h4>Leather belt</h4><span class="price">19,00 €</span></section>'
    assert read_product(accessory + PRICE).price == 40


@pytest.mark.parametrize(
    ("offers", "body", "expected"),
    [
        (make_offer("1.299", "DKK"), "", (1299, "DKK")),
        (make_offer("29.990", "CLP"), "", (29_990, "CLP")),
        (make_offer(12.99, "SEK"), '<p class="price">12.990 kr</p>', (12_990, "SEK")),
        (make_offer("34.500", "KWD"), '<p class="price">34.500</p>', (34.5, "KWD")),
        (make_offer("34,500", "TND"), "", (34.5, "TND")),
        (make_offer("9.900"), "", (9.9, "EUR")),
        (make_offer(4000), PRICE, (40, "EUR")),
        (make_offer(33.61), PRICE, (40, "EUR")),
        (make_offer(35), PRICE + OTHER_AMOUNTS[0], (40, "EUR")),
        (make_offer(40), PRICE + OTHER_AMOUNTS[5], (40, "EUR")),
        ([make_offer(60, "USD", "OutOfStock"), make_offer(9000, "JPY")], "", (9000, "JPY")),
        ([make_offer(45, "USD"), make_offer(40)], PRICE, (40, "EUR")),
        ([make_offer(40), make_offer(60, "CAD")], '<p class="price">$60</p>', (60, "CAD")),
        ([make_offer(40, availability="OutOfStock"), make_offer(90)], PRICE, (90, "EUR")),
        ([make_offer(30), make_offer(40)], PRICE, (40, "EUR")),
        ([make_offer(32, validForMemberTier={"name": "Gold"}), make_offer(40)], "", (40, "EUR")),
        ([make_offer(32, eligibleQuantity={"minValue": 10}), make_offer(40)], "", (40, "EUR")),
        ({"lowPrice": 20, "highPrice": 40, "priceCurrency": "EUR"}, PRICE, (40, "EUR")),
    ],
)
def test_offer_selection(offers, body, expected):
    listing = read_offers(offers, body)
    assert (listing.price, listing.currency) == expected


@pytest.mark.parametrize(
    "other",
    [
        {"validForMemberTier": {"@id": "#gold"}},
        {"validForMemberTier": "Gold", "priceType": "https://schema.org/SalePrice"},
        {"@type": "DeliveryChargeSpecification"},
        {"priceComponentType": "https://schema.org/Installment"},
        {"referenceQuantity": {"value": 100, "unitCode": "MLT"}},
        {"name": "Price with coupon"},
    ],
)
def test_conditional_price_specification_is_skipped(other):
    specifications = [{"price": 32} | other, {"price": 40}]
    assert read_offers({"priceSpecification": specifications}).price == 40


def test_offer_that_repeats_the_member_price_gives_the_public_price():
    specifications = [
        {"price": 32, "validForMemberTier": "Gold"},
        {"price": 40, "priceType": "StrikethroughPrice"},
    ]
    listing = read_offers(make_offer(32, priceSpecification=specifications))
    assert (listing.price, listing.list_price) == (40, None)


def test_url_selects_an_offer_that_is_in_stock():
    offers = [
        make_offer(10, availability="OutOfStock", url="?size=0"),
        make_offer(20, url="?size=1"),
        make_offer(30, url="?size=2"),
    ]
    prices = [read_offers(offers, url=f"{URL}?size={size}").price for size in range(3)]
    assert prices == [20, 20, 30]


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ({"price": 3995, "wasPrice": 5000, "label": "39,95 €"}, (39.95, 50, "EUR")),
        ({"price": {"value": 34500, "formatted": "KWD 34.500"}}, (34.5, None, "KWD")),
        ({"price": {"centAmount": 3995, "currencyCode": "GBP"}}, (39.95, None, "GBP")),
        ({"price": 3995, "priceText": "39.95", "currency": "USD"}, (39.95, None, "USD")),
        ({"price": 3995, "displayPrice": "¥3,995"}, (3995, None, "JPY")),
    ],
)
def test_embedded_price_scale(fields, expected):
    products = [{"name": "Coat", "url": f"/p/{index}"} | fields for index in range(2)]
    listing = read_page(Page(URL, json.dumps({"products": products}))).listings[0]
    assert (listing.price, listing.list_price, listing.currency) == expected


@pytest.mark.parametrize(
    "image",
    [
        '<img src="/grey.jpg"><noscript><img src="/{index}.jpg"></noscript>',
        '<img src="/grey.jpg" data-echo="/{index}.jpg">',
        '<img src="/new.png"><img src="/{index}.jpg">',
        '<div style="background-image:url(/{index}.jpg)"><img src="/grey.jpg"></div>',
    ],
)
def test_shared_placeholder_is_not_the_photo(image):
    expected = [(f"https://shop.example/{index}.jpg",) for index in range(4)]
    assert [card.images for card in read_cards(PRICE, image)] == expected


@pytest.mark.parametrize(
    ("css", "is_sold_out"),
    [
        (".box .note { display: none }", False),
        (".note{visibility:hidden}", False),
        (".box .note{display:none} .box.gone .note{display:block}", True),
        (".note{display:none!important} .box.gone .note{display:block}", False),
        ("@media print{.note{display:none}} .note:hover, a:bad( .note{display:none}", True),
    ],
)
def test_style_rules_decide_whether_a_sold_out_notice_counts(css, is_sold_out):
    body = f'<style>{css}</style>{PRICE}<p class="box gone"><b class="note">Épuisé</b></p>'
    assert read_product(body).in_stock is not is_sold_out
    assert (read_cards(body)[0].in_stock is False) is is_sold_out


@pytest.mark.parametrize(("state", "in_stock"), [("", True), ("price--sold-out", False)])
def test_theme_badge_counts_only_in_the_sold_out_state(state, in_stock):
    body = (
        f'<div class="price {state}">€40 <span class="badge badge-sold-out">Sold out</span></div>'
    )
    assert read_product(body).in_stock is in_stock


@pytest.mark.parametrize(
    ("body", "price"),
    [
        ('<p class="price">£40 <small>ex VAT</small></p><p class="price">£48 inc VAT</p>', 48),
        ('<p class="price">£40 ex. VAT £48 inc. VAT</p>', 48),
        ('<p class="price">1 000 Kč bez DPH</p><p class="price">1 210 Kč</p>', 1210),
        ('<b class="price-excluding-tax">€100</b> <b class="price-including-tax">€121</b>', 121),
        ('<p class="price">40,00 € HT</p>', 40),
        ('<p class="price"><b>49,95 €</b> <b>39,95 €</b> inkl. MwSt.</p>', 39.95),
        ('<p class="price">£50 ex VAT</p><p class="price">£40 ex VAT</p>', 40),
    ],
)
def test_card_price_includes_tax(body, price):
    assert [card.price for card in read_cards(body)] == [price] * 4


@pytest.mark.parametrize(
    ("body", "price"),
    [
        (f'{PRICE}<div><h4>Passender Gürtel</h4><span class="price">19,00 €</span></div>', 40),
        ('<p class="price">49€90</p>', 49.9),
        ('<p class="price">49<sup>€90</sup></p>', 49.9),
    ],
)
def test_price_is_what_a_visitor_pays_for_the_product(body, price):
    assert read_product(body).price == price
    assert [card.price for card in read_cards(body)] == [price] * 4


def test_visible_markdown_corrects_a_product_group():
    variants = [{"@type": "Product", "size": size, "offers": make_offer(150)} for size in "SM"]
    group = {"@type": "ProductGroup", "name": "Wool coat", "hasVariant": variants}
    listing = read_product('<p class="price"><del>150 €</del> <ins>99 €</ins></p>', group)
    assert (listing.price, listing.list_price) == (99, 150)


@pytest.mark.parametrize(
    "fields", [{"price": {"amount": 3995, "divisor": 100}}, {"price_cents": 3995}]
)
def test_state_declares_its_minor_units(fields):
    products = [{"name": name, "url": f"/p/{name}"} | fields for name in ("coat", "parka")]
    listings = read_page(Page(URL, json.dumps({"products": products}))).listings
    assert [listing.price for listing in listings] == [39.95] * 2
