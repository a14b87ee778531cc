"""A model's values, beside the rows of a new log."""

import math
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from functools import reduce
from typing import Any, Self

import numpy as np
import polars as pl

from foretell.api.scoring import beside, score
from foretell.episodes.episodes import Episodes
from foretell.kernels.compiling import Offsets
from foretell.methods.result import Result
from foretell.reading.assembly import Assembly, assemble
from foretell.reading.options import Options, refuse_for_episodes
from foretell.reading.plan import Plan, make_plan
from foretell.reading.streaming.opening import whole_episodes
from foretell.reading.summary import Account, conclude
from foretell.reading.tables.columns import Column, Kind
from foretell.reading.tables.rows import Rows
from foretell.reading.tables.source import Tables
from foretell.storage.shelf import Shelf
from foretell.wording import counted

_NULLS = {
    "unseen": "in a state that the model has not seen",
    "valueless": "in a state that has no value",
    "ended": "at or after an ending",
}


def predict(result: Result, source: Any, *, open: bool = False, **reading: Any) -> pl.DataFrame:
    """Every row of a log with its value, low, high and change; or with `open`, each unfinished episode's last row."""
    if isinstance(source, Episodes):
        refuse_for_episodes(reading)
        return _predict_episodes(result, source, open)
    with Prediction(result, source, open, reading) as prediction:
        prediction.score()
        return pl.concat(prediction.frames(), how="vertical_relaxed")


class Prediction:
    """Two passes over a log of any size: `score` takes whole episodes, and `frames` the rows as the files have them."""

    def __init__(self, result: Result, source: Any, only_open: bool, reading: dict[str, Any]) -> None:
        self._result, self._only_open = result, only_open
        options = _options(result, reading)
        self._tables = options.open(source)
        self._plan = _plan(self._tables, options, only_open)
        self._shelf = Shelf()
        self._account, self._left_out = Account(), Counter[str]()
        self._order_has_fractions = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._shelf.close()

    def score(self) -> None:
        """Work out every row's numbers."""
        self._plan, batches = whole_episodes(self._tables, self._plan)
        for rows, sequences in batches:
            self._score(rows, assemble(sequences, self._plan))

    def frames(self, as_text: bool = False) -> Iterator[pl.DataFrame]:
        """The result, in parts. With `as_text`, even the cells that were read as numbers stay as they were written."""
        parts = self._parts(as_text)
        if not self._only_open:
            return parts
        table = pl.concat(parts, how="vertical_relaxed")
        return iter([table.sort(table.columns[-4], descending=True, nulls_last=True, maintain_order=True)])

    def summary(self) -> list[str]:
        """What was read, and which rows have no value."""
        counts, plan = self._account.counts.copy(), self._plan
        origin = conclude(plan, self._account)
        read = f"Read {counted(counts['rows'], 'row')} of {counted(counts['episodes'], 'episode')}."
        lines = [f"{read} A value is the {self._result.origin.quantity}."]
        if self._only_open:
            lines.append(f"Unfinished: {counted(counts['scored'], 'episode')}, listed from the highest value down.")
        elif plan.options.targets or plan.options.ends:
            counts["ended"] = counts["rows"] - counts["scored"] - counts["future"]
        lines += [f"No value for {counted(counts[key], 'row')} {why}." for key, why in _NULLS.items() if counts[key]]
        if left_out := self._left_out.total() + counts["future"]:
            lines.append(
                f"No value for {counted(left_out, 'row')} that --where or --as-of left out, or that hold totals."
            )
        if "reward" in plan.absent and not self._only_open:
            lines.append("The log has no reward column, so no step has a change.")
        return lines + [f"Warning: {warning}" for warning in origin.warnings]

    def _score(self, rows: Rows, made: Assembly) -> None:
        """Shelve the scores of some whole episodes, in file order."""
        scores, positions = score(self._result, made.episodes), rows.positions
        if (shown := self._shown(made)) is not None:
            scores = scores.take(shown)
        self._account += made.account + Account(scores.nulls(self._result) + Counter(scored=len(scores.value)))
        self._left_out += rows.left_out
        self._order_has_fractions |= rows.frame.schema.get("order") == pl.Float64
        loaded = _followed(shown, made.picked, made.sequences.index)
        if loaded is not None and self._only_open:
            order = loaded.argsort()
            scores, positions = scores.take(order), positions[loaded[order]]
        elif loaded is not None:
            scores = scores.spread(loaded, len(rows))
        self._shelf.put(scores.frame().with_columns(position=positions))

    def _shown(self, made: Assembly) -> Offsets | None:
        """The episodes' rows whose scores are wanted, at most one for each row of the file; or None for all."""
        log, options = made.episodes, self._plan.options
        if self._only_open:
            return log.cut_offs
        if options.path or options.panel:
            return log.offsets[1:] - 1
        if options.next_state:
            # An episode's last transition gives two rows, of which the second is where it arrived.
            rows = np.arange(len(log.states)) if made.picked is None else made.picked
            return np.flatnonzero(np.diff(made.sequences.loaded_rows(rows), prepend=-1))
        return None

    def _parts(self, as_text: bool) -> Iterator[pl.DataFrame]:
        names = [
            name for name in self._tables.columns if all(each.find(name) is not None for each in self._tables.tables)
        ]
        numeric = {} if as_text else self._numeric_columns()
        wanted = {str(at): numeric.get(name, Column(name, Kind.RAW, optional=True)) for at, name in enumerate(names)}
        for rows in filter(len, self._tables.batches(wanted)):
            frame = rows.frame.rename(dict(zip(wanted, names, strict=True)))
            scores = self._shelf.take(rows.positions[-1])
            if not np.array_equal(scores["position"].to_numpy(), rows.positions):
                frame, scores = _matched(frame, rows.positions, scores, keep_all=not self._only_open)
            yield beside(frame, self._result, scores)

    def _numeric_columns(self) -> dict[str, Column]:
        """The columns of a text file that are known to hold numbers. Any other might be codes, such as 007."""
        if self._left_out:
            return {}
        wanted = dict(self._plan.wanted)
        if self._order_has_fractions:  # or a part that has none would come as integers
            wanted["order"] = wanted["order"]._replace(kind=Kind.NUMBER)
        numeric = {
            column.name: column
            for key, column in wanted.items()
            if (column.kind in (Kind.NUMBER, Kind.ORDER) or key == "reward")
            and self._tables.sample.schema[column.name] == pl.String
        }
        dates = self._tables.date_columns(numeric)
        return {name: column for name, column in numeric.items() if name not in dates}


def _options(result: Result, reading: dict[str, Any]) -> Options:
    """The model's reading options, but for the time at which its own log was taken."""
    saved = result.origin.options or {"state": result.values.labels.frame.columns}
    return Options.parse(
        **saved | {"as_of": None} | {name: value for name, value in reading.items() if value is not None}
    )


def _plan(tables: Tables, options: Options, only_open: bool) -> Plan:
    if not (options.reward or options.outcome or options.targets or options.won):
        options = replace(options, outcome="outcome") if tables.find("outcome") else replace(options, reward="reward")
    if only_open and options.reaches and not (options.marks_endings or options.abandon_after):
        # The model's log was taken to be complete. Whoever asks this one for its open episodes knows that it is not.
        options = replace(options, abandon_after=math.inf)
    return make_plan(tables, options, predicting=True)


def _followed(*indices: Offsets | None) -> Offsets | None:
    """Where some rows came from, by way of each index in turn. None stands for every row, in place."""
    given = [index for index in indices if index is not None]
    return reduce(lambda rows, index: index[rows], given) if given else None


def _matched(
    frame: pl.DataFrame, positions: Offsets, scores: pl.DataFrame, keep_all: bool
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """A log's rows and the scores at their positions. A row that has none gets nulls, or is dropped."""
    scored = scores["position"].to_numpy()
    places = positions.searchsorted(scored)
    found = np.flatnonzero(positions[places] == scored)
    if not keep_all:
        return frame[places[found]], scores[found]
    return frame, scores[pl.Series(dtype=pl.UInt32).clear(frame.height).scatter(places[found], found)]


def _predict_episodes(result: Result, log: Episodes, only_open: bool) -> pl.DataFrame:
    frame = log.labels.frame[log.states] if log.features is None else log.features
    ids = log.id_frame[np.arange(len(log)).repeat(log.lengths)]
    frame = beside(ids.drop(frame.columns, strict=False).hstack(frame), result, score(result, log).frame())
    return frame[log.cut_offs] if only_open else frame
