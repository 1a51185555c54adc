"""Encoders with random weights, small enough to make in a test. Equal words are alike to them, and no others."""

import string

import pytest

POSITIONS = 48


def tiny_encoder(folder, words, kind="bert", translations=()):
    """Save a "bert" or an "xlm-roberta" that has these words, and spells out others. Skips without the extra.

    The two words of each of `translations` are equal to it.
    """
    torch, transformers = pytest.importorskip("torch"), pytest.importorskip("transformers")
    letters = list(string.ascii_lowercase + "'[]")
    if kind == "bert":
        pieces = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *words, *letters, *(f"##{one}" for one in letters)]
        numbered = {piece: number for number, piece in enumerate(dict.fromkeys(pieces))}
        tokenizer = transformers.BertTokenizer(vocab=numbered, do_lower_case=False)
    else:
        pieces = ["<s>", "<pad>", "</s>", "<unk>", *(f"▁{word}" for word in words), "▁", *letters, "<mask>"]
        tokenizer = transformers.XLMRobertaTokenizer(vocab=[(piece, -1.0) for piece in dict.fromkeys(pieces)])
    config = transformers.AutoConfig.for_model(
        kind,
        vocab_size=len(tokenizer),
        hidden_size=64,
        intermediate_size=64,
        num_attention_heads=2,
        num_hidden_layers=3,
        max_position_embeddings=POSITIONS,
        pad_token_id=tokenizer.pad_token_id,
        initializer_range=0.06,
    )
    torch.manual_seed(0)
    model = transformers.AutoModelForMaskedLM.from_config(config)
    model.base_model.embeddings.position_embeddings.weight.data *= 0.2
    embeddings = model.get_input_embeddings().weight.data
    for pair in translations:
        source, target = (tokenizer.encode(word, add_special_tokens=False)[0] for word in pair)
        embeddings[target] = embeddings[source]
    model.save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return str(folder)
