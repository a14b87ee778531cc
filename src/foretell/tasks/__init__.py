"""Markov chains whose exact values are known."""

from foretell.tasks.drawn import pyramid, random_acyclic, random_cyclic
from foretell.tasks.fixed import boyan, grid
from foretell.tasks.matrix import from_matrix
from foretell.tasks.task import Task
from foretell.tasks.walk import random_walk

__all__ = ["Task", "boyan", "from_matrix", "grid", "pyramid", "random_acyclic", "random_cyclic", "random_walk"]
