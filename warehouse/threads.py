"""A parallel `map` over a thread pool."""

import os
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor


def map_in_threads[T, R](function: Callable[[T], R], items: Iterable[T]) -> Iterator[R]:
    """Yield `function(item)` in order. Bounded prefetch keeps memory flat and Ctrl-C prompt."""
    worker_count = min(os.cpu_count() or 1, 16) + 1
    with ThreadPoolExecutor(worker_count) as pool:
        yield from pool.map(function, items, buffersize=4 * worker_count)
