"""Measures of links and vectors."""
