"""Logs read and summed by Dask workers."""
