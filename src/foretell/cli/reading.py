"""The reading options, declared once for every command that reads a log."""

from foretell.cli.groups import Panels, option_group

_MANY = list[str]

_OPTIONS: Panels = {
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

_EVERY = {name: about for options in _OPTIONS.values() for name, about in options.items()}
_PER_EXPORT = ("as_of", "encoding", "separator", "decimal", "date_format", "sheet")

with_reading_options = option_group("reading", _OPTIONS)
with_file_options = option_group("reading", {"This export": {name: _EVERY[name] for name in _PER_EXPORT}})
