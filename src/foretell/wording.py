"""The phrases that messages share."""

import difflib
import json
from collections.abc import Iterable
from itertools import islice


def quoted(text: object, limit: int = 80) -> str:
    """Users' text as it appears in a message: in quotes, cut if long, with control characters spelt out."""
    shown = str(text)
    return json.dumps(shown if len(shown) <= limit else shown[:limit] + "…", ensure_ascii=False)


def suggestion(name: object, known: Iterable[object]) -> str:
    """A sentence that offers the nearest known name, or else lists some."""
    names = [str(each) for each in islice(known, 10_000)]
    folded = {each.casefold(): each for each in names}
    if nearest := difflib.get_close_matches(str(name).casefold(), folded, n=1):
        return f"Did you mean {quoted(folded[nearest[0]])}?"
    more = ", …" if len(names) > 15 else "."
    return f"Choose from {', '.join(map(quoted, names[:15]))}{more}"


def count(number: float) -> str:
    """A count, which weights can make fractional."""
    return f"{number:,.0f}" if number == round(number) or number >= 100 else f"{number:.3g}"


def counted(number: float, noun: str) -> str:
    """Such as "1 row" or "1,200 rows"."""
    return f"{count(number)} {noun}{'' if number == 1 else 's'}"
