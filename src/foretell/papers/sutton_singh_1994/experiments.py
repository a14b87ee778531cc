"""The paper's two experiments."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from foretell.kernels.compiling import Floats
from foretell.papers.batches import over_runs
from foretell.papers.evidence import root_of_mean
from foretell.papers.sutton_singh_1994.trials import INITIAL, Trials, backward_td, td

UNBIASED = ("mc", "td-1n", "td-nn", "tdc", "ce")
PYRAMID_TRIALS = (1, *range(10, 1001, 10))
ACYCLIC_TRIALS = tuple(range(1, 201))
STEP_SIZES = (0.03, 0.05, 0.07, 0.1, 0.15, 0.2, 0.25, 0.35, 0.5)
TUNING_RUNS = 10

Methods = dict[str, dict[str, Any]]


@dataclass(frozen=True)
class Experiment:
    """What an experiment measured, each by checkpoint and run."""

    trials: tuple[int, ...]
    measured: dict[tuple[str, str], Floats]

    @property
    def methods(self) -> list[str]:
        return [name for quantity, name in self.measured if quantity == "visited states"]

    @property
    def runs(self) -> int:
        return int(self.measured["visited states", "mc"].shape[-1])

    def curve(self, method: str, over: str = "visited states") -> Floats:
        """A method's RMSE."""
        return root_of_mean(self.measured[over, method])

    def errors(
        self, methods: Any, first: int, last: int | None = None, over: str = "visited states"
    ) -> dict[str, Floats]:
        """Each method's RMSE at a trial, or its mean over a span of trials."""
        span = slice(self.trials.index(first), self.trials.index(last or first) + 1)
        return {method: self.curve(method, over)[span].mean(axis=0) for method in methods}


def conventional_methods(random: np.random.Generator) -> Methods:
    """The paper gives TD(0)'s step size. The others get the one with the least mean error, on pyramids of their own."""
    trials = Trials.on_pyramids(TUNING_RUNS, PYRAMID_TRIALS[-1], random)

    def mean_error(options: dict[str, Any]) -> float:
        return float(root_of_mean(trials.squared_error(trials.estimates(PYRAMID_TRIALS[::5], **options))).mean())

    methods = {"td(0)[0.25]": td(0, 0.25)}
    candidates = {"td(1)": [td(1, alpha) for alpha in STEP_SIZES], "btd": [backward_td(alpha) for alpha in STEP_SIZES]}
    for name, settings in candidates.items():
        best = min(settings, key=mean_error)
        methods[f"{name}[{best['alpha']}]"] = best
    return methods


def pyramids(runs: int, conventional: Methods, random: np.random.Generator) -> Experiment:
    """Figure 2."""
    methods: Methods = {name: {"method": name} for name in UNBIASED}
    methods |= {"td(0)[1/n]": td(0, "1/n"), **conventional}

    def measure(runs: int, random: np.random.Generator) -> dict[tuple[str, str], Floats]:
        return _measure(Trials.on_pyramids(runs, PYRAMID_TRIALS[-1], random), PYRAMID_TRIALS, methods)

    return Experiment(PYRAMID_TRIALS, over_runs(measure, runs, 25, random))


def acyclic_tasks(runs: int, random: np.random.Generator) -> Experiment:
    """Figure 3."""
    methods: Methods = {name: {"method": name} for name in UNBIASED}

    def measure(runs: int, random: np.random.Generator) -> dict[tuple[str, str], Floats]:
        return _measure(Trials.on_acyclic_tasks(runs, ACYCLIC_TRIALS[-1], random), ACYCLIC_TRIALS, methods)

    return Experiment(ACYCLIC_TRIALS, over_runs(measure, runs, 200, random))


def _measure(trials: Trials, checkpoints: tuple[int, ...], methods: Methods) -> dict[tuple[str, str], Floats]:
    estimates = {name: trials.estimates(checkpoints, **options) for name, options in methods.items()}
    measured = {("visited states", name): trials.squared_error(each) for name, each in estimates.items()}
    for name, options in methods.items():
        if isinstance(options.get("alpha"), float):
            measured["all states", name] = trials.squared_error(np.nan_to_num(estimates[name], nan=INITIAL))
    return measured
