"""What the paper's section 5 says of its experiments."""

import numpy as np

from foretell.kernels.compiling import Floats
from foretell.papers.evidence import Claim, Verdict, is_positive, lower, margin, shown, whether
from foretell.papers.sutton_singh_1994.experiments import UNBIASED, Experiment

CLOSE = 0.05
STATED_CROSSING = 300


def pyramid_claims(results: Experiment, biased: list[str]) -> list[Claim]:
    def below(statement: str, low: list[str], high: list[str], first: int, last: int | None = None) -> Claim:
        return lower(statement, results.errors(low, first, last), results.errors(high, first, last))

    def but(method: str) -> list[str]:
        return [name for name in [*UNBIASED, *biased, "td(0)[1/n]"] if name != method]

    unbiased = list(UNBIASED)
    return [
        below("Pyramid: CE has the lowest curve (trials 10 to 1,000).", ["ce"], but("ce"), 10, 1000),
        below("Pyramid: TD(0) with α = 1/n has the highest.", but("td(0)[1/n]"), ["td(0)[1/n]"], 10, 1000),
        below("Pyramid: the biased methods start ahead (trial 1).", biased, unbiased, 1),
        below("Pyramid: every unbiased method has caught up by trial 10.", unbiased, biased, 10),
        below("Pyramid: the unbiased methods then do better (trials 20 to 1,000).", unbiased, biased, 20, 1000),
        *(_early_rise(results, method) for method in biased),
        below("Pyramid: TD(n/n) and TDC beat MC (trials 10 to 1,000).", ["td-nn", "tdc"], ["mc"], 10, 1000),
        _approach(results),
        below("Pyramid: TD(1/n) beats MC at first (trials 10 to 100).", ["td-1n"], ["mc"], 10, 100),
        _crossing(results),
    ]


def acyclic_claims(results: Experiment) -> list[Claim]:
    def errors(*methods: str) -> dict[str, Floats]:
        return results.errors(methods, 1, 200)

    return [
        lower("Random acyclic: TD(n/n) and TDC beat MC (trials 1 to 200).", errors("td-nn", "tdc"), errors("mc")),
        lower("Random acyclic: TD(1/n) does worse than MC.", errors("mc"), errors("td-1n")),
    ]


def _early_rise(results: Experiment, method: str) -> Claim:
    def change(over: str) -> Floats:
        return results.errors([method], 50, over=over)[method] - results.errors([method], 10, over=over)[method]

    visited, everywhere = change("visited states"), change("all states")
    statement = f"Pyramid: {method} seems to get worse from trial 10 to 50, but only if unvisited states are left out."
    measured = f"a change of {shown(visited, True)} without them, and {shown(everywhere, True)} with them"
    return Claim(statement, measured, is_positive(np.array([visited, -everywhere])))


def _approach(results: Experiment) -> Claim:
    tdc, ce = results.errors(["tdc", "ce"], 900, 1000).values()
    return Claim(
        f"Pyramid: TDC approaches CE near the end (within {CLOSE:.0%} in trials 900 to 1,000).",
        f"tdc {tdc.mean():.4f}, ce {ce.mean():.4f}: {tdc.mean() / ce.mean() - 1:+.1%}",
        is_positive((1 + CLOSE) * ce - tdc),
    )


def _crossing(results: Experiment) -> Claim:
    """The curves cross after TD(1/n) was last surely ahead, and before it is surely behind for good."""
    gap, trials = results.curve("td-1n") - results.curve("mc"), np.array(results.trials)
    mean, doubt = gap.mean(axis=-1), margin(gap)
    earliest, latest = trials[mean < -doubt].max(initial=1), trials[mean <= doubt].max(initial=1)
    seen = trials[mean < 0].max(initial=1)
    low, high = STATED_CROSSING * 2 // 3, STATED_CROSSING * 3 // 2
    inside, outside = low <= earliest and latest <= high, latest < low or earliest > high
    return Claim(
        f"Pyramid: TD(1/n) loses that lead after about {STATED_CROSSING} trials (from {low} to {high}).",
        f"last ahead at trial {seen}; sampling error allows {earliest} to {latest}",
        whether(inside) if inside or outside else Verdict.UNCLEAR,
    )
