"""Files of links, vectors, terms and test sets, and those of other aligners."""
