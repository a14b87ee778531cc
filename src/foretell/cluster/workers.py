"""What workers do: read a section of a file, deal its rows, and sum the episodes of a bucket."""

import operator
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import reduce

from foretell.episodes.log import Summed
from foretell.reading.plan import Plan
from foretell.reading.streaming.dealing import buckets_by_id, deal
from foretell.reading.streaming.runs import without_ids
from foretell.reading.streaming.spilling import in_batches
from foretell.reading.tables.loading import Loader
from foretell.reading.tables.rows import Rows
from foretell.reading.tables.table import Table

Pieces = list[tuple[int, bytes]]
"""Packed rows, with how many there are in each piece."""


@dataclass(frozen=True)
class Job:
    """What every task needs to know. It travels to each worker once."""

    loader: Loader
    plan: Plan
    batch_rows: int
    buckets: int


def deal_section(job: Job, file: int, section: Table) -> list[Pieces | Rows]:
    """The pieces for each bucket, and last the section's outline."""
    buckets: list[Pieces] = [[] for _ in range(job.buckets)]
    outlines = [job.loader.nothing()]
    for rows in job.loader.parts(file, job.batch_rows, section):
        outlines.append(rows.outline())
        if len(rows):
            for bucket, size, packed in deal(rows, buckets_by_id(rows, job.plan, job.buckets), job.buckets):
                buckets[bucket].append((size, packed))
    return [*buckets, Rows.join(outlines)]


def chained(dealt: list[Pieces]) -> Pieces:
    """What all of the sections dealt to one bucket."""
    return [piece for pieces in dealt for piece in pieces]


def bucket_batches(job: Job, bucket: int, outline: Rows, pieces: Pieces) -> Iterator[Rows]:
    """The whole episodes of a bucket. The first bucket reports what was left out of the log."""
    like = replace(outline, left_out=Counter()) if bucket else outline
    size = sum(size for size, _ in pieces)
    return in_batches((packed for _, packed in pieces), size, like, job.plan, job.batch_rows)


def section_batches(job: Job, file: int, section: Table) -> Iterator[Rows]:
    """The whole episodes of a section, where they have no ids and so need no dealing."""
    yield job.loader.nothing()
    yield from without_ids(job.loader.parts(file, job.batch_rows, section), job.plan)


def summed(work: Callable[[Rows], Summed], batches: Callable[..., Iterator[Rows]], *arguments: object) -> Summed:
    """The sum of `work` over some batches."""
    return reduce(operator.add, map(work, batches(*arguments)))


def listed(batches: Callable[..., Iterator[Rows]], *arguments: object) -> list[Rows]:
    """The batches themselves."""
    return list(batches(*arguments))


def added(*parts: Summed) -> Summed:
    """The sum of some statistics."""
    return reduce(operator.add, parts)
