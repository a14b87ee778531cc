"""Settings that depend on the whole log, from small summaries of its parts."""

from __future__ import annotations

import math
from collections import Counter
from dataclasses import dataclass, field, replace

import numpy as np

from foretell.kernels.compiling import Floats
from foretell.kernels.endings import find_longest_gaps
from foretell.reading.bins import equal_edges
from foretell.reading.clock import Clock
from foretell.reading.endings import find_endings
from foretell.reading.plan import Plan
from foretell.reading.sequences import Sequences

_ENOUGH_GAPS = 30
_NEARLY_ALL = 0.99
_STEPS_PER_DOUBLING = 8


@dataclass(frozen=True)
class Survey:
    """What some episodes say about the range of the log's times and numbers."""

    ranges: dict[str, tuple[float, float]] = field(default_factory=dict)
    """The least and greatest number in a column, by its key."""
    gaps: int = 0
    longest: Counter[int] = field(default_factory=Counter)
    """A histogram, on a logarithmic scale, of each episode's longest gap between two rows."""
    longest_to_goal: Counter[int] = field(default_factory=Counter)
    """The same for those that reached the goal, who may be few and slow."""

    def __add__(self, other: Survey) -> Survey:
        ranges = self.ranges | other.ranges
        for key in self.ranges.keys() & other.ranges.keys():
            both = self.ranges[key] + other.ranges[key]
            ranges[key] = min(both), max(both)
        return Survey(
            ranges, self.gaps + other.gaps, self.longest + other.longest, self.longest_to_goal + other.longest_to_goal
        )


def survey(sequences: Sequences, plan: Plan) -> Survey:
    """Look over some whole episodes."""
    if not len(sequences):
        return Survey()
    keys = [f"state{i}" for i, name in enumerate(plan.state_names) if name in plan.options.bin]
    columns = {key: sequences.numbers(key) for key in keys + (["time"] if plan.clock else [])}
    ranges = {key: (float(numbers.min()), float(numbers.max())) for key, numbers in columns.items()}
    if plan.clock is None or plan.options.abandon_after is not None:
        return Survey(ranges)
    fates = find_endings(sequences, plan)
    steps, longest = np.maximum(fates.lengths + fates.ended - 1, 0), np.empty(len(sequences))
    gaps = find_longest_gaps(columns["time"], sequences.offsets, steps, longest)
    return Survey(ranges, gaps, _histogram(longest), _histogram(longest[fates.reached]))


def settle(plan: Plan, found: Survey) -> Plan:
    """The plan with its bin edges, --as-of and --abandon-after fixed."""
    bins = {
        name: equal_edges(cuts, *found.ranges.get(f"state{plan.state_names.index(name)}", (0, 0)))
        for name, cuts in plan.options.bin.items()
        if isinstance(cuts, int)
    }
    plan = replace(plan, options=replace(plan.options, bin=plan.options.bin | bins))
    if plan.clock is None:
        return plan
    first, last = found.ranges.get("time", (0.0, 0.0))
    clock = plan.clock if plan.clock.as_of is not None else replace(plan.clock, as_of=last)
    plan = replace(plan, clock=clock)
    options = plan.options
    if options.abandon_after is not None:
        return plan
    if options.time_until:
        return _with_silence(plan, _far_longer(found, clock))
    if options.marks_endings:
        return plan
    if found.gaps < _ENOUGH_GAPS:
        return replace(
            _with_silence(plan, 0.0), assumed=("The log has too few gaps between rows to tell a pause from an end.",)
        )
    silence = _rounded_up(max(map(_nearly_all, (found.longest, found.longest_to_goal))) / clock.ticks_per_unit)
    if silence * clock.ticks_per_unit > (last - first) / 2:
        doubt = (
            f"Episodes pause for up to {clock.span(silence)}, which is more than half the time that the log covers, so "
            "few visits have a known fate and longer pauses may go unseen. Export a longer period, name the other "
            "endings with --ends, or give --abandon-after (0 if every episode has ended)."
        )
        plan = replace(plan, doubts=(*plan.doubts, doubt))
    return _with_silence(plan, silence)


def _with_silence(plan: Plan, silence: float) -> Plan:
    return replace(plan, options=replace(plan.options, abandon_after=silence))


def _histogram(gaps: Floats) -> Counter[int]:
    steps = np.floor(np.log2(gaps[gaps > 0]) * _STEPS_PER_DOUBLING).astype(np.int64)
    least = int(steps.min(initial=0))
    return +Counter(dict(enumerate(np.bincount(steps - least).tolist(), least)))


def _top_of(step: int) -> float:
    return float(2 ** ((step + 1) / _STEPS_PER_DOUBLING))


def _nearly_all(histogram: Counter[int]) -> float:
    """A length that nearly all the gaps are shorter than."""
    missing = _NEARLY_ALL * histogram.total()
    for step in sorted(histogram):
        missing -= histogram[step]
        if missing <= 0:
            return _top_of(step)
    return 0.0


def _far_longer(found: Survey, clock: Clock) -> float:
    """A silence far longer than any gap; the fewer the gaps, the less their longest says."""
    if not found.longest:
        return math.inf
    return _rounded_up((3 if found.gaps >= _ENOUGH_GAPS else 10) * _top_of(max(found.longest)) / clock.ticks_per_unit)


def _rounded_up(length: float) -> float:
    """To two significant digits, so that the summary can state it exactly."""
    power = math.floor(math.log10(length)) - 1
    return float(f"{math.ceil(length / 10**power)}e{power}")
