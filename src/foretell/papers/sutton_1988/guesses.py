"""Does any of Hans's guesses explain why his Figure 3 lay below Sutton's?"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import polars as pl

from foretell.episodes.episodes import Episodes
from foretell.kernels.compiling import Floats
from foretell.kernels.threads import in_threads
from foretell.papers.evidence import Answer, rms_error
from foretell.papers.sutton_1988 import published
from foretell.papers.sutton_1988.agreement import agreement
from foretell.papers.sutton_1988.experiments import INFERRED, INITIAL, STATED, WALK
from foretell.papers.sutton_1988.presentation import presented
from foretell.papers.tables import error_table

ALPHA = 0.01
MOST_ROUNDS = 5000


class Multiplicative:
    """The generator x ← ax mod 2ᵇ, whose successive numbers are far from independent for a = 2^(b/2) + 3."""

    def __init__(self, multiplier: int, bits: int, random: np.random.Generator) -> None:
        self._multiplier, self._modulus = multiplier, 1 << bits
        self._last = int(random.integers(self._modulus)) | 1

    def __call__(self, count: int) -> Floats:
        # Products wrap at 2⁶⁴, which the modulus divides.
        numbers = np.cumprod(np.full(count, self._multiplier, np.uint64)) * np.uint64(self._last) % self._modulus
        self._last = int(numbers[-1])
        return np.asarray(numbers / self._modulus)


class Setup(NamedTuple):
    """One way to run the first experiment. The defaults follow the paper, with Hans's α and initial weights."""

    tolerance: float = 1e-5
    initial: float = INITIAL
    precision: type[np.floating] = np.float64
    generator: tuple[int, int] | None = None
    walks: int = STATED


GUESSES = {
    "stop at changes below 0.001": Setup(tolerance=0.001),
    "stop at changes below 0.01": Setup(tolerance=0.01),
    "stop at changes below 0.1": Setup(tolerance=0.1),
    "32-bit floats": Setup(precision=np.float32),
    "initial weights of 0": Setup(initial=0),
    "initial weights of 1": Setup(initial=1),
    "weights of 0, stop below 0.003": Setup(initial=0, tolerance=0.003),
    "weights of 0, stop below 0.01": Setup(initial=0, tolerance=0.01),
    "the RANDU generator": Setup(generator=(65_539, 31)),
    "a 16-bit generator": Setup(generator=(259, 16)),
}
SETUPS = {"as stated": Setup(), **GUESSES, f"{INFERRED} walks a set": Setup(walks=INFERRED)}


def hans_guesses(sets: int, random: np.random.Generator) -> tuple[pl.DataFrame, Answer]:
    """Figure 3 under each guess. One explains the gap if it brings every point within sampling error of the paper's."""
    seed = int(random.integers(2**63))
    errors = np.array(in_threads(lambda setup: _errors(setup, _walks(setup, sets, seed), sets), list(SETUPS.values())))
    fits = {name: agreement(each, published.FIGURE_3) for name, each in zip(SETUPS, errors, strict=True)}
    measured = [
        f"{name}: {each[0].mean():.3f} and {each[-1].mean():.3f} ({fits[name].worst:.1f})"
        for name, each in zip(SETUPS, errors, strict=True)
    ]
    heading = "error at λ = 0 and λ = 1 (the worst point's distance from the published one, in standard errors)"
    fitting = [name for name, fit in fits.items() if fit.fits]
    conclusion = (
        f"{'Possibly' if set(fitting) & set(GUESSES) else 'No'}. "
        f"What fits the published curve within sampling error: {'; '.join(fitting) or 'nothing that was tried'}."
    )
    answer = Answer(
        f"Does any of Hans's guesses explain his gap in Figure 3? ({sets:,} sets)",
        [heading, f"published: {published.FIGURE_3[0]:.3f} and {published.FIGURE_3[-1]:.3f}", *measured],
        conclusion,
    )
    return error_table(errors, {"setup": SETUPS, "lambda": published.LAMBDAS}), answer


def _walks(setup: Setup, sets: int, seed: int) -> Episodes:
    """Setups with the same generator and size get the same walks, so that only the guess differs."""
    random = np.random.default_rng(seed)
    uniforms: Callable[[int], Floats] = Multiplicative(*setup.generator, random) if setup.generator else random.random
    return WALK.sample_with(sets * setup.walks, uniforms)


def _errors(setup: Setup, log: Episodes, sets: int) -> Floats:
    start = np.full((sets, len(WALK)), setup.initial, setup.precision)
    weights = [presented(log, start, ALPHA, each, setup.tolerance, MOST_ROUNDS) for each in published.LAMBDAS]
    return rms_error(np.array(weights), WALK.values)
