from encode.garment_keys import assign_garment_keys
from flows.context import open_run
from warehouse.user_data import copy_user_data

UPPER_BOX, LOWER_BOX = [0.2, 0.1, 0.8, 0.5], [0.2, 0.5, 0.8, 0.9]


def test_corrected_garment_keeps_its_key_when_categories_change(workspace):
    with open_run(workspace) as run:
        copy_user_data(workspace, run.staging)
        execute = run.ledger.connection.execute
        execute("CREATE SCHEMA staging.data")
        execute(
            "INSERT INTO staging.entered.corrections VALUES ('p/top/1', true, NULL, NULL, NULL)"
        )
        execute("INSERT INTO corrected_boxes VALUES ('p/top/1', ?)", [[0.2, 0.12, 0.8, 0.52]])
        execute("INSERT INTO corrected_boxes VALUES ('p/skirt/1', ?)", [LOWER_BOX])  # Undone.
        garments = [("top", LOWER_BOX), ("outerwear", UPPER_BOX), ("hat", [0.4, 0, 0.6, 0.1])]
        for rank, (category, box) in enumerate(garments, 1):
            execute(
                "INSERT INTO seen.garments VALUES ('p', ?, ?, 1, ?, 1, true, ?, [], 'red', [])",
                [rank, category, box, [0] * 128],
            )

        assign_garment_keys(workspace, run.ledger)

        keys = execute("SELECT garment_key FROM staging.data.garment_keys ORDER BY turn").fetchall()
    assert keys == [("p/top/1/1",), ("p/top/1",), ("p/hat/1",)]
