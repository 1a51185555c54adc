"""From documents to pairs of sentences: their text, its sentences, and which files belong together."""
