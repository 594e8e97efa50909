"""Control of the garbage collector, and of the memory that DuckDB uses."""

import gc
import threading
from collections.abc import Iterator
from contextlib import contextmanager

lazy from warehouse.database import Database

_LIMIT_LOCK = threading.Lock()


@contextmanager
def pause_garbage_collection() -> Iterator[None]:
    """Collect nothing in the block, and exclude all existing objects from later collections.

    Large imports create millions of permanent objects, which collection would only traverse.
    """
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()


@contextmanager
def limit_database_memory(database: Database, byte_count: int) -> Iterator[None]:
    """Make DuckDB spill to disk beyond `byte_count` in the block.

    The limit applies to all connections of `database`, so concurrent blocks wait for each other.
    """
    # Another connection, since that of `database` may be left in an aborted transaction.
    with _LIMIT_LOCK, database.connection.cursor() as cursor:
        try:
            # Each thread needs memory that cannot be spilled.
            cursor.execute(f"SET threads = 2; SET memory_limit = '{byte_count} bytes'")
            yield
        finally:
            cursor.execute("RESET memory_limit; RESET threads")
