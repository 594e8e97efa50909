"""Parses a page into listings, stories and links, without network access.

`dispatch` tries the readers in `sites`, then `feeds` or `generic`, which combines structured data
(`markup`) with the rendered text (`visible`).
"""

from spiders.extract.dispatch import read_page

__all__ = ["read_page"]
