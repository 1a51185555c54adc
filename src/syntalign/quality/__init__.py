"""How good a translation each pair is.

`evidence` measures what the default aligner shows of a pair, `encoder_evidence` what an encoder does, and `scoring`
weighs them into one number.
"""
