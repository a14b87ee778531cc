"""Kernels run on all cores through plain threads; Numba's own `parallel=True` would kill a forked child."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial
from typing import TypeVar

import numba

Part = TypeVar("Part")
Result = TypeVar("Result")


def cores() -> int:
    """How many threads to use: the cores that this process may run on, or NUMBA_NUM_THREADS."""
    return int(os.environ.get("NUMBA_NUM_THREADS") or numba.config.NUMBA_DEFAULT_NUM_THREADS)  # type: ignore[attr-defined]


def spans(size: int, work: float, threads: int | None = None) -> list[tuple[int, int]]:
    """Cut range(size) into one span per thread, or into a single one where `work` (in rows) would not repay them."""
    count = max(1, min(threads or cores(), size, int(work // 100_000)))
    return [(size * part // count, size * (part + 1) // count) for part in range(count)]


def in_threads(work: Callable[[Part], Result], parts: Sequence[Part], threads: int | None = None) -> list[Result]:
    """`work` on each part, in order."""
    count = min(threads or cores(), len(parts))
    if count <= 1:
        return [work(part) for part in parts]
    with ThreadPoolExecutor(count) as pool:
        return list(pool.map(work, parts))


def two_at_a_time(work: Callable[[Part], Result], parts: Iterable[Part]) -> Iterator[Result]:
    """`work` on each part, in order. Two are worked on while a third is fetched or used, so that no core waits."""
    with ThreadPoolExecutor(2) as pool:
        pending: deque[Future[Result]] = deque()
        for part in parts:
            pending.append(pool.submit(work, part))
            if len(pending) > 2:
                yield pending.popleft().result()
        yield from (future.result() for future in pending)


def one_ahead(parts: Iterable[Part]) -> Iterator[Part]:
    """The same parts, none of which may be None. Each is made on another thread while the last is in use."""
    fetch = partial(next, iter(parts), None)
    with ThreadPoolExecutor(1) as thread:
        coming = thread.submit(fetch)
        while (part := coming.result()) is not None:
            coming = thread.submit(fetch)
            yield part
