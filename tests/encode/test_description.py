from encode.description import describe_garments
from encode.garment_keys import assign_garment_keys
from encode.semantic.vocabulary import load_vocabulary
from flows.context import open_run
from warehouse.taxonomy import GARMENT_KINDS
from warehouse.user_data import copy_user_data

# Each title's detected categories, and the category that its product must count as.
LISTINGS = {
    "Bikini top": (["swimwear"], "swimwear"),
    "T-shirt bra": (["underwear"], "underwear"),
    "Hoop earrings": (["shoes"], "jewellery"),
    "Leather belt": (["dress", "shoes"], None),
    "Shirt dress tie belt": (["dress", "shoes"], "dress"),
    "Linen cushion": (["top"], None),
    "Jupe longue en lin": (["top", "skirt"], "skirt"),
    "Ragnar hood": (["outerwear"], "outerwear"),
    "Halter top": (["swimwear"], "top"),
}


def test_titled_extra_products_do_not_count_as_garments(workspace):
    with open_run(workspace) as run:
        copy_user_data(workspace, run.staging)
        execute = run.ledger.connection.execute
        execute(
            "CREATE SCHEMA staging.data;"
            "CREATE TEMP TABLE products AS SELECT unnest(?) AS product_id, product_id AS name, "
            "'shop' AS source, '' AS brand, '' AS shop_category",
            [list(LISTINGS)],
        )
        execute(
            "CREATE TABLE staging.data.listings AS SELECT product_id, name AS family_id "
            "FROM products;"
            "CREATE TABLE staging.data.photos AS SELECT product_id, name AS use_id, "
            "name AS photo_id, name AS design_id, 'shop' AS source, 1 AS position FROM products"
        )
        for title, (categories, _) in LISTINGS.items():
            for rank, category in enumerate(categories, 1):
                execute(
                    "INSERT INTO seen.garments "
                    "VALUES (?, ?, ?, 0.6, [0, 0, 1, 1], 1, true, ?, ?, 'red', [])",
                    [title, rank, category, [0] * 128, [1] * len(GARMENT_KINDS)],
                )
        assign_garment_keys(workspace, run.ledger)

        garments = describe_garments(run.ledger, load_vocabulary(), None).garments.to_pylist()

    assert {row["product_id"]: row["category"] for row in garments if row["is_counted"]} == {
        title: expected for title, (_, expected) in LISTINGS.items() if expected
    }
