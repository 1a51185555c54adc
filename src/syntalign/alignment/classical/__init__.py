"""IBM Models 1 to 5, the HMM and fast_align's diagonal model.

Each explains a *generated* sentence f of J words from a *given* sentence e of I words. An alignment a gives each
generated word j one link a[j]: a position from 0 to I - 1, or I for NULL. `training.train` runs a schedule of stages;
`stage.Stage` is what each model's file provides.
"""
