"""Corpora, trees, links and vectors as flat arrays."""
