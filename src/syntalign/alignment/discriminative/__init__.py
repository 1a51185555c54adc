"""Aligners that learn from gold links how to weigh features of each link.

`groups` names the features, which read what `evidence` has learned from the unlabelled corpus. There are two learners:
`margin` is the papers' linear model, trained with its search, and `stacking` the default, a chain of small networks.
"""
