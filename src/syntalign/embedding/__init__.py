"""Bilingual word-vector models."""
