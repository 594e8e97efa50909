import io
from dataclasses import dataclass

import pytest

from warehouse.csv_export import write_csv


@dataclass(frozen=True, slots=True)
class Product:
    sizes: list[str]
    name: str
    price: float | None = None


@pytest.mark.parametrize(
    "row", [Product(["S"], "=1+1"), {"sizes": ["S"], "name": "=1+1"}, ("=1+1", None, ["S"])]
)
def test_dataclasses_mappings_and_sequences_give_the_same_escaped_csv(row):
    write_csv(file := io.StringIO(), ["name", "price", "sizes"], [row])
    assert file.getvalue() == 'name,price,sizes\n\'=1+1,,"[""S""]"\n'
