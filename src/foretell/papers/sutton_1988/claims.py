"""What Sutton's figures show, what Hans found instead, and what the size of the training sets has to do with it."""

import numpy as np

from foretell.kernels.compiling import Floats
from foretell.papers.evidence import Answer, Claim, Verdict, at_best_alpha, is_positive, lower, shown, whether
from foretell.papers.sutton_1988 import published
from foretell.papers.sutton_1988.agreement import agreement, by_figure
from foretell.papers.sutton_1988.experiments import ALPHAS, INFERRED, LAMBDAS, SIZES, STATED, SetErrors

HANS_GAP = 0.08
NEAR_BEST = (0.2, 0.3, 0.4)


def claims(results: SetErrors) -> list[Claim]:
    return [claim for walks in (STATED, INFERRED) for claim in _for_size(results, walks)] + [_hans_gap(results)]


def _for_size(results: SetErrors, walks: int) -> list[Claim]:
    repeated = results.figure_3(walks)
    best = {f"λ = {each:g}": errors for each, errors in zip(LAMBDAS, results.figure_5(walks)[1], strict=True)}
    near = min((f"λ = {each}" for each in NEAR_BEST), key=lambda name: best[name].mean())
    far = {name: errors for each, (name, errors) in zip(LAMBDAS, best.items(), strict=True) if each not in NEAR_BEST}
    on = f"{walks} walks, Figure"
    return [
        Claim(
            f"{on} 3: the error rises with λ, from TD(0) to Widrow-Hoff.",
            f"{shown(repeated[0])} at λ = 0, {shown(repeated[-1])} at λ = 1; the least rise between neighbours is "
            f"{shown(min(np.diff(repeated, axis=0), key=np.mean), signed=True)}",
            is_positive(np.diff(repeated, axis=0)),
        ),
        lower(
            f"{on} 4: λ = 1 is the worst of the four curves (mean over α from 0.05 to 0.3).",
            {f"λ = {each:g}": _steady(results, walks, each) for each in published.FIGURE_4 if each < 1},
            {"λ = 1": _steady(results, walks, 1)},
        ),
        lower(f"{on} 5: an intermediate λ beats λ = 0.", {near: best[near]}, {"λ = 0": best["λ = 0"]}),
        lower(f"{on} 5: the best λ is near 0.3 (from 0.2 to 0.4).", {near: best[near]}, far),
        *(
            Claim(
                f"{on} {figure}: the published errors lie within sampling error of ours.", str(fit), whether(fit.fits)
            )
            for figure, fit in by_figure(results, walks).items()
        ),
    ]


def _steady(results: SetErrors, walks: int, lambda_: float) -> Floats:
    return np.asarray(results.figure_4(walks, lambda_)[1 : ALPHAS.index(0.3) + 1].mean(axis=0))


def _hans_gap(results: SetErrors) -> Claim:
    fit = agreement(results.figure_3(STATED), published.FIGURE_3 - HANS_GAP)
    return Claim(
        f"Hans: with {STATED} walks, Figure 3 comes out about {HANS_GAP} below the published one.",
        f"{fit.gap + HANS_GAP:.3f} below; the worst point is {fit.worst:.1f} standard errors from his gap",
        whether(fit.fits),
    )


def size_of_sets(results: SetErrors) -> Answer:
    fits = {walks: by_figure(results, walks).values() for walks in SIZES}
    measured = [
        f"sets of {walks:2}: " + ", ".join(f"{fit.gap:+.3f} ({fit.worst:.1f})" for fit in figures)
        for walks, figures in fits.items()
    ]
    fitting = [str(walks) for walks, figures in fits.items() if all(fit.fits for fit in figures)]
    closest = min(SIZES, key=lambda walks: max(fit.worst for fit in fits[walks]))
    verdict = f"All three fit sets of {' or '.join(fitting)} walks" if fitting else "No size fits all three"
    return Answer(
        "How many walks a set do the published figures fit?",
        ["published less simulated in Figures 3, 4 and 5 (the worst point, in standard errors)", *measured],
        f"{verdict}. The closest is {closest}, and the paper states {STATED}. This is an inference from the figures: "
        "no source says so.",
    )


def missing_dip(results: SetErrors) -> Answer:
    ways = {"each walk": results.figure_5(STATED)[1], "each step": at_best_alpha(results.stepwise)[1]}
    dips = {way: errors[0] - errors[LAMBDAS.index(0.3)] for way, errors in ways.items()}
    words = {Verdict.HELD: "a dip", Verdict.FAILED: "a rise, as Hans found", Verdict.UNCLEAR: "no clear dip"}
    endings = [f"updating after {way} gives {words[is_positive(dip)]}" for way, dip in dips.items()]
    return Answer(
        f"Why did Hans see no dip at λ = 0.3 in Figure 5? ({STATED} walks)",
        [f"update after {way}: λ = 0.3 less λ = 0 is {shown(-dip, signed=True)}" for way, dip in dips.items()],
        f"With the best α for each λ, {'; '.join(endings)}.",
    )
