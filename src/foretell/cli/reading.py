"""The reading options, declared once for every command that reads a log."""

import functools
import inspect
from collections.abc import Callable
from typing import Annotated, Any

import typer

_MANY = list[str]

# Panel of the help page → option → (type, placeholder, help).
_OPTIONS: dict[str, dict[str, tuple[Any, str | None, str]]] = {
    "Episodes and states": {
        "episode": (_MANY, "COL", 'What identifies an episode; repeatable. Default: column "episode".'),
        "state": (_MANY, "COL", 'What makes up the state; repeatable. Default: column "state".'),
        "order": (
            str,
            "COL",
            'Number or time that orders rows. Default: "step", "time", "timestamp", else file order.',
        ),
        "ties": (str, "HOW", 'Rows that tie on --order "keep" file order (default), or "reverse" it.'),
        "history": (int, "K", "The state also holds the K states before it."),
        "bin": (_MANY, "COL=N", "Cut a numeric state column into N equal ranges, or at edges: COL=0,10,50."),
        "feature": (_MANY, "COL", "Describe rows by numbers and categories instead of one state; repeatable."),
        "category": (_MANY, "COL", "A feature whose numbers are only names; repeatable."),
        "by": (str, "COL", "Give values per group of episodes."),
        "where": (str, "EXPR", "Keep the rows for which this SQL expression is true."),
        "weight": (str, "COL", "How many identical episodes this one stands for."),
    },
    "What to predict": {
        "outcome": (str, "COL", 'One number or true/false per episode. Default: column "outcome".'),
        "blank_outcome": (str, "WHAT", 'An episode with no outcome is still "open", or got "zero".'),
        "reward": (str, "COL", 'What each row earns. Default: column "reward".'),
        "reward_on": (str, "WHEN", 'Whether a row\'s reward is earned on "leaving" it (default) or on "arrival".'),
        "reaches": (_MANY, "STATE", "The chance of reaching this state; repeatable."),
        "time_until": (_MANY, "STATE", "The time left until this state; repeatable."),
        "ends": (_MANY, "STATE", "Another ending, worth 0; repeatable. Episodes with no ending are then unfinished."),
        "finished": (str, "COL", "True on the last row of a finished episode."),
        "clock": (str, "COL", "Each row's time, where --order is another column."),
        "unit": (str, "UNIT", "seconds, minutes, hours, days (default), weeks, months or years."),
        "as_of": (str, "TIME", "When the log was taken. Default: its latest time."),
        "abandon_after": (float, "N", "The silence, in --unit, after which an episode is over. 0: all have ended."),
    },
    "Other shapes of log": {
        "path": (str, "COL", 'Each row is a whole path, such as "a > b > c".'),
        "won": (str, "COL", "How many episodes took the path and won."),
        "lost": (str, "COL", "How many took it and lost."),
        "panel": (_MANY, "COLS", "One column per period, oldest first: repeat it, or write FIRST..LAST or PREFIX*."),
        "next_state": (_MANY, "COL", 'Each row is a transition to this state. Default: column "next_state".'),
        "terminated": (str, "COL", 'True where a transition ends its episode. Default: column "terminated".'),
        "truncated": (str, "COL", 'True where an episode was cut off. Default: column "truncated".'),
    },
    "Files": {
        "ids_per_file": (bool, None, "Each file numbers its own episodes."),
        "ignore_case": (bool, None, "Merge states that differ only by case."),
        "encoding": (str, "NAME", "Such as cp1252. Default: UTF-8."),
        "separator": (str, "CHAR", "What separates the cells. Default: found from the file."),
        "decimal": (str, "CHAR", "The decimal mark, where 1,250 could be either."),
        "date_format": (str, "FORMAT", "Such as %d/%m/%Y, where day and month are ambiguous."),
        "sheet": (str, "NAME", "The sheet of a workbook."),
    },
}


def with_reading_options(command: Callable[..., None]) -> Callable[..., None]:
    """Add the reading options that a command lacks. It gets those that were given as its keyword `reading`."""
    signature = inspect.signature(command, eval_str=True)
    added = [
        _parameter(name, panel, *about)
        for panel, options in _OPTIONS.items()
        for name, about in options.items()
        if name not in signature.parameters
    ]
    own = [parameter for parameter in signature.parameters.values() if parameter.name != "reading"]

    @functools.wraps(command)
    def run(*arguments: Any, **keywords: Any) -> None:
        values = {parameter.name: keywords.pop(parameter.name, None) for parameter in added}
        given = {name: value for name, value in values.items() if value is not None and value is not False}
        command(*arguments, reading=given, **keywords)

    run.__signature__ = signature.replace(parameters=own + added)  # type: ignore[attr-defined]
    run.__annotations__ = {parameter.name: parameter.annotation for parameter in own + added}
    return run


def _parameter(name: str, panel: str, kind: Any, placeholder: str | None, text: str) -> inspect.Parameter:
    flag = "--" + name.replace("_", "-")
    option = typer.Option(flag, metavar=placeholder, help=text, rich_help_panel=panel, show_default=False)
    annotation = Annotated[kind if kind is bool else kind | None, option]  # type: ignore[valid-type]
    default = False if kind is bool else None
    return inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=default, annotation=annotation)
