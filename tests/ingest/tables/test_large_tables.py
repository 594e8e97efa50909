import gzip
import random
import threading
import tracemalloc
from datetime import date, timedelta

import pytest

from ingest import local_files
from ingest.encoded_columns import map_columns, wrap_values
from ingest.tables import encoded_grid, grids, parsed_rows, read_table, subtotals, variants
from ingest.tables.rows import MAX_BYTES, MAX_STREAMED_BYTES
from warehouse.cancellation import WorkCancelledError, watch_cancellation
from warehouse.errors import TrendloomError


def build_history(product_count, day_count):
    return "date,sku,name,price,position\n" + "".join(
        f"{date(2025, 1, 1) + timedelta(day)},A{product},Linen shirt,{10 + day % 3},{product}\n"
        for day in range(day_count)
        for product in range(1, product_count + 1)
    )


def test_history_needs_no_object_per_row(read):
    read(build_history(2, 2))  # Loads the lazy imports.
    content = build_history(400, 50).encode()
    tracemalloc.start()
    try:
        listings = read(content, encoding="utf-8").listings
        _, peak_bytes = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    last = listings[-1]
    assert (len(listings), last.sku, last.price) == (20_000, "A400", 11)
    assert peak_bytes < 150 * len(listings)


def test_rows_of_any_width_survive_encoding_in_batches(monkeypatch):
    monkeypatch.setattr(encoded_grid, "_BATCH_ROW_COUNT", 7)
    generator = random.Random(0)
    cells = ["", *map(str, range(600))]
    rows = [generator.choices(cells, k=generator.randrange(2 + n // 100)) for n in range(900)]
    assert list(encoded_grid.encode_rows(rows)) == list(enumerate(rows, 1))


def test_combinations_beyond_64_bits_stay_distinct():
    columns = [wrap_values(range(256)), *[wrap_values([0] * 256)] * 9]
    assert list(map_columns(lambda first, *_: first, *columns)) == list(range(256))


@pytest.mark.parametrize(
    ("name", "max_bytes", "limit"),
    [("a.csv", MAX_STREAMED_BYTES, "2 GB"), ("a.xlsx", MAX_BYTES, "100 MB")],
)
def test_size_limit_depends_on_the_format(tmp_path, name, max_bytes, limit):
    with (tmp_path / name).open("wb") as file:
        file.truncate(max_bytes + 1)
    with pytest.raises(TrendloomError, match=f"larger than {limit} uncompressed"):
        read_table(tmp_path / name)


def test_oversized_file_is_refused_before_it_is_hashed(collect, tmp_path, monkeypatch):
    monkeypatch.delattr(local_files, "hash_file")
    with (tmp_path / "a.csv").open("wb") as file:
        file.truncate(MAX_STREAMED_BYTES + 1)
    [report] = collect(tmp_path / "a.csv", date=date(2025, 1, 1))
    assert report.has_failed and "larger than 2 GB" in report.messages[0]


@pytest.mark.parametrize("name", ["Linen shirt", "Gömlek şal"])
def test_text_continues_beyond_the_sample_for_encoding_detection(read, monkeypatch, name):
    content = ("name,price\n" + f"{name},9\n" * 50 + "Юбка,9\n").encode()
    monkeypatch.setattr(grids, "MAX_BYTES", content.rindex(name.encode()) + 2)
    assert read(gzip.compress(content), "a.csv.gz").listings[-1].name == "Юбка"


def test_table_that_exceeds_the_memory_limit_is_refused():
    with pytest.raises(TrendloomError, match="more than 3 GB of memory"):
        encoded_grid.encode_rows([["x"] * 4_000_000])


def test_variants_have_a_row_limit(read, monkeypatch):
    monkeypatch.setattr(variants, "_MAX_ROW_COUNT", 1)
    with pytest.raises(TrendloomError, match=r"It has 2 rows.*sizes or variants is 1\."):
        read("name,size\nTee,S\nTee,M\n")


def test_only_the_first_problems_are_listed(read, monkeypatch):
    monkeypatch.setattr(parsed_rows, "MAX_PROBLEM_COUNT", 2)
    result = read("name,price,rating\nA,5,9\nB,ask,4\nC,ask,4\nD,5,4\n")
    assert [problem.subject for problem in result.problems] == [f"table.csv, row {n}" for n in "23"]
    assert result.notes[-1] == "table.csv: 2 of 3 problems are listed."


def test_cancellation_stops_reading_after_the_current_batch():
    cancelled, rows = threading.Event(), iter(range(100_000))

    def generate_rows():
        for number in rows:
            if number == 1000:
                cancelled.set()
            yield [str(number)]

    with watch_cancellation(cancelled), pytest.raises(WorkCancelledError):
        encoded_grid.encode_rows(generate_rows())
    assert next(rows) <= 1000 + encoded_grid._BATCH_ROW_COUNT


def test_subtotals_are_summed_across_blocks(read, monkeypatch):
    monkeypatch.setattr(subtotals, "_BLOCK_ROW_COUNT", 3)
    group = "".join(f"Tee {{0}}{n},Acme,{n}\n" for n in range(1, 8)) + ",,28\n"
    result = read("name,brand,price\n" + "".join(map(group.format, "ABC")))
    assert (len(result.listings), result.problems) == (21, ())
