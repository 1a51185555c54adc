import json
import random
import shutil
import sys
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from syntalign.alignment.encoder import fetching
from syntalign.alignment.encoder.encoding import MOST_PIECES, Encoder, Window, absolute_name, batches, windows
from syntalign.data.bitext import MAX_LENGTH, Bitext
from syntalign.errors import InputError, SyntalignError
from syntalign.runtime.chunks import Chunk
from tests.tiny_encoder import POSITIONS


def matrices(encoder, source, target):
    found = encoder.similarities(Bitext.from_tokens(source, target), Chunk(0, len(source)))
    return [found.matrix(pair) for pair in range(len(source))]


def test_batched_similarities_against_the_whole_model_on_one_sentence_at_a_time(folder, words):
    import transformers

    tokenizer, model = (kind.from_pretrained(folder) for kind in (transformers.AutoTokenizer, transformers.AutoModel))

    def vectors(sentence):
        encoded = tokenizer(sentence, is_split_into_words=True, return_tensors="pt")
        states = model(**encoded, output_hidden_states=True).hidden_states[2][0, 1:-1].detach().numpy()
        owners = np.array(encoded.word_ids()[1:-1])
        means = np.stack([states[owners == word].mean(0) for word in range(len(sentence))]) - states.mean(0)
        return means / np.linalg.norm(means, axis=1, keepdims=True)

    chance = random.Random(0)
    source, target = ([[*chance.sample(words, chance.randint(2, 25)), "spelt"] for _ in range(20)] for _ in range(2))

    for found, first, second in zip(matrices(Encoder(folder), source, target), source, target, strict=True):
        np.testing.assert_allclose(found, vectors(first) @ vectors(second).T, atol=1e-5)


def test_a_sentence_of_many_windows_finds_its_words_in_all_of_them(folder, words):
    assert len(words) > 2 * POSITIONS
    [matrix] = matrices(Encoder(folder), [words], [words[::-1]])
    assert matrix.argmax(axis=1).tolist() == list(range(len(words)))[::-1]


def test_odd_words_keep_their_places(folder, words):
    odd = ["\u200b", "\x00", "", "two words", "\ud800", "[SEP]", "</s>", "日本", "z" * 100_000]
    [matrix] = matrices(Encoder(folder), [[words[0], *odd, *words[1:9]]], [words[:9]])
    assert matrix.argmax(axis=0).tolist() == [0, *range(len(odd) + 1, len(odd) + 9)]


def test_pieces_of_odd_words(bert):
    splitter = Encoder(bert)._splitter
    assert splitter.pieces("&apos;s") == splitter.pieces("'s")
    assert splitter.closing[0] not in splitter.pieces("[SEP]")
    assert len(splitter.pieces("z" * 90)) == MOST_PIECES


def test_pairs_that_cannot_be_aligned_and_single_words(bert, words):
    source, target = [[], words[:2], ["a"] * (MAX_LENGTH + 1), ["spelt"]], [words[:2], [], words[:2], words[:3]]
    found = matrices(Encoder(bert), source, target)
    assert [matrix.shape for matrix in found] == [(0, 0)] * 3 + [(1, 3)]
    assert not found[3].any()
    assert matrices(Encoder(bert), [[]], [[]])[0].size == 0


def test_pytorch_keeps_its_threads_and_nothing_is_printed(bert, words, capfd):
    import torch

    threads = torch.get_num_threads()
    matrices(Encoder(bert), [words[:3]], [words[:3]])
    assert torch.get_num_threads() == threads
    assert capfd.readouterr() == ("", "")


def test_a_gpu_is_chosen_if_there_is_one(bert, monkeypatch):
    from syntalign.alignment.encoder import pytorch

    monkeypatch.setattr(pytorch.torch.cuda, "is_available", lambda: True)
    assert pytorch.best_device() == "cuda"


@given(st.integers(0, 200), st.integers(1, 40))
def test_windows_keep_each_piece_once_and_in_context(length, width):
    found = list(windows(0, length, width))
    assert [piece for window in found for piece in window.kept] == list(range(length))
    for _, read, kept in found:
        assert len(read) == min(width, length)
        assert 0 <= read.start <= max(kept.start - width // 4, 0)
        assert length >= read.stop >= min(kept.stop + width // 4, length)


@given(st.lists(st.integers(1, 120)))
def test_batches_hold_every_window_with_little_padding(lengths):
    given_windows = [Window(number, range(length), range(length)) for number, length in enumerate(lengths)]
    found = list(batches(given_windows, 100))
    assert sorted(window.sentence for batch in found for window in batch) == list(range(len(lengths)))
    for batch in found:
        sizes = [len(window.read) for window in batch]
        assert sizes[0] == max(sizes) <= 1.14 * (min(sizes) + 1)
        assert len(batch) == 1 or len(batch) * sizes[0] <= 100


def configure(folder, **changes):
    path = folder / "config.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | changes))


def change_weights(folder, change):
    from safetensors.numpy import load_file, save_file

    path = folder / "model.safetensors"
    save_file({name: change(weights) for name, weights in load_file(path).items()}, path, {"format": "pt"})


def change_pieces(folder, change):
    path = folder / "tokenizer.json"
    tokenizer = json.loads(path.read_text())
    tokenizer["model"]["vocab"] = {piece: at for at, piece in enumerate(change(list(tokenizer["model"]["vocab"])))}
    path.write_text(json.dumps(tokenizer))


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda folder: (folder / "config.json").unlink(), "not an encoder"),
        (lambda folder: (folder / "config.json").write_text("{"), "config.json cannot be read"),
        (lambda folder: (folder / "config.json").write_text('{"model_type": "gpt2"}'), "a decoder"),
        (lambda folder: (folder / "config.json").write_text('{"model_type": "vit"}'), "other than text"),
        (lambda folder: (folder / "config.json").write_text('{"model_type": "t5"}'), "an encoder-decoder"),
        (lambda folder: configure(folder, is_decoder=True), "a decoder"),
        (lambda folder: configure(folder, num_hidden_layers=0), "no layers"),
        (lambda folder: configure(folder, num_hidden_layers=12), "weights lack"),
        (lambda folder: configure(folder, intermediate_size=32), "not of the size"),
        (lambda folder: (folder / "tokenizer.json").unlink(), "no tokenizer"),
        (lambda folder: (folder / "tokenizer.json").write_text("{"), "tokenizer cannot be read"),
        (lambda folder: change_pieces(folder, lambda pieces: [*pieces, "more"]), "its weights are for"),
        (lambda folder: change_pieces(folder, lambda pieces: pieces[:10]), "has 10 pieces"),
        (lambda folder: (folder / "model.safetensors").rename(folder / "pytorch_model.bin"), "pickled weights"),
        (lambda folder: (folder / "model.safetensors").write_bytes(b"cut short"), "weights cannot be read"),
        (lambda folder: change_weights(folder, lambda weights: weights * np.nan), "give no numbers"),
    ],
)
def test_a_damaged_folder_is_refused_in_one_line(bert, tmp_path, capfd, damage, message):
    damage(Path(shutil.copytree(bert, tmp_path / "copy")))
    with pytest.raises(InputError, match=message) as refusal:
        Encoder(tmp_path / "copy")
    assert "; " in str(refusal.value) and "\n" not in str(refusal.value)
    assert capfd.readouterr() == ("", "")


def test_a_failure_in_the_forward_pass_is_met_on_opening(bert, monkeypatch):
    monkeypatch.setattr("transformers.BertModel.forward", lambda *_, **__: [][0])
    with pytest.raises(InputError, match=r"fails when it is run \(list index"):
        Encoder(bert)


@pytest.mark.parametrize(("full", "message"), [(True, "GPU has too little free memory"), (False, "its driver")])
def test_a_failing_gpu_can_be_left_out(bert, monkeypatch, full, message):
    import torch

    def fail(*_):
        raise (torch.OutOfMemoryError if full else RuntimeError)("CUDA error")

    monkeypatch.setattr("syntalign.alignment.encoder.pytorch.best_device", lambda: "cuda")
    monkeypatch.setattr("transformers.BertModel.to", fail)
    with pytest.raises(SyntalignError, match=f"{message}.*CUDA_VISIBLE_DEVICES"):
        Encoder(bert)


def test_a_broken_library_is_named(bert, tmp_path, monkeypatch):
    (tmp_path / "torch.py").write_text("raise OSError('libtorch.so: cannot open shared object file')")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.delitem(sys.modules, "torch")
    monkeypatch.delitem(sys.modules, "syntalign.alignment.encoder.pytorch", raising=False)
    with pytest.raises(SyntalignError, match=r"does not load \(libtorch.so.*pip install '\.\[neural\]'"):
        Encoder(bert)


def test_code_in_the_folder_is_not_run(bert, tmp_path):
    copy = Path(shutil.copytree(bert, tmp_path / "copy"))
    (copy / "own.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    configure(copy, model_type="own", auto_map={"AutoConfig": "own.Config", "AutoModel": "own.Model"})
    with pytest.raises(InputError, match="custom code"):
        Encoder(copy)
    assert not (tmp_path / "ran").exists()


def test_a_missing_extra_is_named(monkeypatch):
    monkeypatch.setattr(fetching, "find_spec", lambda name: None)
    with pytest.raises(SyntalignError, match=r"needs torch.*pip install '\.\[neural\]'"):
        Encoder("some/name")


@pytest.mark.parametrize(
    ("name", "message"), [("", "empty"), ("./no/such/folder", "no such encoder folder"), ("some/name", "connection")]
)
def test_bad_names_without_a_network(monkeypatch, name, message):
    pytest.importorskip("transformers")
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    with pytest.raises(InputError, match=message):
        Encoder(name)


@pytest.mark.parametrize(("cached", "expected"), [(True, [True]), (False, [True, False])])
def test_the_hub_is_asked_only_for_what_the_cache_lacks(bert, tmp_path, monkeypatch, cached, expected):
    calls = []

    def snapshot_download(name, *, allow_patterns, local_files_only):
        calls.append(local_files_only)
        return str(tmp_path) if local_files_only and not cached else bert

    monkeypatch.setattr("huggingface_hub.snapshot_download", snapshot_download)
    assert fetching.encoder_folder("some/name") == Path(bert)
    assert calls == expected


def test_a_folder_is_named_from_anywhere(tmp_path, monkeypatch):
    (tmp_path / "mine").mkdir()
    monkeypatch.chdir(tmp_path)
    assert [absolute_name("mine"), absolute_name("some/name")] == [str(tmp_path / "mine"), "some/name"]
