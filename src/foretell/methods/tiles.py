"""Tile coding: continuous observations as sparse features."""

from math import prod
from typing import Any

import numpy as np
from scipy import sparse

from foretell.arguments import whole_number
from foretell.episodes.arrays import finite_numbers
from foretell.errors import InputError
from foretell.kernels.tiles import find_tiles
from foretell.methods.linear.steps import checked_rows, require_finite

_MOST_FEATURES = 100_000_000


class TileCoder:
    """Several grids over a box, each shifted a little. An observation has a 1 for its tile in each grid.

    Args:
        low, high: The corners of the box. An observation outside it counts as on its edge.
        tiles: How many tiles span the box, along every axis or along each.
        tilings: How many grids there are. A step size is usually divided by it.
        n_features: Hash the tiles into so many features, where they are too many to have one each.
    """

    def __init__(self, low: Any, high: Any, tiles: Any = 8, tilings: int = 8, n_features: int | None = None) -> None:
        self._low = finite_numbers("low", np.ravel(low)).copy()
        widths = finite_numbers("high", np.ravel(high), len(self._low)) - self._low
        if not len(widths) or not (np.isfinite(widths) & (widths > 0)).all():
            raise InputError("high must be above low along every axis.")
        tiles = list(tiles) if np.ndim(tiles) else [tiles] * len(widths)
        if len(tiles) != len(widths):
            raise InputError(f"tiles has {len(tiles)} entries, but the box has {len(widths)} axes.")
        self._tiles = np.array([whole_number("tiles", each, 1, _MOST_FEATURES) for each in tiles], np.int64)
        self._scales = self._tiles / widths
        self.tilings = whole_number("tilings", tilings, 1, _MOST_FEATURES)
        # A shifted grid needs one more tile along each axis to cover the box.
        needed = self.tilings * prod(int(each) + 1 for each in self._tiles)
        self.n_features = needed if n_features is None else whole_number("n_features", n_features, 1, _MOST_FEATURES)
        if self.n_features > _MOST_FEATURES:
            raise InputError(
                f"These grids have over {_MOST_FEATURES:,} tiles. Use fewer, or hash them with n_features=."
            )
        self._hashed = self.n_features < needed
        # Shifts in the ratio 1 : 3 : 5 … avoid the diagonal artefacts of equal ones (Sutton and Barto, section 9.5.4).
        self._shifts = np.outer(np.arange(self.tilings), 2 * np.arange(len(widths)) + 1) % self.tilings / self.tilings

    def __repr__(self) -> str:
        return f"<TileCoder: {self.tilings} tilings, {self.n_features:,} features>"

    def __call__(self, observations: Any) -> sparse.csr_array:
        """A row of features for each row of a table or a frame, or one flat row for one observation."""
        given = np.atleast_1d(observations)
        points: Any = checked_rows("observations", given, len(self._low), flat=True)
        require_finite(points)
        places = (points - self._low) * self._scales
        columns = np.empty(len(points) * self.tilings, np.int32)
        find_tiles(places, self._tiles, self._shifts, self.n_features if self._hashed else 0, columns)
        starts = np.arange(0, len(columns) + 1, self.tilings, dtype=sparse.get_index_dtype(maxval=len(columns)))
        return sparse.csr_array((np.ones(len(columns)), columns, starts), (*given.shape[:-1], self.n_features))
