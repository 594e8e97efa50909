"""The rows of a product's sizes become one listing."""

import gzip
import random

import pytest

SHOPIFY_HEADERS = [
    "Handle,Title,Status,Option1 Name,Option1 Value,Option2 Name,Option2 Value,Variant SKU,"
    "Variant Inventory Tracker,Variant Inventory Qty,Variant Inventory Policy,Variant Price,"
    "Variant Compare At Price,Cost per item,Image Src",
    "URL handle,Title,Status,Option1 name,Option1 value,Option2 name,Option2 value,SKU,"
    "Inventory tracker,Inventory quantity,Continue selling when out of stock,Price,"
    "Compare-at price,Cost per item,Product image URL",
]
SHOPIFY_ROWS = """
shirt,Shirt,active,Farbe,Blau,Größe,S,S1,shopify,-1,deny,30.00,,9.00,a.jpg
shirt,,,,Blau,,M,S2,shopify,2,deny,39.00,49.00,9.00,b.jpg
shirt,,,,Rot,,L,S3,shopify,0,continue,45.00,,9.00,
shirt,,,,,,,,,,,,,,c.jpg
coat,Coat,draft,Size,S,,,C1,shopify,5,deny,90.00,,,d.jpg
coat,,,,M,,,C2,shopify,5,deny,90.00,,,
cap,Cap,archived,Title,Default Title,,,K1,shopify,5,deny,9.00,,,
bag,Bag,active,Title,Default Title,,,B1,,0,deny,20.00,,,
"""


def summarize_listing(listing):
    return (
        listing.name,
        listing.price,
        listing.in_stock,
        listing.sizes_in_stock,
        listing.sizes_sold_out,
    )


@pytest.mark.parametrize("header", SHOPIFY_HEADERS)
def test_shopify_export(read, header):
    result = read(header + SHOPIFY_ROWS)
    shirt, bag = result.listings
    assert summarize_listing(shirt) == ("Shirt", 39, True, ("M", "L"), ("S",))
    assert (shirt.sku, shirt.variant_skus, shirt.list_price) == ("shirt", ("S1", "S2", "S3"), 49)
    assert [image[-5:] for image in shirt.images] == ["a.jpg", "b.jpg", "c.jpg"]
    assert (summarize_listing(bag), bag.variant_skus) == (("Bag", 20, True, (), ()), ("B1",))
    assert (result.outcome, result.problems) == ("complete", ())
    assert result.notes[-1].endswith("skipped: 2.")


@pytest.mark.parametrize(("sku", "parent"), [("H", "H"), ("", "id:10")])
@pytest.mark.parametrize(
    "header",
    [
        "ID,Typ,Artikelnummer,Name,Veröffentlicht,Vorrätig?,Angebotspreis,Regulärer Preis,Bilder,"
        "Übergeordnetes Produkt,Position,Attribut 1 Name,Attribut 1 Wert(e)",
        "ID,Type,UGS,Nom,Publié,En stock ?,Tarif promo,Tarif régulier,Images,Parent,Position,"
        "Nom de l'attribut 1,Valeur(s) de l'attribut 1",
    ],
)
def test_translated_woocommerce_export(read, header, sku, parent):
    shirt, coat = read(f"""{header}
11,variation,H-38,Hemd - 38,1,0,,49,,{parent},1,Taille,38
10,variable,{sku},Hemd,1,1,,,"a.jpg, b.jpg",,0,Taille,"38, 40, 42"
12,variation,H-40,Hemd - 40,1,backorder,39,49,,{parent},2,Taille,40
20,simple,M,Mantel,1,1,,150,c.jpg,,0,,
30,simple,R,Rock,-1,1,,30,d.jpg,,0,,
""").listings
    assert summarize_listing(shirt) == ("Hemd", 39, True, ("40",), ("38",))
    assert (shirt.sku, shirt.list_price, len(shirt.images)) == (sku or "10", 49, 2)
    assert {"H-38", "H-40"} <= set(shirt.variant_skus)
    assert (coat.sku, coat.price, coat.position, coat.shop_category) == ("M", 150, None, None)


@pytest.mark.parametrize(
    "content",
    [
        "sku,name,size,stock,price\nA,Tee,S,0,20\nA,Tee,M,3,20\nB,Top,S,1,30\n",
        "sku,name,size,qty,price\nA1,Tee - S,S,0,20\nA2,Tee - M,M,3,20\nB1,Top,S,1,30\n",
        "Nr;Artikel;Größe;Bestand;Preis\nA-1;Tee;S;0;20\n;;M;3;20\nB-1;Top;S;1;30\n",
        "name,x,y,price\nTee,S,sold out,20\nTop,S,in stock,30\nTee,M,in stock,20\n",
        "name,Option1 Name,Option1 Value,qty,price\nTee,Size,S,0,20\nTee,Size,M,3,20\n"
        "Top,Size,S,1,30\n",
        "Option1 Value,name,qty,Option1 Name,price\nS,Tee,0,Size,20\nM,Tee,3,Size,20\n"
        "S,Top,1,Size,30\n",
        "sku,parent_sku,name,size,qty,price\nA,,Tee,,,\nA1,A,,S,0,20\nA2,A,,M,3,20\nB,,Top,S,1,30\n",
        "name,price,S,M\nTee,20,0,3\nTop,30,1,\n",
        "name,price,Available sizes,Sold out sizes\nTee,20,M,S\nTop,30,S,\n",
    ],
)
def test_any_layout_of_sizes(read, content):
    result = read(content)
    assert list(map(summarize_listing, result.listings)) == [
        ("Tee", 20, True, ("M",), ("S",)),
        ("Top", 30, True, ("S",), ()),
    ]
    assert (result.outcome, result.problems) == ("complete", ())


def test_products_that_share_only_a_name_stay_apart(read):
    for content in (
        "sku,name,size,image\nA,Jeans,30,a.jpg\nB,Jeans,32,b.jpg\n",
        "sku,name,size\nA,Jeans,30\nB,Jeans,30\n",
    ):
        assert [listing.sku for listing in read(content).listings] == ["A", "B"]


@pytest.mark.parametrize("seed", range(5))
def test_row_order_does_not_change_colourways(read, seed):
    rows = [
        f"{day},{colour}{size},G,Tee,{colour},{size},{int(size != sold_out)}"
        for day, sold_out in (("2025-03-01", "S"), ("2025-03-08", "M"))
        for colour in ("red", "blue")
        for size in "SML"
    ]
    random.Random(seed).shuffle(rows)
    result = read("\n".join(["date,id,item_group_id,title,color,size,stock", *rows]))
    assert sorted((x.sku, x.observed_on.day, x.sizes_sold_out) for x in result.listings) == [
        (sku, day, sizes)
        for sku in ("G/blue", "G/red")
        for day, sizes in ((1, ("S",)), (8, ("M",)))
    ]


def test_compressed_atom_merchant_feed(read):
    entries = "".join(
        f"<entry><m:id>{size}1</m:id><title>Tee</title><link href='https://s.example/tee'/>"
        "<m:shipping><m:price>4.95 EUR</m:price></m:shipping><m:price>20.00 EUR</m:price>"
        f"<m:size>{size}</m:size><m:availability>{stock}</m:availability>"
        "<m:image_link>https://s.example/a</m:image_link>"
        "<m:additional_image_link>https://s.example/b</m:additional_image_link>"
        "<m:additional_image_link>https://s.example/c</m:additional_image_link></entry>"
        for size, stock in (("S", "out of stock"), ("M", "backorder"))
    )
    namespaces = "xmlns='http://www.w3.org/2005/Atom' xmlns:m='http://base.google.com/ns/1.0'"
    feed = f"<feed {namespaces}>{entries}</feed>"
    [listing] = read(gzip.compress(feed.encode()), "feed.xml.gz").listings
    assert summarize_listing(listing) == ("Tee", 20, True, ("M",), ("S",))
    assert (listing.url, len(listing.images)) == ("https://s.example/tee", 3)
