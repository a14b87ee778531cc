"""The public calls: thin wiring of the layers below."""
