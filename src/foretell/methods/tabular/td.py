"""TD(λ) and true online TD(λ): from their options to the rule that carries them out."""

from typing import Any

from foretell.arguments import check_choice, check_fraction, check_number
from foretell.kernels import offline, traces
from foretell.methods.tabular.least_squares import FixedPoint
from foretell.methods.tabular.rows import EpisodeRows
from foretell.methods.tabular.rule import Rule, TableRule
from foretell.methods.tabular.step_size import StepSize
from foretell.methods.tabular.traced import TracedRule

# For when no alpha is given. Under a falling step size, TD(0) is too slow to carry an outcome along a long episode.
_UNTUNED_DECAY, _UNTUNED_LAMBDA = 0.25, 0.95


def td(
    discount: float,
    *,
    alpha: Any = None,
    lambda_: Any = None,
    trace: Any = None,
    update: Any = "step",
    initial: Any = 0.0,
    decay: Any = None,
) -> Rule:
    """TD(λ), updating after each step, after each episode, or over the whole log until nothing changes."""
    update = check_choice("update", update, "step", "episode", "batch")
    untuned = alpha is None and update != "batch"
    # A step size that starts at 1 would overshoot with accumulating traces. Dutch ones never do.
    if untuned and trace is None and update == "step":
        return true_online(discount, lambda_=lambda_, initial=initial, decay=decay)
    replacing = untuned if trace is None else check_choice("trace", trace, "accumulating", "replacing") == "replacing"
    step, initial = StepSize.of(alpha, decay, _UNTUNED_DECAY), check_number("initial", initial)
    lambda_ = _lambda(lambda_, untuned)
    if update == "batch":
        return FixedPoint(discount, lambda_, replacing)
    if update == "episode":
        return TDByEpisode(discount, step, lambda_, replacing, initial)
    return TracedRule(discount, step, lambda_, traces.REPLACING if replacing else traces.ACCUMULATING, initial)


def true_online(
    discount: float, *, alpha: Any = None, lambda_: Any = None, initial: Any = 0.0, decay: Any = None
) -> Rule:
    """True online TD(λ) (van Seijen and Sutton 2014), which equals the online λ-return algorithm exactly."""
    step, initial = StepSize.of(alpha, decay, _UNTUNED_DECAY), check_number("initial", initial)
    return TracedRule(discount, step, _lambda(lambda_, untuned=alpha is None), traces.DUTCH, initial)


def _lambda(given: Any, untuned: bool) -> float:
    return (_UNTUNED_LAMBDA if untuned else 0.0) if given is None else check_fraction("lambda", given)


class TDByEpisode(TableRule):
    """TD(λ) whose increments are summed over each episode and applied at its end, as in Sutton 1988."""

    def __init__(self, discount: float, step: StepSize, lambda_: float, replacing: bool, initial: float) -> None:
        super().__init__(discount, [initial, 0, 0, 0, 0])
        self.settings = (discount, lambda_, *step)
        self.replacing = replacing

    def learn(self, rows: EpisodeRows) -> None:
        self.peak = max(self.peak, offline.td_by_episode(rows.arrays, self.table, self.settings, self.replacing))
