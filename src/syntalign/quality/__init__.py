"""How good a translation each pair is, and what is wrong with it.

`evidence` gathers a pair's features from the default aligner, `lexicon`, `lengths` and `languages`. `classifier` turns
them into the odds of each fault, which `encoder_evidence` may revise. `scoring` adds `conflicts`, and makes one number
of it all. `findings` lists the faults, with those that only the whole corpus shows.
"""
