"""The form in which the tabular learners' kernels take episodes."""

from foretell.kernels.compiling import Flags, Floats, Indices, Offsets

RowArrays = tuple[Indices, Floats, Offsets, Offsets, Flags]
"""States and rewards by row; starts, stops and finished by episode.

Episode e visits the rows from starts[e] up to stops[e]. If it is not finished, it then stands at row stops[e].
"""
