"""The ways to estimate values, and the catalogue that names them."""
