from collections import Counter
from functools import reduce

import numpy as np
import pytest

import syntalign
from syntalign.alignment.contract import TrainingPlan
from syntalign.alignment.joint import training, updating
from syntalign.alignment.joint.chain import CLASSES, COLUMNS, COMMON_ENDINGS, COMMON_WORDS, RARE, estimate_jumps
from syntalign.alignment.joint.model import restore
from syntalign.alignment.joint.options import JointSettings
from syntalign.alignment.joint.words import JointVocabulary
from syntalign.data.bitext import Bitext
from tests.toy_corpus import toy_corpus

SOURCE, TARGET, TRUTH = toy_corpus()
# The same language pair about another subject: no word is known, and the order is the other way round.
NEW_SOURCE = [[f"{word[::-1]}é" for word in sentence] for sentence in SOURCE]
NEW_TARGET = [[f"{word[::-1]}ß" for word in reversed(sentence)] for sentence in TARGET]
NEW_TRUTH = [[(i, len(target) - 1 - j) for i, j in links] for links, target in zip(TRUTH, TARGET, strict=True)]


@pytest.fixture(scope="module")
def model():
    return training.train(Bitext.from_tokens(SOURCE, TARGET), TrainingPlan("joint"))


def updated(model, source, target, threads=1):
    return updating.update(model, Bitext.from_tokens(source, target), TrainingPlan("joint", threads=threads))


def error(model, source, target, truth):
    return syntalign.evaluate_links(truth, syntalign.Aligner(model).align(source, target)).aer


def counts(model):
    sources, targets = model.source.words, model.target.words
    found = {(sources[source], targets[target]): count for source, target, count in zip(*model.pairs, strict=True)}
    assert len(found) == len(model.pairs.counts)
    return found


def same(first, second):
    first, second = first.stored(), second.stored()
    arrays = all(np.array_equal(array, second.arrays[name]) for name, array in first.arrays.items())
    return arrays and first.words == second.words and first.settings == second.settings


def test_learns_new_words_and_keeps_the_old(model):
    after = updated(model, NEW_SOURCE, NEW_TARGET)
    assert error(model, NEW_SOURCE, NEW_TARGET, NEW_TRUTH) > 50
    assert error(after, NEW_SOURCE, NEW_TARGET, NEW_TRUTH) < 2
    assert error(after, SOURCE, TARGET, TRUTH) < 2


def test_single_pairs_add_up_and_take_nothing_away(model):
    pairs = [*zip(SOURCE[:20], TARGET[:20], strict=True), *zip(NEW_SOURCE[:20], NEW_TARGET[:20], strict=True)]
    after = reduce(lambda model, pair: updated(model, [pair[0]], [pair[1]]), pairs, model)
    now = counts(after)
    assert all(now[pair] >= count for pair, count in counts(model).items())
    occurrences = Counter(word.lower() for sentence in SOURCE + [source for source, _ in pairs] for word in sentence)
    assert dict(zip(after.source.words.words, after.source.occurrences, strict=True)) == occurrences
    assert error(after, SOURCE, TARGET, TRUTH) < 1
    assert after.history[: len(model.history)] == model.history and len(after.history) == 2 * len(model.history)


def test_the_counts_that_are_left_out_of_the_passes_would_change_nothing(model, monkeypatch):
    source, target = [SOURCE[0] + ["new"], SOURCE[1]], [TARGET[0] + ["neu"], TARGET[1]]
    quick, grow = updated(model, source, target), updating._GrownSide.__init__

    def with_every_word(side, *arguments):
        grow(side, *arguments)
        assert not side.in_batch.all()
        side.in_batch[:] = True

    monkeypatch.setattr(updating._GrownSide, "__init__", with_every_word)
    slow = updated(model, source, target)
    assert counts(quick) == pytest.approx(counts(slow), abs=2)
    np.testing.assert_allclose(quick.jumps, slow.jumps, rtol=1e-4)


def test_the_same_model_on_any_threads_and_with_saving_in_between(model, monkeypatch):
    monkeypatch.setattr(training, "_CELLS_IN_A_CHUNK", 300)
    first = updated(model, NEW_SOURCE[:100], NEW_TARGET[:100])
    assert same(first, updated(model, NEW_SOURCE[:100], NEW_TARGET[:100], threads=3))
    batch = SOURCE[:30] + NEW_SOURCE[100:130], TARGET[:30] + NEW_TARGET[100:130]
    assert same(updated(first, *batch), updated(restore(first.stored()), *batch))


def test_a_batch_with_nothing_to_align_changes_nothing(model):
    assert updated(model, [["new"], []], [[], ["neu"]]) is model
    assert "left" not in updated(model, [["left"], ["new"]], [[], ["neu"]]).source.words


def test_another_spelling_of_a_known_word_counts_as_that_word(model):
    first = updated(model, [["folder"]], [["ılık"]])
    second = updated(first, [["f_older"]], [["Ilık"]])
    assert (second.source.words.words, second.target.words.words) == (
        first.source.words.words,
        first.target.words.words,
    )
    assert second.source.occurrences[second.source.words.index["folder"]] == 2


def test_a_grown_vocabulary_has_the_classes_and_stems_of_one_made_afresh():
    random = np.random.default_rng(0)
    old, new = (Counter("".join(random.choice(list("abcdefghé"), 5)) for _ in range(size)) for size in (300, 900))
    new.update(dict.fromkeys(list(old)[::7], 3))
    before = JointVocabulary.from_counts(old)
    grown, ids = before.grown(new)
    words = grown.words.words
    assert [words[word] for word in ids] == before.words.words
    assert grown.occurrences.tolist() == [(old + new)[word] for word in words] == sorted((old + new).values())[::-1]
    endings = [ending for ending, _ in Counter(word[-2:] for word in words[COMMON_WORDS:]).most_common(COMMON_ENDINGS)]
    rest = [COMMON_WORDS + endings.index(word[-2:]) if word[-2:] in endings else RARE for word in words[COMMON_WORDS:]]
    assert grown.classes.tolist() == [*range(COMMON_WORDS), *rest]
    afresh = JointVocabulary(words, grown.occurrences)
    assert len(set(zip(grown.stem_entries, afresh.stem_entries, strict=True))) == len(set(afresh.stem_entries))
    assert grown.size == afresh.size


def test_jump_counts_are_recovered_from_their_table():
    random, settings = np.random.default_rng(0), JointSettings()
    jumps = random.gamma(0.5, 30, (2, CLASSES, COLUMNS))
    jumps[1] *= (jumps[0].sum(axis=1) / jumps[1].sum(axis=1))[:, None]
    found = updating.counts_behind(estimate_jumps(jumps, settings), jumps[0].sum(axis=1), settings)
    np.testing.assert_allclose(found, jumps, atol=0.01)


def test_nearly_as_good_as_training_on_all_of_a_real_corpus(shared_data):
    folder = shared_data / "europarl-en-sv"
    old, new = (
        [
            [line.split() for line in (folder / f"{part}.{code}").read_text("utf-8").splitlines()]
            for code in ("en", "sv")
        ]
        for part in ("test", "dev")
    )
    first, whole = (syntalign.train(*sides)._model for sides in (old, (old[0] + new[0], old[1] + new[1])))
    gold = folder / "dev.gold"
    assert error(updated(first, *new), *new, gold) < error(whole, *new, gold) + 0.5 < error(first, *new, gold) - 3
