"""Readers and writers of parallel text."""
