"""How good a translation each pair is, by the default aligner's model.

`evidence` measures how well each side's words are explained by the other's, `languages` whether each side is in its
own language, and `scoring` weighs the two into one number.
"""
