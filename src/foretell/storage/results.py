"""A result as the tree of a saved model, and back."""

from dataclasses import asdict

from foretell.episodes.labels import Labels
from foretell.episodes.origin import Origin
from foretell.methods.method import Settings
from foretell.methods.result import Result
from foretell.methods.values import Intervals, Transitions, Values
from foretell.storage.archive import Tree


def result_tree(result: Result) -> Tree:
    values = result.values
    # A regressor given as an option is saved, fitted, as the model.
    options = {name: repr(given) if hasattr(given, "fit") else given for name, given in result.settings.options.items()}
    return {
        "method": result.method,
        "settings": {**vars(result.settings), "options": options},
        "origin": asdict(result.origin),
        "values": {
            **vars(values),
            "labels": values.labels.snapshot(),
            "intervals": values.intervals and values.intervals._asdict(),
            "transitions": values.transitions and values.transitions._asdict(),
            "model": values.model and values.model.snapshot(),
        },
    }


def tree_result(tree: Tree) -> Result:
    values = dict(tree["values"])
    values["labels"] = Labels(**values["labels"])
    values["intervals"] = values["intervals"] and Intervals(**values["intervals"])
    values["transitions"] = values["transitions"] and Transitions(**values["transitions"])
    if values["model"] is not None:
        from foretell.methods.features import restore_model

        values["model"] = restore_model(values["model"])
    return Result(Values(**values), Origin(**tree["origin"]), tree["method"], Settings(**tree["settings"]))
