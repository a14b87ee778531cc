"""The validated log, and the map between labels and indices."""
