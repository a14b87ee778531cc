"""`auto`: in each state, as much of `ce` as the data supports.

The gap ce − mc is noise plus `ce`'s bias. The bias is taken to be random, on a scale τ that the whole log shares and
that may be 0. Given the scale, the best weight on `ce` is noise² / (noise² + bias²). That weight is averaged over
scales, each as likely as the gaps make it.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import softmax

from foretell.kernels.compiling import Flags, Floats
from foretell.kernels.threads import in_threads
from foretell.solving.chains import Solution
from foretell.solving.intervals import Doubt, critical_values
from foretell.solving.noise import Bounds, Noise, room, sum_of_squares

# τ, in standard deviations of one episode's gap, and its prior.
_SCALES = np.array([0, *np.geomspace(0.03, 2, 10)])
_SCALE_PRIOR = np.array([0.55, *np.full(10, 0.045)])
# A state's own scale is one of these multiples of τ, or rarely _LONE_SCALE: a lone bad state among sound ones.
_MULTIPLES = np.array([0.4, 1, 3])
_MULTIPLE_PRIOR = np.array([0.35, 0.55, 0.1])
_LONE_SCALE = 1.0

_WARINESS = 4
"""A wrong weight errs rarely but far, and to one side, so its variance counts this many times on that side."""

_FALSE_ALARMS = 0.02
_MATTERS = 0.05
"""The smallest gap worth a flag, in standard deviations of one episode's return."""
_BLOCK = 1 << 14
"""States whose working arrays fit in the processor's cache."""


@dataclass(frozen=True)
class Blend:
    """`mc` and `ce`, and what their disagreement says."""

    mc: Solution
    ce: Solution
    mc_noise: Noise
    ce_noise: Noise
    bounds: Bounds

    @cached_property
    def value(self) -> Floats:
        return self.ce.shown - (1 - self._weight[0]) * self._gap

    def doubt(self, of_mc: Doubt, of_ce: Doubt) -> Doubt:
        """A mixture of the two, and wider on the side of `mc`, where the truth lies if `ce` was trusted too far."""
        weight, wobble = self._weight
        mixed = Doubt(*(weight * ce + (1 - weight) * mc for mc, ce in zip(of_mc, of_ce, strict=True)))
        space = room(self.value, self.bounds)
        misjudged = np.divide(_WARINESS * wobble * self._gap**2, space, out=np.zeros_like(space), where=space > 0)
        wary = np.maximum(weight**2 * of_ce.upward + (1 - weight**2) * of_mc.upward, mixed.upward) + misjudged
        return mixed._replace(
            downward=np.where(self._gap > 0, wary, mixed.downward), upward=np.where(self._gap < 0, wary, mixed.upward)
        )

    @cached_property
    def history_matters(self) -> Flags:
        """Where the gap is beyond chance, allowing for the number of states, and large enough to matter."""
        episodes = self.mc_noise.episodes
        tested = self._telling & (episodes >= 10)
        critical = critical_values(1 - _FALSE_ALARMS / max(tested.sum(), 1), self.mc_noise.freedom)
        large = self._gap**2 >= _MATTERS**2 * self.mc_noise.variance * episodes
        return np.asarray(tested & large & (self._gap**2 > critical**2 * self._gap_variance))

    @cached_property
    def _gap(self) -> Floats:
        gap = self.ce.value - self.mc.value
        rounding = 1e-11 * np.maximum(np.abs(self.ce.value), np.abs(self.mc.value)) + 1e-15 * np.abs(gap).max()
        return np.where(self.mc.known & (np.abs(gap) > rounding), gap, 0.0)

    @cached_property
    def _gap_influence(self) -> Floats:
        return self.ce_noise.influence - self.mc_noise.influence

    @cached_property
    def _gap_variance(self) -> Floats:
        # If `ce` is right, `mc` varies about it. That is the floor: a run with no win in it shows no spread of its own.
        # The room one episode nearer to `mc` counts too, or one lucky episode in a poor state would look like proof.
        nearer = self.ce.value - self._gap / (self.mc_noise.episodes + 1)
        space = np.maximum(room(self.ce.value, self.bounds), room(nearer, self.bounds))
        if_markov = self.mc_noise.dispersion * space - self.ce_noise.variance
        return np.maximum(np.maximum(sum_of_squares(self._gap_influence), if_markov), (1e-6 * self._gap) ** 2)

    @cached_property
    def _telling(self) -> Flags:
        """The states whose gap is evidence. Where the two agree by construction, as in a last state, it is none."""
        return np.asarray((self._gap != 0) & (self._gap_variance > 0))

    @cached_property
    def _weight(self) -> tuple[Floats, Floats]:
        """The mean and variance of the weight on `ce`."""
        telling, episodes = self._telling, self.mc_noise.episodes
        squares = np.divide(self._gap**2, self._gap_variance, out=np.zeros(len(telling)), where=telling)
        lone = 0.1 / max(telling.sum(), 100)
        prior = np.log([*(1 - lone) * _MULTIPLE_PRIOR, lone])[:, None]
        blocks = [slice(first, first + _BLOCK) for first in range(0, len(telling), _BLOCK)]
        found = in_threads(lambda at: _by_scale(prior, telling[at], episodes[at], squares[at]), blocks)
        evidence = sum(evidence for evidence, _ in found)
        chances = softmax(np.log(_SCALE_PRIOR) + evidence * _independence(self._gap_influence[telling]))
        mean, mean_square = np.hstack([np.einsum("i,ijk", chances, moments) for _, moments in found])
        # Beyond five standard errors a gap is bias, however large the scales above would have to be.
        capped = np.minimum(mean, 25 / np.maximum(squares, 25))
        return np.where(self.mc.known, capped, 1.0), np.clip(mean_square - mean**2, 0, capped)


def _by_scale(prior: Floats, telling: Flags, episodes: Floats, squares: Floats) -> tuple[Floats, Floats]:
    """For each τ, the log-likelihood of some states' gaps, and the mean and mean square of each state's weight."""
    evidence, moments = np.empty(len(_SCALES)), np.empty((len(_SCALES), 2, len(telling)))
    for i, scale in enumerate(_SCALES):
        weights = 1 / (1 + np.array([*scale * _MULTIPLES, _LONE_SCALE])[:, None] ** 2 * episodes)
        fit = prior + telling * (np.log(weights) - squares * weights) / 2
        best = fit.max(axis=0)
        odds = np.exp(fit - best)
        total = odds.sum(axis=0)
        evidence[i] = np.sum(best + np.log(total))
        moments[i] = (odds * weights).sum(axis=0) / total, (odds * weights**2).sum(axis=0) / total
    return evidence, moments


def _independence(influence: Floats) -> float:
    """What a state's evidence is worth, from 0 to 1. States share episodes, so their gaps rise and fall together."""
    states, groups = influence.shape
    unit = influence / np.sqrt(np.maximum(sum_of_squares(influence), 1e-300))[:, None]
    gram = unit @ unit.T if states < groups else unit.T @ unit
    squared_correlations = float(np.sum(gram**2)) - states * (states - 1) / groups  # less what chance adds
    return min(states / max(squared_correlations, 1), 1)
