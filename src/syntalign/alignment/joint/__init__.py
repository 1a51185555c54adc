"""The default aligner: two HMMs that share one table of counts and are trained to agree.

It starts from Liang, Taskar and Klein, "Alignment by Agreement" (2006): a link counts by the product of its
posteriors in the two directions. To that it adds

- words backed off to stems, and stems to spelling (`emissions`, `likeness`);
- leave-one-out counts, so that a rare word cannot explain its own sentence (`emissions`);
- jumps and NULL weights that depend on the words being generated (`chain`, `words`);
- further rounds of inference, in which each direction hears the other and avoids crowded words (`passes`).
"""
