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
    return _restored(path, *read_archive(path))


def load_to_predict(path: str | os.PathLike[str]) -> Estimate:
    """The estimate at `path`, or that of the learner there. What only `update` needs, often most of it, is not read."""
    kind, tree = read_archive(path, skip="ledger")
    if kind == "linear learner":
        raise InputError(f"{path} holds a learner on feature vectors, not states. Use it from Python, with ft.load.")
    model = _restored(path, kind, tree)
    return model if isinstance(model, Estimate) else model.estimate()


def _restored(path: str | os.PathLike[str], kind: str, tree: Tree) -> Any:
    with damage_reported(path):
        return {"estimate": _estimate, "learner": _learner, "linear learner": _linear_learner}[kind](tree)


def _estimate(tree: Tree) -> Estimate:
    return Estimate(**vars(tree_result(tree)), ledger=Ledger.restore(tree["ledger"]) if tree.get("ledger") else None)


def _learner(tree: Tree) -> Any:
    from foretell.api.learner import Learner

    return Learner.restore(tree)


def _linear_learner(tree: Tree) -> Any:
    from foretell.api.linear import restore

    return restore(tree)
