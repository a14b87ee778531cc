"""Predictors that read a row's numbers and categories instead of looking up its state."""
