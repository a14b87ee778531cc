"""Numba loops over plain arrays. They index unchecked, so callers validate first."""
