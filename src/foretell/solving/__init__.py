"""Mergeable statistics, reachability, sparse solves and error bars."""
