"""`--update` and `Aligner.update`: what they change, and what they must not."""

import copy
import pickle
import shutil
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import syntalign
from syntalign.alignment.encoder.model import EncoderModel
from syntalign.runtime.renames import STAGING_PREFIX
from tests.linking.test_profile import corpus, invoke, write, write_tmx  # noqa: F401

FIXTURES = Path(__file__).parents[1] / "fixtures"
UPDATE = "align new.en new.de --load m --update"


@pytest.fixture
def before(corpus):  # noqa: F811
    """The bytes of the model in m."""
    invoke("align en de --tokenize --languages en,de --threshold 0.6 --save m")
    return stored("m")


def stored(folder):
    return Path(folder, "model.zip").read_bytes()


def knows(aligner, word):
    model = aligner._model
    return word in (model.joint if isinstance(model, EncoderModel) else model).source.words


def test_the_links_are_those_of_the_updated_model_and_the_loaded_one_stays(before):
    unsaved, saved = invoke(UPDATE), invoke(f"{UPDATE} --save m2 --threads 3")
    assert "add --save" in unsaved.stderr and "--save" not in saved.stderr
    assert unsaved.stdout == saved.stdout == invoke("align new.en new.de --load m2").stdout
    assert saved.stdout != invoke("align new.en new.de --load m").stdout
    assert stored("m") == before
    old, new = (syntalign.load(folder)._profile for folder in ("m", "m2"))
    assert (new.languages, new.tokenizer, new.decoding) == (("en", "de"), old.tokenizer, old.decoding)


def test_in_place_and_from_python_it_is_the_same_model(before):
    invoke(f"{UPDATE} --save m2")
    aligner = syntalign.load("m")
    syntalign.align("new.en", "new.de", load=aligner, update=True, save="m3")
    earlier = copy.copy(aligner)
    aligner.update("new.en", "new.de")
    pickle.loads(pickle.dumps(aligner)).save("m4")
    earlier.save("m5")
    assert stored("m") == stored("m5") == before
    invoke(f"{UPDATE} --save ./m/")
    assert stored("m") == stored("m2") == stored("m3") == stored("m4") != before


@pytest.mark.parametrize(("load", "save"), [("out", "out"), ("out", "out/model"), ("out/model/model.zip", "out/model")])
def test_in_place_under_other_names(before, load, save):
    shutil.copytree("m", "out/model")
    for word in ("aardvark", "zebra"):
        syntalign.align([[word]], [[word]], load=load, update=True, save=save)
    assert knows(syntalign.load(load), "aardvark") and knows(syntalign.load(load), "zebra")


def test_an_earlier_update_is_not_replaced_unasked(before):
    invoke(f"{UPDATE} --save m2")
    first = stored("m2")
    assert "--load m2" in invoke("align en de --load m --update --save m2", 1).stderr
    assert stored("m2") == first
    invoke("align en de --load m --update --save m2 --force")
    assert stored("m2") != first


@pytest.mark.parametrize("failure", [KeyboardInterrupt, BrokenPipeError])
def test_a_run_that_ends_early_leaves_the_model_as_it_was(before, monkeypatch, caplog, failure):
    def fail(*_, **__):
        raise failure

    monkeypatch.setattr("syntalign.api.align.write_link_batches", fail)
    with pytest.raises(failure):
        syntalign.align("new.en", "new.de", load="m", update=True, save="m", output="-")
    assert stored("m") == before and not list(Path("m").glob(f"{STAGING_PREFIX}*"))
    assert ("was not stored" in caplog.text) == (failure is BrokenPipeError)


@pytest.mark.parametrize("in_a_folder", [True, False])
def test_updates_at_the_same_time_all_count(before, in_a_folder):
    aligner, words = syntalign.load("m"), ["aardvark", "zebra", "quokka"]
    together = threading.Barrier(len(words))

    def add(word):
        together.wait()
        if in_a_folder:
            syntalign.align([[word]], [[word]], load="m", update=True, save="m")
        else:
            aligner.update([[word]], [[word]])

    with ThreadPoolExecutor(len(words)) as pool:
        list(pool.map(add, words))
    assert all(knows(syntalign.load("m") if in_a_folder else aligner, word) for word in words)


def test_the_commonest_words_are_those_of_all_the_text(before):
    aligner = syntalign.load("m")
    aligner.update([["widget"] * 9] * 100, [["Dingsbums"] * 9] * 100)
    old = syntalign.load("m")._profile.common_words
    assert [words[:2] for words in aligner._profile.common_words] == [["widget", old[0][0]], ["dingsbums", old[1][0]]]


def test_text_that_does_not_fit_is_not_added(before):
    assert "exchange the two" in invoke("align new.de new.en --load m --update --save m", 1).stderr
    write("xx", [" ".join(word[::-1] for word in line.split()) for line in Path("de").read_text("utf-8").splitlines()])
    assert "does not fit" in invoke("align en xx --load m --update --save m", 1).stderr
    write_tmx("fr.tmx", en="the house", fr="la maison")
    assert "is fr" in invoke("align fr.tmx --languages en,fr --load m --update --save m --force", 1).stderr
    assert stored("m") == before
    invoke("align en xx --load m --update --save m --force")
    assert stored("m") != before


@pytest.mark.parametrize(
    ("options", "said"),
    [
        ("", "name that with --load"),
        ("--load m --glossary en", "takes no --glossary"),
        ("--load m --sample 5", "leave out --sample"),
        ("--load m --flush", "cannot --flush"),
        (f"--load '{FIXTURES}/classical/hmm-v1.zip'", "this is the hmm model"),
        (f"--load '{FIXTURES}/encoder/alone-v1.zip'", "this is the encoder model"),
        (f"--load '{FIXTURES}/discriminative/margin-v1.zip'", "this is the discriminative model"),
    ],
)
def test_refusals_come_before_the_text_is_read(options, said):
    assert said in invoke(f"align missing.en missing.de --update {options}", 2).stderr


@pytest.mark.parametrize("name", ["joint/v1", "encoder/assisted-v1.zip"])
def test_released_models_and_those_with_an_encoder_take_an_update(name):
    aligner = syntalign.load(FIXTURES / name)
    old = aligner._model
    aligner.update([["aardvark"]], [["Erdferkel"]])
    aligner.save("m")
    new = syntalign.load("m")
    assert knows(new, "aardvark") and not knows(syntalign.Aligner(old), "aardvark")
    assert new._profile == aligner._profile and new._profile.tokenizer_of_its_time == "rules-1"
    assert getattr(new._model, "encoder", None) == getattr(old, "encoder", None)
