"""Readers for particular sites and platforms, discovered automatically.

Each module has `read(document) -> Reading | None` and returns None for other sites' pages. It
matches by content, never by host, so that saved copies and related domains work.
"""

import importlib
import pkgutil
from collections.abc import Callable

from spiders.extract.document import Document
from spiders.page import Reading

READERS: tuple[Callable[[Document], Reading | None], ...] = tuple(
    importlib.import_module(f"{__name__}.{module.name}").read
    for module in pkgutil.iter_modules(__path__)
)
