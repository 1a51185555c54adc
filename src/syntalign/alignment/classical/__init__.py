"""IBM Models 1 to 5, the HMM and fast_align's diagonal model, in the notation of `shared`.

`training.train` runs a schedule of stages, and each model's file provides one: see `shared.em.Stage`.
"""
