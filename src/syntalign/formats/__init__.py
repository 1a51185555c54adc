"""A file per format, reader and writer together."""
