"""What reproducing a paper yields, and how it is written out."""

import re
import textwrap
from collections import Counter
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import polars as pl
from matplotlib.figure import Figure

from foretell.display.output import emit
from foretell.papers.evidence import Answer, Claim, Verdict
from foretell.writing import whole_file

_NO_BREAK = "\N{NO-BREAK SPACE}"
LEGEND = (
    "All figures are simulated; ± is one standard error. Comparisons are paired and made at the 95% level: "
    '"unclear" means within sampling error, which more --runs may settle.'
)


@dataclass(frozen=True)
class Reproduction:
    """A paper's figures and their tables by file stem, its claims, and its open questions."""

    title: str
    figures: dict[str, Figure]
    tables: dict[str, pl.DataFrame]
    claims: list[Claim]
    answers: list[Answer]

    def save(self, folder: Path) -> None:
        """Write a PNG per figure and a CSV per table."""
        for stem, table in self.tables.items():
            emit(table, None, folder / f"{stem}.csv")
        for stem, figure in self.figures.items():
            with whole_file(folder / f"{stem}.png") as file:
                figure.savefig(file, format="png", dpi=150)

    def text(self, width: int) -> str:
        """The claims and the answers, for people to read."""
        wrapped = partial(_wrapped, width)
        counts = Counter(claim.verdict for claim in self.claims)
        tally = ", ".join(f"{counts[verdict]} {verdict}" for verdict in Verdict)
        lines = [wrapped(self.title), wrapped(LEGEND), "", f"Claims: {tally}", ""]
        for claim in self.claims:
            lines += [wrapped(claim.statement, f"{claim.verdict:9}"), wrapped(claim.measured, f"{'':9}measured: ")]
        for answer in self.answers:
            measured = [wrapped(line, "  - ") for line in answer.measured]
            lines += ["", wrapped(answer.question, "Question: "), *measured, wrapped(answer.conclusion, "Answer: ")]
        return "\n".join(lines) + "\n"


def _wrapped(width: int, text: str, lead: str = "") -> str:
    """A paragraph that hangs from `lead`, with no break inside "a ± b" or "λ = 1"."""
    bound = re.sub(" ([±=]) ", rf"{_NO_BREAK}\1{_NO_BREAK}", text)
    lines = textwrap.fill(bound, width, initial_indent=lead, subsequent_indent=" " * len(lead), break_on_hyphens=False)
    return lines.replace(_NO_BREAK, " ")
