"""What to expect from each state of an event log, with honest error bars and no step size to tune."""

from importlib import import_module
from typing import Any

__version__ = "0.1.0"

# Public name → where it lives. Each loads on first use, so that the command line starts without NumPy or Numba.
_PUBLIC = {
    "DivergenceError": "errors:DivergenceError",
    "Episodes": "episodes.episodes:Episodes",
    "Estimate": "api.estimate:Estimate",
    "ForetellError": "errors:ForetellError",
    "InputError": "errors:InputError",
    "Learner": "api.learner:Learner",
    "SolveError": "errors:SolveError",
    "TileCoder": "methods.tiles:TileCoder",
    "compare": "api.compare:compare",
    "fit": "api.fit:fit",
    "gradient_learner": "api.linear:gradient_learner",
    "learner": "api.learner:learner",
    "linear_learner": "api.linear:linear_learner",
    "load": "api.load:load",
    "plots": "display.plots",
    "read": "reading.read:read",
    "read_minari": "reading.minari:read_minari",
    "returns": "methods.returns",
    "rollout": "reading.environments:rollout",
    "sweep": "evaluation.sweep:sweep",
    "tasks": "tasks",
}
__all__ = list(_PUBLIC)


def __getattr__(name: str) -> Any:
    if name not in _PUBLIC:
        raise AttributeError(f"module 'foretell' has no attribute {name!r}")
    path, _, attribute = _PUBLIC[name].partition(":")
    module = import_module(f"foretell.{path}")
    found = globals()[name] = getattr(module, attribute) if attribute else module
    return found


def __dir__() -> list[str]:
    return __all__
