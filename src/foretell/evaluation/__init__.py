"""Held-out comparisons and parameter sweeps."""
