"""The parts of an .xlsx package that calamine does not expose: formulas and images."""

import io
import posixpath
import zipfile
from collections.abc import Iterator
from functools import cached_property
from typing import Any

from lxml import etree

from ingest.tables.formulas import Position, parse_reference

_LOCAL_IMAGE_KEY = "_rvRel:LocalImageIdentifier"


class XlsxPackage:
    """An open .xlsx archive. A part is named by its path in the archive."""

    def __init__(self, archive: zipfile.ZipFile) -> None:
        self.archive = archive
        self._part_names = set(archive.namelist())
        targets = self._read_relationships("xl/workbook.xml")
        self.sheet_parts: dict[str, str] = {
            sheet.get("name"): part
            for sheet in self._parse_part("xl/workbook.xml").iter("{*}sheet")
            if (part := targets.get(_get_attribute(sheet, "id")))
        }

    def find_formulas(self, sheet_part: str) -> Iterator[tuple[Position, str, Position]]:
        """Yield each formula's position, text and offset from the cell that defines it."""
        shared_formulas: dict[str, tuple[str, Position]] = {}
        for position, cell in self._iterate_cells(sheet_part, b"HYPERLINK(", b"IMAGE("):
            if (formula := cell.find("{*}f")) is not None:
                text, origin = formula.text or "", position
                if (shared_id := formula.get("si")) is not None:
                    text, origin = shared_formulas.setdefault(shared_id, (text, origin))
                yield position, text, (position[0] - origin[0], position[1] - origin[1])

    def find_images(self, sheet_part: str) -> Iterator[tuple[Position, str]]:
        """Yield the position and the part name of each in-cell or anchored image."""
        for position, cell in self._iterate_cells(sheet_part, b' vm="'):
            if image_part := self._in_cell_images.get(cell.get("vm")):
                yield position, image_part
        for drawing_part in self._read_relationships(sheet_part, "/drawing").values():
            targets = self._read_relationships(drawing_part)
            for anchor in self._parse_part(drawing_part).iterfind(".//{*}from/.."):
                for blip in anchor.iterfind(".//{*}pic//{*}blip"):
                    if image_part := targets.get(_get_attribute(blip, "embed")):
                        yield _get_anchor_position(anchor), image_part

    @cached_property
    def _in_cell_images(self) -> dict[str, str]:
        """Image part names by a cell's `vm` attribute, resolved through the rich value tables."""
        metadata = self._parse_part("xl/metadata.xml")
        value_references = metadata.findall("{*}futureMetadata[@name='XLRICHVALUE']//{*}rvb")
        values = self._parse_part("xl/richData/rdrichvalue.xml").findall("{*}rv")
        structures = self._parse_part("xl/richData/rdrichvaluestructure.xml").findall("{*}s")
        relationships = self._parse_part("xl/richData/richValueRel.xml").findall("{*}rel")
        targets = self._read_relationships("xl/richData/richValueRel.xml")
        images = {}
        for number, record in enumerate(metadata.iterfind("{*}valueMetadata//{*}rc"), 1):
            value = values[int(value_references[int(record.get("v"))].get("i"))]
            for key, field in zip(
                structures[int(value.get("s"))], value.iter("{*}v"), strict=False
            ):
                if key.get("n") == _LOCAL_IMAGE_KEY:
                    relationship = relationships[int(field.text)]
                    images[str(number)] = targets.get(_get_attribute(relationship, "id"), "")
        return images

    def _iterate_cells(self, sheet_part: str, *markers: bytes) -> Iterator[tuple[Position, Any]]:
        """Yield the cell elements of a sheet, but only if its XML contains one of `markers`."""
        content = self.archive.read(sheet_part)
        if any(marker in content for marker in markers):
            for _, row in etree.iterparse(io.BytesIO(content), tag="{*}row"):
                for cell in row.iterfind("{*}c"):
                    if position := parse_reference(cell.get("r", "")):
                        yield position, cell
                row.clear()

    def _read_relationships(self, part: str, type_suffix: str = "") -> dict[str, str]:
        """Return the names of the existing parts that `part` refers to, by relationship id."""
        directory, name = posixpath.split(part)
        targets = {
            element.get("Id"): posixpath.normpath(
                posixpath.join("/", directory, element.get("Target", ""))
            ).lstrip("/")
            for element in self._parse_part(f"{directory}/_rels/{name}.rels").iter(
                "{*}Relationship"
            )
            if element.get("Type", "").endswith(type_suffix)
        }
        return {key: target for key, target in targets.items() if target in self._part_names}

    def _parse_part(self, part: str) -> Any:
        """Return the root element of `part`, or an empty element if the package lacks it."""
        return etree.fromstring(self.archive.read(part) if part in self._part_names else b"<a/>")


def _get_attribute(element: Any, local_name: str) -> str:
    """Return an attribute in any namespace: strict and transitional OOXML use different ones."""
    return str(element.xpath("string(@*[local-name() = $name])", name=local_name))


def _get_anchor_position(anchor: Any) -> Position:
    """Return the cell of an anchored image, allowing for an overhang into the row above."""

    def get_integer(path: str) -> int:
        return int(anchor.findtext(path) or 0)

    row = get_integer("{*}from/{*}row")
    row_span = get_integer("{*}to/{*}row") - row
    extent = anchor.find(".//{*}xfrm/{*}ext")
    height = int(extent.get("cy", 0)) if extent is not None else 0
    is_mostly_below = row_span == 1 and 0 < height < 2 * get_integer("{*}to/{*}rowOff")
    overhangs_both_rows = row_span == 2 and get_integer("{*}from/{*}rowOff") > height / 2 > 0
    return row + (is_mostly_below or overhangs_both_rows), get_integer("{*}from/{*}col")
