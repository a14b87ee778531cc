"""Groups of options that are declared once and reach a command as one dict."""

import functools
import inspect
from collections.abc import Callable
from typing import Annotated, Any

import typer

Command = Callable[..., None]
Panels = dict[str, dict[str, tuple[Any, str | None, str]]]
"""Panel of the help page → option → (type, placeholder, help)."""


def option_group(keyword: str, panels: Panels) -> Callable[[Command], Command]:
    """A decorator that adds those options that a command lacks. It gets the ones that were given as `keyword`."""

    def decorate(command: Command) -> Command:
        signature = inspect.signature(command, eval_str=True)
        own = [parameter for parameter in signature.parameters.values() if parameter.name != keyword]
        added = [
            _parameter(name, panel, *about)
            for panel, options in panels.items()
            for name, about in options.items()
            if name not in signature.parameters
        ]

        @functools.wraps(command)
        def run(**keywords: Any) -> None:
            values = {parameter.name: keywords.pop(parameter.name, None) for parameter in added}
            given = {name: value for name, value in values.items() if value is not None and value is not False}
            command(**keywords, **{keyword: given})

        run.__signature__ = signature.replace(parameters=own + added)  # type: ignore[attr-defined]
        run.__annotations__ = {parameter.name: parameter.annotation for parameter in own + added}
        return run

    return decorate


def _parameter(name: str, panel: str, kind: Any, placeholder: str | None, text: str) -> inspect.Parameter:
    flag = "--" + name.rstrip("_").replace("_", "-")
    option = typer.Option(flag, metavar=placeholder, help=text, rich_help_panel=panel, show_default=False)
    annotation = Annotated[kind if kind is bool else kind | None, option]  # type: ignore[valid-type]
    default = False if kind is bool else None
    return inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=default, annotation=annotation)
