"""What each row earns, and the columns that hold one value per episode."""

import numpy as np

from foretell.errors import InputError
from foretell.kernels.compiling import Floats, Offsets
from foretell.kernels.grouping import one_per_episode
from foretell.reading.coding import Coded
from foretell.reading.endings import Fates
from foretell.reading.plan import Plan
from foretell.reading.sequences import Sequences
from foretell.wording import quoted

_WHEN_IT_VARIES = {
    "outcome": "An outcome is one value per episode; for what each row earns, use --reward.",
    "weight": "A weight is one value per episode.",
    "by": "--by needs one value per episode; for a column that changes, use --state.",
}


def per_episode(sequences: Sequences, plan: Plan, key: str) -> Floats:
    """The value that each episode repeats on its rows or gives once; NaN if it gives none."""
    values, found = sequences.numbers(key), np.empty(len(sequences))
    row = one_per_episode(values, sequences.offsets, found)
    if row >= 0:
        cells = sequences.columns[key]
        pair = found[sequences.episodes_of(np.array([row]))[0]], values[row]
        before, after = (cells.values[int(each)] if isinstance(cells, Coded) else f"{each:.15g}" for each in pair)
        raise InputError(
            f"{sequences.place(row)}: column {quoted(getattr(plan.options, key))} changes within episode "
            f"{sequences.episode_name(row)}, from {quoted(before)} to {quoted(after)}. {_WHEN_IT_VARIES[key]}"
        )
    return found


def refuse_blank(sequences: Sequences, plan: Plan, key: str, blank: Offsets, remedy: str = "Fill it in.") -> None:
    """Raise if there are episodes, given by number, that have no value in a column."""
    if len(blank):
        row = int(sequences.lasts[blank[0]])
        raise InputError(
            f"{sequences.place(row)}: column {quoted(getattr(plan.options, key))} is empty throughout episode "
            f"{sequences.episode_name(row)}. {remedy}"
        )


def weights_of(sequences: Sequences, plan: Plan, fates: Fates) -> Floats | None:
    """Each episode's weight. Those of weight 0 are left out of `fates`."""
    if "weight" not in sequences.columns:
        return None
    weights = per_episode(sequences, plan, "weight")
    refuse_blank(sequences, plan, "weight", np.flatnonzero(np.isnan(weights)))
    if (weights < 0).any():
        episode = int((weights < 0).argmax())
        column = plan.options.weight or (plan.options.lost if episode % 2 else plan.options.won)
        raise InputError(
            f"{sequences.place(sequences.starts[episode])}: column {quoted(column)} holds {weights[episode]:g}, but a "
            "weight counts episodes and cannot be negative. Fix the cell, or filter the row with --where."
        )
    if plan.options.weight:
        fates.counts["weightless"] = int((weights == 0).sum())
    fates.lengths = np.where(weights == 0, 0, fates.lengths)
    return weights


def outcomes_of(sequences: Sequences, plan: Plan, fates: Fates) -> Floats | None:
    """What each episode earns on leaving its last row, if nothing else is earned. A blank may reopen it in `fates`."""
    if plan.options.reaches:
        return fates.reached.astype(np.float64)
    if "outcome" not in sequences.columns:
        return np.full(len(sequences), np.nan) if plan.absent & {"outcome", "won"} else None
    outcomes = per_episode(sequences, plan, "outcome")
    blank = np.flatnonzero(np.isnan(outcomes) & fates.finished & (fates.lengths > 0))
    if plan.options.blank_outcome == "zero":
        outcomes[blank] = 0
    elif plan.options.blank_outcome == "open" or (plan.predicting and not plan.options.marks_endings):
        fates.finished[blank] = False
    elif not plan.predicting:
        remedy = (
            "Add --blank-outcome open if such episodes are unfinished, or --blank-outcome zero if they got nothing."
        )
        refuse_blank(sequences, plan, "outcome", blank, remedy)
    return outcomes


def row_rewards(sequences: Sequences, plan: Plan, fates: Fates) -> Floats:
    """What is earned on leaving each row, where no outcome says it; NaN where that is not known."""
    if plan.options.time_until and plan.clock is not None:
        rewards = np.diff(sequences.numbers("time"), append=0.0) / plan.clock.ticks_per_unit
    elif "reward" not in sequences.columns:
        return np.full(sequences.offsets[-1], np.nan)
    elif on_arrival(plan):
        fates.counts["unearned"] = int((np.abs(sequences.numbers("reward")[sequences.starts]) > 0).sum())
        rewards = np.roll(sequences.numbers("reward"), -1)
    else:
        return sequences.numbers("reward")
    rewards[sequences.lasts] = 0
    return rewards


def on_arrival(plan: Plan) -> bool:
    """Whether a reward belongs to the row before its own. A transition's reward is its own on either habit."""
    return plan.options.reward_on == "arrival" and not plan.options.next_state
