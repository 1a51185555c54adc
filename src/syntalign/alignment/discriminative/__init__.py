"""Aligners that learn from gold links how to weigh features of each link.

`groups` names the features, which read a `view` of what was learned from the unlabelled corpus. Of the two learners,
`margin` is the papers' linear model, trained with its search, and `stacking` the default, a chain of small networks.
"""
