"""The lexical and phrase tables of Moses, and the shortlists of Marian."""
