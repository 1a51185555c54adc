"""Counts of linked words and phrases, which dictionaries, tables and vectors start from."""
