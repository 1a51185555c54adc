"""Tokenizing and parsing."""
