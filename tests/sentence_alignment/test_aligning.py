import random
from collections import Counter

import numpy as np
import pytest

import syntalign
from syntalign.errors import UsageError
from syntalign.linking.sentence_help import known_translations, sentence_encoder
from syntalign.sentence_alignment import anchors, encoder_scores, table
from syntalign.sentence_alignment.aligning import align_documents
from syntalign.sentence_alignment.beads import CONFIDENT, DocumentSentences
from syntalign.sentence_alignment.words import Stems
from tests.document_files import sample_sentences
from tests.tiny_encoder import tiny_encoder
from tests.toy_documents import toy_documents, toy_words


def align(source, target, **options):
    pair = tuple(side if isinstance(side, DocumentSentences) else DocumentSentences(side) for side in (source, target))
    (beads,) = align_documents([pair], **{"threads": 1} | options)
    for k, side in enumerate(pair):
        assert [number for bead in beads for number in bead[k]] == list(range(len(side)))
    assert all(0 <= bead.confidence <= 1 for bead in beads)
    assert all((bead.source and bead.target) or len(bead.source) + len(bead.target) == 1 for bead in beads)
    return beads


def confident(beads):
    return {bead[:2] for bead in beads if bead.source and bead.target and bead.confidence > CONFIDENT}


def recall(beads, gold):
    return len(confident(beads) & set(gold)) / len(gold)


def moved(gold, place, by):
    """The beads after so many target sentences were put in at a place."""
    return [(one, range(other.start + by, other.stop + by) if other.start >= place else other) for one, other in gold]


def featureless(count=40, missing=(7, 8, 21)):
    """Lengths say nothing here, and no word comes twice. Also the source sentence of each target sentence."""
    chance, kept = random.Random(1), [number for number in range(count) if number not in missing]
    source, target = (
        [" ".join("".join(chance.choices(letters, k=5)) for _ in range(6)) for _ in range(count)]
        for letters in ("abcdefghijklm", "nopqrstuvwxyz")
    )
    words = list(zip(" ".join(source).split(), " ".join(target).split(), strict=True))
    gold = [(range(i, i + 1), range(j, j + 1)) for j, i in enumerate(kept)]
    return source, [target[i] for i in kept], gold, words


@pytest.mark.parametrize("size", [20, 300])
def test_beads_of_several_shapes_are_found(size):
    source, target, gold = toy_documents(size)
    assert recall(align(source, target), gold) >= 0.9


@pytest.mark.parametrize("first", [0, 100])
def test_an_added_chapter_stays_unpaired(first):
    source, target, gold = toy_documents(250)
    place, chapter = gold[first][1].start, toy_documents(240, seed=1)[1]
    beads = align(source, target[:place] + chapter + target[place:])
    assert recall(beads, moved(gold, place, len(chapter))) > 0.97


def test_an_untranslated_passage_is_never_confident():
    source, target, gold = toy_documents(250)
    source[gold[120][0].start] = "ahem."
    (top, left), (bottom, right) = ((one.start, other.start) for one, other in (gold[100], gold[150]))
    beads = align(source, target[:left] + source[top:bottom] + target[right:])
    assert not any(top <= one.start < bottom for one, _ in confident(beads))
    assert recall(beads, gold[:100] + moved(gold[150:], right, bottom - top - (right - left))) > 0.97


def test_a_lone_name_is_no_untranslated_passage():
    source, target, gold = toy_documents(50, shapes=[(1, 1)])
    source[20] = target[20] = "Winston!"
    assert gold[20] in confident(align(source, target))


def test_a_copy_is_no_translation():
    source = toy_documents(30)[0]
    assert not align(source, source).parallel


@pytest.mark.parametrize("size", [40, 200])
def test_unrelated_documents_have_no_pairs_even_in_the_same_layout(size):
    texts = toy_documents(size, seed=1)[0][:size], toy_documents(size, seed=2)[1][:size]
    times = [(3.0 * k, 3.0 * k + 2) for k in range(size)]
    beads = align(*(DocumentSentences(text, [k % 3 == 0 for k in range(size)], times=times) for text in texts))
    assert not beads.parallel
    assert not any(bead.source and bead.target for bead in beads)


def test_each_pair_of_a_folder_is_judged_by_itself():
    source, target, gold = toy_documents(200)
    other = toy_documents(60, seed=1)[0], toy_documents(60, seed=2)[1]
    pairs = [tuple(map(DocumentSentences, pair)) for pair in (other, ([], ["a"]), (source, target))]
    found = align_documents(pairs, threads=1)
    assert [beads.parallel for beads in found] == [False, False, True]
    assert recall(found[2], gold) > 0.97


@pytest.mark.parametrize(
    ("source", "target"),
    [([], []), (["a"], []), ([""], [""]), (["", " "], ["\u200b"]), (["a b"], ["c"] * 400), (["c"] * 400, ["a b"]),
     (["a b " * 5000], ["c d " * 5000]), (["\ud800 ²³ ①"], ["१२ \x00"])],
)  # fmt: skip
def test_odd_documents_lose_no_sentence(source, target):
    align(source, target)


def test_one_sentence_and_its_translation_are_a_pair():
    assert len(confident(align(["The house is small."], ["Das Haus ist klein."]))) == 1


def test_threads_and_pieces_change_nothing(monkeypatch):
    source, target, gold = toy_documents(250)
    monkeypatch.setattr(anchors, "_PIECE_CORNERS", 600)
    monkeypatch.setattr(table, "_MOST_CELLS", 40_000)
    one, many = (align(source, target, threads=threads) for threads in (1, 3))
    assert list(one) == list(many)
    assert recall(one, gold) > 0.97


def test_a_band_without_anchors_is_cut_too(monkeypatch):
    monkeypatch.setattr(anchors, "_MOST_PIECE_CORNERS", 3000)
    assert not align(toy_documents(150, seed=1)[0], toy_documents(150, seed=2)[1]).parallel


def test_kinds_and_paragraphs_decide_where_the_text_cannot():
    source, target, gold, _ = featureless()
    for k in (0, 1, 2, -3, -2, -1):  # So that they are plainly parallel.
        source[k], target[k] = (f"{text[k]} {k + 10} {k + 20} {k + 30}" for text in (source, target))
    kinds = random.Random(0).choices(["text", "heading", "cell", "item"], k=len(source))
    one = DocumentSentences(source, [True] * len(source), kinds)
    other = DocumentSentences(target, [True] * len(target), [kinds[bead[0].start] for bead in gold])
    assert recall(align(source, target), gold) < 0.7
    assert recall(align(one, other), gold) > 0.85


def test_an_added_title_does_not_join_the_next_paragraph():
    source, target = (sample_sentences(language)[200:280] for language in ("en", "de"))
    beads = align(DocumentSentences(source, [True] * 80), DocumentSentences(["Vorwort", *target], [True] * 81))
    assert (range(1), range(1, 2)) in confident(beads)


@pytest.mark.parametrize(("rate", "shift"), [(1, 0), (25 / 23.976, 41.5), (24 / 25, -7)])
def test_cue_times_help_whatever_their_shift_and_rate(rate, shift):
    source, target, gold, _ = featureless(60, missing=(25, 26, 44))
    chance = np.random.default_rng(0)
    starts = 10 + np.cumsum(chance.uniform(2, 7, len(source)))
    times = np.stack([starts, starts + chance.uniform(1, 2, len(source))], axis=1)
    moved_times = rate * times[[bead[0].start for bead in gold]] + shift + chance.normal(0, 0.1, (len(gold), 2))
    assert recall(align(source, target), gold) < 0.8
    assert (
        recall(align(DocumentSentences(source, times=times), DocumentSentences(target, times=moved_times)), gold) == 1
    )


def test_unrelated_subtitles_have_no_pairs():
    chance = np.random.default_rng(0)
    texts = toy_documents(150, seed=1)[0], toy_documents(150, seed=2)[1]
    starts = (np.cumsum(chance.uniform(2, 7, len(text))) for text in texts)
    sides = (
        DocumentSentences(text, times=np.stack([own, own + 2], axis=1)) for text, own in zip(texts, starts, strict=True)
    )
    assert not align(*sides).parallel


@pytest.mark.parametrize("way", [1, -1])
def test_a_glossary_helps_in_either_direction(way):
    source, target, gold, words = featureless()
    translations = known_translations(None, [pair[::way] for pair in words[::2]])
    assert recall(align(source, target, translations=translations), gold) == 1


def test_a_trained_aligner_helps():
    source, target, gold, words = featureless()
    chance = random.Random(0)
    corpus = [list(zip(*chance.sample(words, 5), strict=True)) for _ in range(400)]
    sides = [[list(pair[k]) for pair in corpus] for k in (0, 1)]
    translations = known_translations(syntalign.train(*sides, threads=1), None)
    assert recall(align(source, target, translations=translations), gold) == 1
    with pytest.raises(UsageError, match="cannot help to align sentences"):
        known_translations(syntalign.train(*sides, model="ibm1", threads=1), None)


def test_an_encoder_helps_and_sees_each_sentence_once(monkeypatch):
    monkeypatch.setattr(encoder_scores, "_BLOCK", 10)
    source, target, gold, words = featureless()
    vectors = np.random.default_rng(0).normal(size=(len(words), 64)).astype(np.float32)
    states, seen = {word: vector for pair, vector in zip(words, vectors, strict=True) for word in pair}, Counter()

    def encode(sentences):
        seen.update(sentences)
        return [np.stack([states[word] for word in sentence.split()]) for sentence in sentences]

    assert recall(align(source, target, encode=encode), gold) == 1
    assert set(seen.values()) == {1}


def test_a_real_encoder_gives_states_for_every_sentence(tmp_path):
    words = toy_words(3)
    encode = sentence_encoder(tiny_encoder(tmp_path, [word for pair in words for word in pair]), threads=2)
    states = list(encode([words[0][0], "", " ".join(pair[1] for pair in words), words[0][0]]))
    assert [len(one) for one in states] == [1, 1, 3, 1]
    assert np.array_equal(states[0], states[3])


@pytest.mark.parametrize(
    ("one", "other"),
    [("Expédition", "EXPEDITIONS"), ("Пушкин", "Pushkin"), ("Σωκράτης", "Sokrates"), ("8,848", "٨٨٤٨"), ("«？", '"?')],
)
def test_stems_match_across_accents_case_and_scripts(one, other):
    source, target = Stems().read([DocumentSentences([one])], [DocumentSentences([other])])
    assert source.stems.tolist() == target.stems.tolist()
