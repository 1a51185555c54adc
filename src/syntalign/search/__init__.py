"""Scores or one-way links in, links out; knows no model."""
