"""Fetching, converting and running `small` and `large`, with a tiny model in place of the hub's."""

import logging
import multiprocessing
import random
import shutil
import threading
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

from syntalign.alignment.encoder import chosen
from syntalign.alignment.encoder.encoding import Encoder, absolute_name
from syntalign.alignment.registry import encoder_name
from syntalign.data.bitext import Bitext
from syntalign.errors import SyntalignError
from syntalign.runtime.chunks import Chunk
from syntalign.runtime.progress import showing_progress

ctranslate2 = pytest.importorskip("ctranslate2")


@pytest.fixture(scope="module")
def repository(tmp_path_factory, bert):
    import transformers

    folder = Path(shutil.copytree(bert, tmp_path_factory.mktemp("hub") / "repository"))
    transformers.AutoModel.from_pretrained(bert).save_pretrained(folder)
    return folder


@pytest.fixture
def downloads(repository, tmp_path, monkeypatch):
    """The files that the hub was asked for."""
    asked = []

    def download(name, file, *, revision, tqdm_class):
        asked.append((name, revision, file))
        with tqdm_class(total=1000, desc=file) as bar:
            bar.update(1000)
        return str(repository / file)

    monkeypatch.setenv("SYNTALIGN_CACHE", str(tmp_path / "cache"))
    monkeypatch.setitem(chosen.CHOSEN, "small", chosen.ChosenEncoder("some/name", "0123456789", 4, 3_000_000))
    monkeypatch.setattr("huggingface_hub.hf_hub_download", download)
    monkeypatch.setattr("huggingface_hub.try_to_load_from_cache", lambda *_, **__: None)
    return asked


def similarities(encoder, source, target):
    return encoder.similarities(Bitext.from_tokens(source, target), Chunk(0, len(source)))


def test_int8_agrees_with_pytorch_and_ignores_the_batch(downloads, bert, words):
    chance = random.Random(0)
    source, target = ([[*chance.sample(words, chance.randint(2, 12)), "spelt"] for _ in range(40)] for _ in range(2))
    encoder = Encoder("small")
    found = similarities(encoder, source, target)
    np.testing.assert_allclose(found.values, similarities(Encoder(bert), source, target).values, atol=0.02)
    alone = [similarities(encoder, [first], [second]).values for first, second in zip(source, target, strict=True)]
    np.testing.assert_array_equal(found.values, np.concatenate(alone))


def test_the_first_use_says_what_it_fetches_and_the_second_fetches_nothing(downloads, caplog, capsys, monkeypatch):
    monkeypatch.setattr("syntalign.runtime.progress._SECONDS_BETWEEN_LINES", 0)
    with caplog.at_level(logging.INFO, "syntalign"), showing_progress():
        Encoder("small")
        assert "some/name, from the Hugging Face hub: 3 MB" in caplog.text
        assert "Downloading the small encoder: 0%" in capsys.readouterr().err
        assert {(name, revision) for name, revision, _ in downloads} == {("some/name", "0123456789")}
        downloads.clear()
        caplog.clear()
        Encoder("small")
    assert not downloads and not caplog.text


def test_what_a_killed_conversion_left_is_not_used(downloads):
    folder = chosen.converted_folder("small")
    left = folder.rename(folder.with_suffix(".unfinished"))
    (left / "model.bin").write_bytes(b"cut short")
    Encoder("small")
    assert not left.exists()


def test_of_two_at_once_only_one_converts(downloads):
    found = []
    both = [threading.Thread(target=lambda: found.append(chosen.converted_folder("small"))) for _ in range(2)]
    for thread in both:
        thread.start()
    for thread in both:
        thread.join()
    assert len(found) == 2 and len(downloads) == 3


def test_failures_name_their_remedy(downloads, tmp_path, monkeypatch):
    folder = chosen.converted_folder("small")
    (folder / "model.bin").write_bytes(b"cut short")
    with pytest.raises(SyntalignError, match=f"cannot be read.*delete .*{folder.name}"):
        Encoder("small")
    shutil.rmtree(folder)
    (tmp_path / "config.json").write_text("{")
    monkeypatch.setattr("huggingface_hub.hf_hub_download", lambda _, file, **__: tmp_path / file)
    with pytest.raises(SyntalignError, match=r"damaged.*hf cache rm"):
        Encoder("small")
    monkeypatch.setattr("huggingface_hub.hf_hub_download", lambda *_, **__: [][0])
    with pytest.raises(SyntalignError, match=r"could not be downloaded.*connection"):
        Encoder("small")
    monkeypatch.setenv("SYNTALIGN_CACHE", str(tmp_path / "config.json"))
    with pytest.raises(SyntalignError, match=r"cannot be stored.*SYNTALIGN_CACHE"):
        Encoder("small")
    monkeypatch.setattr(chosen, "find_spec", lambda name: None)
    with pytest.raises(SyntalignError, match=r"needs ctranslate2.*pip install '\.\[encoder\]'"):
        Encoder("small")


def test_a_folder_called_small(downloads, bert, tmp_path, monkeypatch, caplog):
    monkeypatch.chdir(tmp_path)
    folder = str(shutil.copytree(bert, tmp_path / "small"))
    names = "small", "./small", Path("small"), encoder_name(Path("small"))
    assert list(map(absolute_name, names)) == ["small", folder, folder, folder]
    assert Encoder("small").name == "small"
    assert "write ./small" in caplog.text


@pytest.mark.parametrize("works", [True, False])
def test_a_gpu_is_used_if_it_works(downloads, words, monkeypatch, caplog, works):
    """With a stand-in, which keeps the states out of NumPy's reach until they are moved, as CUDA does."""
    expected, real = similarities(Encoder("small"), [words[:4]], [words[:5]]), ctranslate2.Encoder

    def open_model(folder, device, **options):
        model = real(folder, "cpu", **options)

        def on_gpu(rows):
            if not works:
                raise RuntimeError("Library libcublas.so.12 is not found or cannot be loaded")
            moved = {ctranslate2.Device.cpu: model.forward_batch(rows).last_hidden_state}
            return SimpleNamespace(last_hidden_state=SimpleNamespace(to_device=moved.get))

        return model if device == "cpu" else SimpleNamespace(forward_batch=on_gpu)

    monkeypatch.setattr(ctranslate2, "get_cuda_device_count", lambda: 1)
    monkeypatch.setattr(ctranslate2, "get_supported_compute_types", lambda device: {"int8_float32"})
    monkeypatch.setattr(ctranslate2, "Encoder", open_model)
    encoder = Encoder("small")
    assert encoder._backend.device == ("cuda" if works else "cpu")
    assert ("libcublas" in caplog.text) != works
    np.testing.assert_array_equal(similarities(encoder, [words[:4]], [words[:5]]).values, expected.values)


@pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="no fork here")
@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_forked_process_can_encode(downloads, words):
    arguments = Encoder("small"), [words[:3]], [words[:3]]
    child = multiprocessing.get_context("fork").Process(target=similarities, args=arguments, daemon=True)
    child.start()
    child.join(60)
    assert child.exitcode == 0
