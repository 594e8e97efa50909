import gzip
import io
import json
import subprocess
import sys
import zipfile
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import xlsxwriter
from PIL import Image

from ingest.tables.grids import is_table_file, read_grids
from ingest.tables.rows import MAX_BYTES, get_images, get_link
from warehouse.errors import TrendloomError
from warehouse.photos import read_photo_file

CSV = b"name,price,offer.sizes\nShirt,49,S|M\nCoat,19.9900000000,\n"
RECORDS = [
    {"name": "Shirt", "price": 49, "offer": {"sizes": ["S", "M"]}},
    {"name": "Coat", "price": 19.99, "offer": {"sizes": []}},
]


def read_cells(path, content=None, encoding=None):
    if content is not None:
        path.write_bytes(content)
    grids = read_grids(path, lambda cells: 0, encoding)
    return [cells for rows in grids.values() for _, cells in rows]


def build_zip(members):
    with zipfile.ZipFile(
        output := io.BytesIO(), "w", zipfile.ZIP_DEFLATED, compresslevel=1
    ) as file:
        for name, content in members.items():
            file.writestr(name, content)
    return output.getvalue()


def build_parquet(table):
    pq.write_table(table, output := io.BytesIO())
    return output.getvalue()


def build_png(colour):
    Image.new("RGB", (20, 16), colour).save(output := io.BytesIO(), "PNG")
    return output.getvalue()


def test_every_container_format_gives_the_same_cells(tmp_path):
    json_lines = "\n".join(map(json.dumps, RECORDS)).encode()
    table = pa.Table.from_pylist(RECORDS)
    files = {
        "a.csv.gz": gzip.compress(CSV),
        "a.zip": build_zip({"export/a.csv": CSV, "__MACOSX/._a.csv": b"\0"}),
        "a.jsonl": json_lines,
        "a.ndjson.gz": gzip.compress(json_lines),
        "a.parquet": build_parquet(table.set_column(1, "price", table["price"].cast("float32"))),
    }
    for name, content in files.items():
        assert is_table_file(tmp_path / name)
        assert read_cells(tmp_path / name, content) == read_cells(tmp_path / "a.csv", CSV)
        with pytest.raises(TrendloomError, match=r"cannot be read|not valid JSON"):
            read_cells(tmp_path / name, content[:-20])
    assert not is_table_file(Path("page.html.gz"))


def test_size_limit_applies_after_decompression(tmp_path):
    content = b"a" * (MAX_BYTES + 1)
    repeated = pa.DictionaryArray.from_arrays([0] * 2000, ["a" * 60_000])
    files = {
        "a.csv.gz": gzip.compress(content, 1),
        "a.zip": build_zip({"a.csv": content}),
        "a.parquet": build_parquet(pa.table({"name": repeated})),
    }
    for name, compressed in files.items():
        with pytest.raises(TrendloomError, match="larger than 100 MB uncompressed"):
            read_cells(tmp_path / name, compressed)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ('"Harbour" Coat\t1\nSkirt 17" long\t2\n', ['"Harbour" Coat', 'Skirt 17" long']),
        ('"Harbour Coat\t1\nSkirt 17"\t2\n', ['"Harbour Coat', 'Skirt 17"']),
        ('"""Harbour"" Coat"\t1\n"Two\nlines"\t2\n', ['"Harbour" Coat', "Two\nlines"]),
        (f"{'x' * 143_000}\t1\n", ["x" * 143_000]),
    ],
    ids=["unquoted", "unbalanced", "quoted", "long"],
)
def test_tsv_cells_are_read_in_either_dialect(tmp_path, text, expected):
    rows = read_cells(tmp_path / "a.tsv", f"name\tprice\n{text}".encode())
    assert [cells[0] for cells in rows[1:]] == expected


@pytest.mark.parametrize(("ascii_row_count", "repeat_count"), [(0, 1), (0, 200), (30, 20)])
@pytest.mark.parametrize(
    ("encoding", "names"),
    [
        ("cp1250", ["Sukienka żółta", "Płaszcz wełniany"]),
        ("cp1250", ["Košile dámská", "Tričko černé"]),
        ("cp1251", ["Юбка", "Пальто"]),
        ("cp1252", ["Robe crème", "Chemise à carreaux"]),
        ("cp1252", ["Linen Shirt £49", "Wool Coat £150"]),
        ("cp1252", ["Tee €9", "Top 9€"]),
        ("cp1252", ["Café tee", "Top"]),
        ("cp1252", ["Piqué polo £9", "Top"]),
        ("utf-8", ["Tee £49", "Top"]),
        ("utf-8-sig", ["Tee", "Top"]),
        ("utf-8", ["Größe", "Юбка"]),
        ("utf-16", ["Größe", "Юбка"]),
    ],
)
def test_encoding_is_detected(tmp_path, encoding, names, ascii_row_count, repeat_count):
    text = "name,price\n" + "Plain cotton shirt,19.99\n" * ascii_row_count
    text += "".join(f"{name},9\n" for name in names) * repeat_count
    rows = read_cells(tmp_path / "a.csv", text.encode(encoding))
    assert (rows[0][0], [cells[0] for cells in rows[-2:]]) == ("name", names)


def test_given_encoding_overrides_detection(tmp_path):
    content = "name,price\nGömlek şal,9\n".encode("cp1254")
    assert read_cells(tmp_path / "a.csv", content, "cp1254")[1] == ["Gömlek şal", "9"]
    for encoding in ("utf-8", "klingon"):
        with pytest.raises(TrendloomError, match=f"not text in the encoding '{encoding}'"):
            read_cells(tmp_path / "a.csv", content, encoding)


def test_hyperlink_keeps_its_label_and_its_target(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "a.xlsx") as workbook:
        sheet = workbook.add_worksheet()
        sheet.write_column("B2", ["a", "b", "c", "d"])
        sheet.write_url("C2", "https://shop.example/a#red", string="Shirt")
        sheet.write_formula("C3", '=HYPERLINK("https://shop.example/b","Coat, ""Ava""")')
        sheet.write_formula("C4", '=HYPERLINK("https://shop.example/"&B4,UPPER(B4))', None, "C")
        sheet.write_formula("C5", '=HYPERLINK(CONCATENATE("https://shop.example/",$B5),"Top")')
    assert [(cell, get_link(cell)) for _, cell in read_cells(tmp_path / "a.xlsx")] == [
        ("Shirt", "https://shop.example/a#red"),
        ('Coat, "Ava"', "https://shop.example/b"),
        ("C", "https://shop.example/c"),
        ("Top", "https://shop.example/d"),
    ]


@pytest.mark.parametrize("name", ["a.xlsx", "a.zip"])
def test_anchored_and_in_cell_images_belong_to_their_rows(tmp_path, name):
    images = [build_png(colour) for colour in ("red", "green", "blue", "black")]
    options = [{"image_data": io.BytesIO(image)} for image in images]
    with xlsxwriter.Workbook(tmp_path / "a.xlsx") as workbook:
        sheet = workbook.add_worksheet()
        sheet.write_column("A1", ["name", "Shirt", "Coat", "Top", "Skirt"])
        sheet.insert_image("D2", "a.png", options[0])
        sheet.embed_image("B3", "b.png", options[1])
        sheet.embed_image("B4", "c.png", options[2])
        sheet.insert_image("D4", "d.png", options[3] | {"y_offset": 18})
    (tmp_path / "a.zip").write_bytes(build_zip({"a.xlsx": (tmp_path / "a.xlsx").read_bytes()}))
    rows = read_cells(tmp_path / name)[1:]
    assert [
        [read_photo_file(Path(path)) for cell in cells for path in get_images(cell)]
        for cells in rows
    ] == [[image] for image in images]


def test_zipped_table_refers_to_the_photos_beside_it(tmp_path):
    members = {"a/a.csv": "name,image\nShirt,img/1.png\n", "a/img/1.png": build_png("red")}
    _, (_, path) = read_cells(tmp_path / "a.zip", build_zip(members))
    assert read_photo_file(Path(path)) == members["a/img/1.png"]


@pytest.mark.slow
def test_distant_cell_allocates_no_bounding_box(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "a.xlsx") as workbook:
        sheet = workbook.add_worksheet()
        sheet.write_row("B3", ["name", "price"])
        sheet.write_url("B5", "https://shop.example/a", string="Shirt")
        sheet.write("Z1048576", "x")
    script = (
        "import pathlib, resource, sys; from ingest.tables.grids import read_grids;"
        "peak = lambda: resource.getrusage(resource.RUSAGE_SELF).ru_maxrss; before = peak();"
        "read_grids(pathlib.Path(sys.argv[1]), len); print(peak() / before)"
    )
    assert float(subprocess.check_output([sys.executable, "-c", script, tmp_path / "a.xlsx"])) < 2
    [rows] = read_grids(tmp_path / "a.xlsx", len).values()
    assert list(rows) == [
        (3, ["name", "price", ""]),
        (5, ["Shirt", "", ""]),
        (1048576, ["", "", "x"]),
    ]
    assert get_link(rows[1][1][0]) == "https://shop.example/a"
