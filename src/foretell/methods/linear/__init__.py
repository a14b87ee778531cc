"""Learners whose values are a function of an array of features."""
