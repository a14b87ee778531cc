"""Tabular methods that learn episode by episode, and what feeds them."""
