"""The learners on arrays of features, by name."""

from typing import Any

from foretell.arguments import options_of
from foretell.errors import InputError
from foretell.methods.linear.gradient import Logistic
from foretell.methods.linear.gtd import GTD
from foretell.methods.linear.learner import ArrayLearner
from foretell.methods.linear.lstd import LSTD
from foretell.methods.linear.swift import Swift
from foretell.methods.linear.traces import TD, Emphatic, TrueOnline
from foretell.wording import quoted, suggestion

Kinds = dict[str, type[ArrayLearner]]

LINEAR: Kinds = {kind.name: kind for kind in (TD, TrueOnline, LSTD, GTD, Emphatic, Swift)}
PREDICTORS: Kinds = {"logistic": Logistic, "linear": TD}


def named(kinds: Kinds, name: str, what: str) -> type[ArrayLearner]:
    """The learner of that name."""
    if not isinstance(name, str) or name not in kinds:
        raise InputError(f"There is no {what} {quoted(name)}. {suggestion(name, kinds)}")
    return kinds[name]


def build(kind: type[ArrayLearner], *arguments: Any, **options: Any) -> ArrayLearner:
    """A new learner, if it has all these options."""
    known = options_of(kind)
    for name in options:
        if name not in known:
            raise InputError(f"{kind.name} has no option {quoted(name)}. {suggestion(name, known)}")
    return kind(*arguments, **options)
