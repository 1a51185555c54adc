"""Alignment models that follow a tree: the syntactic HMM, the stochastic ITG, tree-to-string and tree-to-tree.

The last three are chart models. Each only describes its derivations, as a forest in a `chart`; one inside-outside pass
and one Viterbi pass serve them all.
"""
