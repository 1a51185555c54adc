"""Alignment with a pretrained multilingual encoder, such as multilingual BERT.

`fetching` finds its files, `encoding` turns pairs into matrices of word similarities, and `scoring` turns those into
link probabilities, alone or within the default aligner. Only `pytorch` imports PyTorch, and only an `Encoder` that is
being made imports `pytorch`.
"""
