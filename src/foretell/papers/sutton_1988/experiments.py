"""The paper's two experiments on the five-state walk, for training sets of several sizes."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from foretell.evaluation.curves import Runs
from foretell.kernels.compiling import Floats
from foretell.papers.batches import over_runs
from foretell.papers.evidence import at_best_alpha, rms_error
from foretell.papers.sutton_1988 import published
from foretell.papers.sutton_1988.presentation import limit
from foretell.tasks import random_walk

WALK = random_walk(5)
INITIAL = 0.5
STATED, INFERRED = 10, 5
SIZES = (3, 4, INFERRED, 6, 7, STATED)
LAMBDAS = tuple(step / 10 for step in range(11))
ALPHAS = tuple(step / 20 for step in range(13))


@dataclass(frozen=True)
class SetErrors:
    """The RMS error on each training set."""

    repeated: Floats
    """By size of set, published λ and set."""
    once: Floats
    """By size of set, λ, α and set, with an update after each walk."""
    stepwise: Floats
    """By λ, α and set of the stated size, with an update after each step."""

    @property
    def sets(self) -> int:
        return int(self.repeated.shape[-1])

    def figure_3(self, walks: int) -> Floats:
        return np.asarray(self.repeated[SIZES.index(walks)])

    def figure_4(self, walks: int, lambda_: float) -> Floats:
        return np.asarray(self.once[SIZES.index(walks), LAMBDAS.index(lambda_)])

    def figure_5(self, walks: int) -> tuple[Floats, Floats]:
        """For each λ, the best α and its errors."""
        best, errors = at_best_alpha(self.once[SIZES.index(walks)])
        return np.array(ALPHAS)[best], errors


def at_published_lambdas(errors: Floats) -> Floats:
    """The rows of the λ that were read off the figures."""
    return errors[[LAMBDAS.index(lambda_) for lambda_ in published.LAMBDAS]]


def run(sets: int, random: np.random.Generator) -> SetErrors:
    """Every method sees the same sets, and a smaller set is the start of a larger one."""
    return SetErrors(**over_runs(_measure, sets, 500, random))


def _measure(sets: int, random: np.random.Generator) -> dict[str, Floats]:
    log = WALK.sample(sets * STATED, random)
    runs = Runs.deal(log, sets)

    def repeated(size: int) -> Floats:
        smaller = log.take(np.arange(len(log)) % STATED < size)
        return rms_error(np.array([limit(smaller, sets, each, INITIAL) for each in published.LAMBDAS]), WALK.values)

    def once(sizes: tuple[int, ...], update: str) -> Floats:
        learn = partial(runs.curves, "td", sizes, unvisited=INITIAL, initial=INITIAL, update=update)
        grid = [[rms_error(learn(alpha=alpha, lambda_=each), WALK.values) for alpha in ALPHAS] for each in LAMBDAS]
        return np.moveaxis(np.array(grid), 2, 0)

    return {
        "repeated": np.array([repeated(size) for size in SIZES]),
        "once": once(SIZES, "episode"),
        "stepwise": once((STATED,), "step")[0],
    }
