"""`ft.load`."""

import os
from typing import Any

from foretell.api.estimate import Estimate
from foretell.errors import InputError
from foretell.storage.archive import Tree, damage_reported, read_archive
from foretell.storage.ledger import Ledger
from foretell.storage.results import tree_result


def load(path: str | os.PathLike[str]) -> Any:
    """The estimate or learner that was saved at `path`. Nothing in the file is run as code."""
    kind, tree = read_archive(path)
    with damage_reported(path):
        return {"estimate": _estimate, "learner": _learner, "linear learner": _linear_learner}[kind](tree)


def load_estimate(path: str | os.PathLike[str]) -> Estimate:
    """The estimate at `path`, or that of the learner there."""
    model = load(path)
    if isinstance(model, Estimate):
        return model
    if not hasattr(model, "estimate"):
        raise InputError(f"{path} holds a learner on feature vectors, not states. Use it from Python, with ft.load.")
    estimate: Estimate = model.estimate()
    return estimate


def _estimate(tree: Tree) -> Estimate:
    ledger = None if tree["ledger"] is None else Ledger.restore(tree["ledger"])
    return Estimate(**vars(tree_result(tree)), ledger=ledger)


def _learner(tree: Tree) -> Any:
    from foretell.api.learner import Learner

    return Learner.restore(tree)


def _linear_learner(tree: Tree) -> Any:
    from foretell.api.linear import restore

    return restore(tree)
