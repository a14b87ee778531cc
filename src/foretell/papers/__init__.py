"""Reproductions of published figures, one file per paper."""
