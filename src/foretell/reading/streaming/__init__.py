"""Logs that do not fit in memory, as batches of whole episodes."""
