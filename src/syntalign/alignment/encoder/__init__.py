"""Alignment with a pretrained multilingual encoder.

`encoding` turns pairs into word vectors and their similarities. From there, two ways lead to link probabilities:

- `small` and `large` are fetched by `chosen`, run by `int8`, and judged by `rescoring`, a `network` over `features`;
- any other encoder is found by `fetching`, run by `pytorch`, and judged by the formulas in `scoring`.

Only an `Encoder` that is being made imports `int8` or `pytorch`, and only those import CTranslate2 or PyTorch.
"""
