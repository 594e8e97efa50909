"""The table of `encode.attributes.assign_attributes`, by garment."""

from typing import NamedTuple


class AttributeValue(NamedTuple):
    value: str
    origin: str
    confidence: float


type GarmentAttributes = dict[str, list[AttributeValue]]


def group_attributes(table, garment_count) -> list[GarmentAttributes]:
    garments = [{} for _ in range(garment_count)]
    for row, name, *value in zip(*table.to_pydict().values(), strict=True):
        garments[row].setdefault(name, []).append(AttributeValue(*value))
    return garments
