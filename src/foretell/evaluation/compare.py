"""Held-out error of methods and of state definitions, each paired with the others episode by episode."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import groupby
from operator import attrgetter
from typing import NamedTuple

import numpy as np
import polars as pl
from scipy.special import ndtri

from foretell.episodes.episodes import Episodes
from foretell.errors import InputError
from foretell.evaluation.folds import Part, folds, mean_returns, predictions, returns_of
from foretell.kernels.compiling import Flags, Floats
from foretell.methods.catalogue import fit_log
from foretell.methods.method import Settings
from foretell.methods.values import Values
from foretell.progress import report

OVERALL_MEAN = "overall mean"


class Candidate(NamedTuple):
    """A method, on the log as read under one definition of the state."""

    states: str
    method: str
    settings: Settings
    log: Episodes


class _Scores(NamedTuple):
    """Sums over each held-out episode (columns) for the overall mean and then each candidate (rows)."""

    errors: Floats
    unseen: Floats
    visits: Floats
    weights: Floats

    def mean(self, sums: Floats) -> tuple[Floats, Floats]:
        """The mean per visit, with its standard error clustered by episode."""
        total, episodes = self.visits @ self.weights, self.weights[self.visits > 0].sum()
        mean = sums @ self.weights / total
        spread = (sums - mean[:, None] * self.visits) ** 2 @ self.weights
        return mean, np.sqrt(spread * episodes / max(episodes - 1, 1)) / total


def cross_validate(candidates: Sequence[Candidate], fold_count: int) -> pl.DataFrame:
    """One row per candidate and one for the overall mean, best first."""
    scores = _scores(candidates, fold_count)
    error, std_error = scores.mean(scores.errors)
    behind, behind_std_error = scores.mean(scores.errors - scores.errors[error.argmin()])
    gain, gain_std_error = scores.mean(scores.errors[0] - scores.errors)
    table = {
        "states": ["none", *(each.states for each in candidates)],
        "method": [OVERALL_MEAN, *(each.method for each in candidates)],
        "error": error,
        "std_error": std_error,
        "behind_best": behind,
        "behind_best_std_error": behind_std_error,
        "explained": gain / (error[0] or np.inf),
        "explained_std_error": gain_std_error / (error[0] or np.inf),
        "unseen": scores.mean(scores.unseen)[0],
    }
    return pl.DataFrame(table).sort("error", maintain_order=True)


def verdict(table: pl.DataFrame) -> str:
    """What the table of `cross_validate` says, in plain words."""
    best, *others = rows = table.filter(pl.col("method") != OVERALL_MEAN).to_dicts()
    # The best of several looks good by luck alone, so it must clear a higher bar.
    if best["explained"] <= max(-ndtri(0.025 / len(rows)) * best["explained_std_error"], 1e-12):
        return (
            "These states predict nothing that this log can show: none does clearly better on held-out episodes than "
            "the overall mean. Try other state columns, coarser bins or more episodes."
        )
    said = (
        f"Best: {best['method']} on {best['states']}. It explains {best['explained']:.1%} "
        f"(± {1.96 * best['explained_std_error']:.1%}) of the error that the overall mean leaves."
    )
    close = sum(row["behind_best"] <= 2 * row["behind_best_std_error"] for row in others)
    return f"{said} {close} of the others cannot be told apart from it." if close else said


def _scores(candidates: Sequence[Candidate], fold_count: int) -> _Scores:
    logs = dict.fromkeys(each.log for each in candidates)
    # The coarsest states lose the fewest unfinished episodes when returns are completed.
    judge = min(logs, key=lambda log: (log.features is not None, len(log.labels)))
    if not all(np.array_equal(log.offsets, judge.offsets) for log in logs):
        raise InputError("These state definitions end the episodes at different rows, so they cannot be compared.")
    parts: list[_Scores] = []
    for training, testing in folds(judge, fold_count):
        report("Comparing", len(parts), fold_count)
        parts.append(_fold_scores(candidates, judge, training, testing))
    if not any(part.visits.any() for part in parts):
        raise InputError("The log has too few finished episodes to hold some out and score them.")
    return _Scores(*(np.concatenate(arrays, axis=-1) for arrays in zip(*parts, strict=True)))


def _fold_scores(candidates: Sequence[Candidate], judge: Episodes, training: Part, testing: Part) -> _Scores:
    split = lru_cache(maxsize=1)(lambda log: (training.of(log), testing.of(log)))
    taught, held = split(judge)
    discount = candidates[0].settings.discount
    mean, returns = _overall_mean(taught, discount), returns_of(held, discount)
    untold = np.isnan(returns + mean)

    def by_episode(rows: Floats | Flags) -> Floats:
        rows[untold] = 0
        return np.add.reduceat(rows, held.offsets[:-1], dtype=np.float64)

    errors, unseen = [by_episode((mean - returns) ** 2)], [np.zeros(len(held))]
    for log, alike in groupby(candidates, attrgetter("log")):
        fitted, scored = split(log)
        for values in _fits(fitted, alike):
            guesses = predictions(values, scored)
            missing = np.isnan(guesses)
            guesses[missing] = mean
            errors.append(by_episode((guesses - returns) ** 2))
            unseen.append(by_episode(missing))
    return _Scores(np.array(errors), np.array(unseen), by_episode(~untold), testing.weights)


def _fits(log: Episodes, candidates: Iterable[Candidate]) -> Iterator[Values]:
    """Each candidate's values. `auto` finds those of `mc` and `ce` on its way, so after it they need no fit."""
    found: dict[str, Values] = {}
    for each in candidates:
        values = found.get(each.method) or fit_log(log, each.method, each.settings)
        if each.method == "auto":
            found = {kind: replace(values, value=values.columns[kind]) for kind in ("mc", "ce")}
        yield values


def _overall_mean(log: Episodes, discount: float) -> float:
    """The mean return of a visit, whatever its state."""
    means = mean_returns(log, discount)
    known = ~np.isnan(means.value)
    return float(np.average(means.value[known], weights=means.visits[known])) if known.any() else np.nan
