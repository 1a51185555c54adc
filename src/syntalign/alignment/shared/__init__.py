"""What the families with a lexical table t(f | e) share: the classical, the syntactic and the association models.

A model explains a *generated* sentence f of J words from a *given* sentence e of I words. An alignment a gives each
generated word j one link a[j]: a position from 0 to I - 1, or I for NULL.
"""
