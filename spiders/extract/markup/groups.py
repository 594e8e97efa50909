"""Normalises the ways in which schema.org links variants to their ProductGroup."""

import re
from collections import defaultdict

from spiders.extract import data
from spiders.extract.data import Record
from spiders.extract.markup.nodes import get_types

_GROUP_ID_KEYS = ("@id", "productGroupID")
_GROUP_REFERENCE_PATHS = (
    "isVariantOf.@id",
    "isVariantOf.productGroupID",
    "isVariantOf",
    "inProductGroupWithID",
)
_INHERITED_KEYS = ("name", "brand", "image", "aggregateRating", "audience", "productGroupID")


def nest_variants(nodes: list[Record]) -> list[Record]:
    """Move top-level variants into the `hasVariant` of their group.

    A group's only variant stays a product, and inherits the group's properties.
    """
    groups: dict[str, Record] = {}
    group_ids: dict[str | None, str] = {}  # By the @id of a variant that its group refers to.
    for node in nodes:
        if "productgroup" in get_types(node):
            aliases = data.distinct(data.text(node, key) for key in _GROUP_ID_KEYS)
            groups.update(dict.fromkeys(aliases, node))
            for variant_id in data.texts(node, "hasVariant", "@id") if aliases else ():
                group_ids[variant_id] = aliases[0]

    variants_by_group: dict[str, list[Record]] = defaultdict(list)
    for node in nodes:
        references = (data.text(node, path) for path in _GROUP_REFERENCE_PATHS)
        group_id = data.first(references) or group_ids.get(data.text(node, "@id"))
        if group_id and "productgroup" not in get_types(node):
            variants_by_group[group_id].append(node)

    replacements: dict[int, Record | None] = {}
    for group_id, variants in variants_by_group.items():
        group = groups.get(group_id)
        if group is None:
            # Without a group node, products at different paths are the colourways of a list page.
            if len(set(map(_get_variant_path, variants))) > 1:
                continue
            inline_group = data.first(data.records(variants[0], "isVariantOf")) or {}
            group = {"productGroupID": group_id} | inline_group | {"@type": "ProductGroup"}
        nested = [variant for variant in data.records(group, "hasVariant") if "offers" in variant]
        replacements.update(dict.fromkeys(map(id, (group, *variants))))
        if len(variants) == 1 and not nested:
            inherited = {key: group[key] for key in _INHERITED_KEYS if key in group}
            replacements[id(variants[0])] = inherited | variants[0]
        else:
            replacements[id(variants[0])] = group | {"hasVariant": nested + variants}
    return [result for node in nodes if (result := replacements.get(id(node), node))]


def _get_variant_path(variant: Record) -> str:
    url = data.text(variant, "url") or data.text(variant, "offers.url") or ""
    return re.split(r"[?#]", url)[0]
