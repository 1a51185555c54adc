"""Whole flows: the callable behind each command."""
