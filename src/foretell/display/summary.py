"""What was read and fitted, in a few lines."""

from collections.abc import Sequence

from foretell.display.terminal import visible
from foretell.methods.result import Result
from foretell.wording import count, counted


def summary(result: Result) -> list[str]:
    """Lines for standard error: the log, the use of its columns, the method, then notes and warnings."""
    origin, values = result.origin, result.values
    unfinished = f" ({count(values.unfinished_episodes)} unfinished)" if values.unfinished_episodes else ""
    sizes = [counted(origin.rows, "row")] if origin.rows else []
    sizes.append(counted(values.total_episodes, "episode") + unfinished)
    if values.model is None:
        sizes.append(counted(len(result.order), "state"))
    lines = [f"Read {sources(origin.sources)}: {', '.join(sizes)}."]
    if origin.roles:
        lines.append(f"Using {'; '.join(f'{role}: {column}' for role, column in origin.roles.items())}.")
    lines += [f"Method {method(result)}.", *origin.notes, *values.notes]
    lines += [f"Warning: {warning}" for warning in origin.warnings]
    return [visible(line) for line in lines]


def sources(names: Sequence[str]) -> str:
    """The names of the files, or of the first and how many more."""
    return f"{names[0]} and {len(names) - 1:,} more files" if len(names) > 3 else ", ".join(names) or "the log"


def method(result: Result) -> str:
    """The method's name, with the options that were given."""
    settings = result.settings
    options = {**settings.options, **({} if settings.discount == 1 else {"discount": settings.discount})}
    return ", ".join([result.method, *(f"{name.rstrip('_')} {value}" for name, value in options.items())])
