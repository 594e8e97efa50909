"""Scores a workspace's styles against H&M's labels, or draws their contact sheets.

python -m benchmarks.styles score WORKSPACE ARTICLES_CSV
python -m benchmarks.styles draw WORKSPACE OUTPUT_DIRECTORY [SOURCE]

To score, the workspace must be new and have the articles as products, with `article_id` as SKU.
"""

import sys
from collections import Counter, defaultdict
from itertools import batched
from pathlib import Path

import duckdb
import numpy as np
from PIL import Image, ImageDraw, ImageOps

from benchmarks.semantic_data import read_rows
from benchmarks.semantic_labels import HM_CATEGORIES, HM_KINDS
from encode.semantic.patches import crop_box
from tests.support.workspaces import query_published
from warehouse.photo_store import open_photo_store
from warehouse.workspace import Workspace

_CELL_SIZE, _COLUMN_COUNT, _ROW_COUNT = 84, 7, 15
_TYPES_BY_KIND = {kind: {label} for label, kind in HM_KINDS.items()} | {
    "sweatshirt": {"Sweater"},
    "long-sleeve top": {"Top", "T-shirt"},
    "vest top": {"Vest top"},
    "bodysuit": {"Bodysuit"},
    "dungarees": {"Dungarees"},
    "gilet": {"Outdoor Waistcoat"},
    "waistcoat": {"Tailored Waistcoat"},
}
_APPEARANCES_BY_PATTERN = {
    "striped": {"Stripe"},
    "checked": {"Check"},
    "dotted": {"Dot"},
    "colour block": {"Colour blocking"},
    **{
        name: {"All over pattern", "Front print", "Placement print"}
        for name in ("floral", "animal", "printed")
    },
}
_COLOURS_BY_VALUE = {
    **{name: {name.capitalize()} for name in ("black", "white", "grey", "pink", "yellow", "red")},
    **{name: {"Blue"} for name in ("blue", "navy", "powder blue", "cobalt")},
    **{name: {"Grey"} for name in ("charcoal", "silver grey")},
    **{name: {"Green", "Khaki green"} for name in ("green", "olive", "sage", "forest green")},
    **{name: {"Beige", "Brown", "Mole"} for name in ("beige", "brown", "camel", "taupe")},
    "ecru": {"White", "Beige"},
    "blush": {"Pink"},
}
_LABELS_BY_TRAIT = {
    (attribute, value): (column, labels)
    for attributes, column, table in (
        (["kind"], "product_type_name", _TYPES_BY_KIND),
        (["pattern"], "graphical_appearance_name", _APPEARANCES_BY_PATTERN),
        (["colour", "colour_family", "shade"], "perceived_colour_master_name", _COLOURS_BY_VALUE),
    )
    for attribute in attributes
    for value, labels in table.items()
} | {("kind", "jeans"): ("graphical_appearance_name", {"Denim", "Treatment"})}
"""The traits that H&M's labels can check. Shapes, details and fabrics are not among them."""


def score_styles(workspace: Workspace, articles_path: str) -> None:
    articles = {int(row["article_id"]): row for row in read_rows(Path(articles_path))}
    with duckdb.connect(workspace.ledger_path, read_only=True) as ledger:
        name_traits = dict(ledger.sql("SELECT style_id, traits FROM generated_names").fetchall())
    rows = query_published(
        workspace,
        "SELECT sku::BIGINT, style_id, garments.category, pattern FROM products JOIN garments "
        "USING (product_id) WHERE style_id IS NOT NULL",
    )
    members = defaultdict(list)
    for sku, style_id, category, _ in rows:
        members[style_id, category].append(articles[sku])
    majority_count = true_name_count = 0
    for (style_id, category), style in members.items():
        majority_count += max(Counter(row["product_type_name"] for row in style).values())
        conditions = filter(None, map(_LABELS_BY_TRAIT.get, map(tuple, name_traits[style_id])))
        is_true = [[HM_CATEGORIES.get(row["product_type_name"]) == category for row in style]]
        is_true += [[row[column] in labels for row in style] for column, labels in conditions]
        true_name_count += np.all(is_true, axis=0).mean() > 0.5
    [(article_count,)] = query_published(workspace, "SELECT count(DISTINCT product_id) FROM photos")
    print(f"{len(members)} styles hold {len(rows)} of {article_count} articles")
    print(f"Purity by type: {majority_count / article_count:.3f}")
    print(f"Names true of most members: {true_name_count / len(members):.3f}")
    print(f"Known pattern: {sum(row[3] is not None for row in rows) / article_count:.3f}")


def draw_sheets(workspace: Workspace, output_directory: str, source: str | None = None) -> None:
    """Draw each style's name above a random sample of its garments."""
    styles = defaultdict(list)
    for name, garment_source, photo_id, box in query_published(
        workspace,
        "SELECT name, source, photo_id, box FROM garments JOIN styles USING (style_id) "
        "ORDER BY styles.category, name, hash(garment_id)",
    ):
        if source in (None, garment_source):
            styles[name].append((photo_id, box))
    photos, width, height = open_photo_store(workspace), _CELL_SIZE * _COLUMN_COUNT, _CELL_SIZE + 18
    for number, page in enumerate(batched(styles.items(), 3 * _ROW_COUNT, strict=False), 1):
        sheet = Image.new("RGB", (3 * width + 60, _ROW_COUNT * height), "white")
        for index, (name, garments) in enumerate(page):
            left, top = index // _ROW_COUNT * (width + 20), index % _ROW_COUNT * height
            ImageDraw.Draw(sheet).text(
                (left, top), f"{name}: {len(garments)}", "black", font_size=15
            )
            for column, (photo_id, box) in enumerate(garments[:_COLUMN_COUNT]):
                crop = Image.fromarray(crop_box(photos.decode(photo_id, 320).pixels, box))
                cell = ImageOps.contain(crop, (_CELL_SIZE, _CELL_SIZE))
                sheet.paste(cell, (left + column * _CELL_SIZE, top + 18))
        sheet.save(Path(output_directory) / f"{source or 'all'}-{number}.png")


if __name__ == "__main__":
    command, workspace_root, *arguments = sys.argv[1:]
    {"score": score_styles, "draw": draw_sheets}[command](
        Workspace(Path(workspace_root)), *arguments
    )
