"""Markov chains whose exact values are known."""
