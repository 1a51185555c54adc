"""Word-alignment models."""
