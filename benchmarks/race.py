"""One row of the benchmark table: foretell against its peers, on the same input in the same run."""

import ctypes
import gc
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

Call = Callable[[], Any]


@dataclass(frozen=True)
class Race:
    """A benchmark module has `races()`, which yields these."""

    name: str
    target: float
    """How many times faster than the fastest peer foretell should be."""
    ours: Call
    peers: dict[str, Call]
    tolerance: float | None
    """How far the arrays that the calls return may differ. None where the algorithms are not the same."""
    peer_share: float = 1.0
    """The part of the work that the peers do, where all of it would take them minutes. Their time is scaled up."""


class Timing(NamedTuple):
    seconds: float
    megabytes: float
    """The rise in the process's peak resident memory."""
    answer: Any


def timed(calls: dict[str, Call], rounds: int = 5, patience: float = 8.0) -> dict[str, Timing]:
    """Each call's best warm time. The calls take turns, so that a busy moment falls on all of them."""
    first = {name: _with_memory(call) for name, call in calls.items()}
    best = dict.fromkeys(calls, float("inf"))
    started = time.perf_counter()
    for done in range(rounds):
        if done >= 2 and time.perf_counter() - started > patience:
            break
        for name, call in calls.items():
            gc.collect()
            start = time.perf_counter()
            call()
            best[name] = min(best[name], time.perf_counter() - start)
    return {name: Timing(best[name], *first[name]) for name in calls}


def run(race: Race) -> str:
    """Time a race, check the answers, and return its row of the table."""
    peers = timed({"foretell": race.ours, **race.peers})
    ours = peers.pop("foretell")
    if race.tolerance is not None:
        for name, peer in peers.items():
            np.testing.assert_allclose(
                ours.answer, peer.answer, rtol=race.tolerance, atol=race.tolerance, err_msg=f"{race.name}: {name}"
            )
    name, peer = min(peers.items(), key=lambda item: item[1].seconds)
    seconds = peer.seconds / race.peer_share
    ratio = seconds / ours.seconds
    return (
        f"| {race.name} | {ours.seconds * 1e3:,.1f} | {name} | {seconds * 1e3:,.1f} | {ratio:,.2f}× | {race.target:g}× "
        f"| {'yes' if ratio >= race.target else '**no**'} | {ours.megabytes:,.0f} / {peer.megabytes:,.0f} |"
    )


def _with_memory(call: Call) -> tuple[float, Any]:
    call()
    gc.collect()
    # Memory that the allocators still held from earlier calls would be used again unseen. Polars' lets go on a timer.
    ctypes.CDLL(None).malloc_trim(0)
    time.sleep(2)
    Path("/proc/self/clear_refs").write_text("5")  # Linux: reset the peak
    before = _peak_megabytes()
    answer = call()
    return max(_peak_megabytes() - before, 0), answer


def _peak_megabytes() -> float:
    line = next(line for line in Path("/proc/self/status").read_text().splitlines() if line.startswith("VmHWM"))
    return int(line.split()[1]) / 1024
