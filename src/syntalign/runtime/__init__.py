"""Compiling, threads, progress and safe storage."""
