"""Which tile of each grid a point lies in."""

import numpy as np

from foretell.kernels.compiling import Floats, Indices, Offsets, kernel


@kernel
def find_tiles(places: Floats, tiles: Offsets, shifts: Floats, buckets: int, columns: Indices) -> None:
    """Number the tiles of each point, whose coordinates are in tiles; hashed into `buckets` unless that is 0."""
    for row in range(len(places)):
        for grid in range(len(shifts)):
            number = np.uint64(grid)
            for axis in range(len(tiles)):
                tile = np.uint64(min(max(places[row, axis], 0.0), tiles[axis]) + shifts[grid, axis])
                number = number * np.uint64(tiles[axis] + 1) + tile
                if buckets:
                    number = (number + np.uint64(1)) * np.uint64(0x9E3779B97F4A7C15)
                    number ^= number >> np.uint64(32)
            columns[row * len(shifts) + grid] = number % np.uint64(buckets) if buckets else number
