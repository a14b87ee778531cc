"""Every method, by name."""

from contextlib import suppress
from dataclasses import fields
from importlib import import_module
from typing import Any

from foretell.episodes.episodes import Episodes
from foretell.episodes.log import Log
from foretell.errors import InputError
from foretell.methods.differences import with_differences
from foretell.methods.method import Method, Settings
from foretell.methods.values import Values
from foretell.reading.options import Options
from foretell.wording import quoted, suggestion

# Imported only as far as needed, so that the default method does not wait for the learners.
_FAMILIES = ("chains", "ordered")
_OPTIONS = ("alpha", "decay", "lambda_", "trace", "update", "initial", "refresh", "model", "penalty")


def method_named(name: str) -> Method:
    """The catalogue's row for a method."""
    known = []
    for family in _FAMILIES:
        for method in import_module(f"foretell.methods.{family}").METHODS:
            if method.name == str(name).lower():
                return method  # type: ignore[no-any-return]
            known.append(method.name)
    raise InputError(f"There is no method {quoted(name)}. {suggestion(name, known)}")


def split_options(options: dict[str, Any]) -> tuple[dict[str, Any], dict[str, Any]]:
    """The keywords that were given for a method, and those for reading. None stands for not given."""
    known = [*_OPTIONS, *(each.name for each in fields(Options))]
    for name in options.keys() - known:
        raise InputError(f"There is no option {quoted(name)}. {suggestion(name, ['discount', 'method', *known])}")
    given = {name: value for name, value in options.items() if value is not None}
    tuning = {name: given.pop(name) for name in _OPTIONS if name in given}
    if isinstance(tuning.get("alpha"), str):
        with suppress(ValueError):  # or it is "1/n"
            tuning["alpha"] = float(tuning["alpha"])
    return tuning, given


def checked_settings(method: str, discount: float, options: dict[str, Any], level: float | None = None) -> Settings:
    """Settings for a method, from a user's arguments. An option that is None was not given."""
    settings = Settings.checked(discount, level, {name: value for name, value in options.items() if value is not None})
    _check_options(method_named(method), settings)
    return settings


def _check_options(method: Method, settings: Settings) -> None:
    """Refuse an option that the method would ignore."""
    for option in settings.options:
        if option not in method.options:
            takes = suggestion(option, method.options) if method.options else "It has nothing to tune."
            raise InputError(f"Method {method.name} has no option {quoted(option.rstrip('_'))}. {takes}")


def fit_log(log: Log, method: str, settings: Settings) -> Values:
    """Run a method on a log."""
    if isinstance(log, Episodes) and log.features is not None:
        from foretell.methods.features import fit_features

        if method not in ("auto", "lstd"):
            raise InputError(f"Method {quoted(method)} needs states, not --feature. Leave out --method.")
        return fit_features(log, settings)
    row = method_named(method)
    _check_options(row, settings)
    values = row.fit(log, settings)
    return values if log.origin.by is None else with_differences(values)
