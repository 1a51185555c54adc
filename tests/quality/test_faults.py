"""Scores and faults of real text. The French, and the software strings, are model-written."""

import random
from collections import Counter
from itertools import chain
from pathlib import Path

import numpy as np
import pytest

import syntalign
from syntalign.data.bitext import Bitext
from syntalign.quality.classifier import PLAIN, feature_names, fitted_classifier
from syntalign.quality.evidence import PairEvidence
from syntalign.quality.judged_text import ChunkTokens, JudgedText, max_run_sums
from syntalign.quality.languages import _Division, _Letters
from syntalign.quality.lengths import ridge_regression
from syntalign.quality.lexicon import SideLexicon, find_ratios
from syntalign.quality.scoring import _rarity, judge_pairs
from syntalign.quality.verdicts import Fault, FaultySide
from syntalign.runtime.chunks import Chunk

SAMPLE = Path(syntalign.__file__).parent / "sample"
FRENCH = {
    "I do not know where he lives .": "Je ne sais pas où il habite .",
    "We have a lot of work today .": "Nous avons beaucoup de travail aujourd' hui .",
    "She is reading a book in the garden .": "Elle lit un livre dans le jardin .",
    "Where is my key ?": "Où est ma clé ?",
}


@pytest.fixture(scope="module")
def sample():
    bitext = syntalign.read(SAMPLE / "sample.en.conllu", SAMPLE / "sample.de.conllu")
    return [[text.sentence(number) for number in range(len(text))] for text in (bitext.source, bitext.target)]


@pytest.fixture(scope="module")
def aligner(sample):
    return syntalign.train(*sample)


def judged(source, target, aligner=None):
    def model_for(text):
        return (aligner or syntalign.train(text, threads=1))._model

    return judge_pairs(Bitext.from_tokens(source, target), model_for, trains=aligner is None, threads=1)


def in_a_close_language(sentence):
    return [word.translate(str.maketrans("eiud", "ieyt")) for word in sentence]


@pytest.fixture(scope="module")
def noisy(sample):
    """The sides, and the rows of each kind of damage to the target."""
    (source, target), rows = map(list, sample), random.Random(0).sample(range(len(sample[0]) - 1), 184)
    kinds = {fault: rows[30 * place : 30 * place + 30] for place, fault in enumerate(DAMAGE)}
    for fault, damage in DAMAGE.items():
        for row in kinds[fault]:
            target[row] = damage(*sample, row)
    kinds["french"], kinds["repeated"] = rows[150:154], rows[154:]
    for row, pair in zip(kinds["french"], FRENCH.items(), strict=True):
        source[row], target[row] = map(str.split, pair)
    for place, row in enumerate(kinds["repeated"]):
        first = kinds["repeated"][max(start for start in (0, 2, 5, 10) if start <= place)]
        source[row], target[row] = sample[0][first], sample[1][first - 300]
    return source, target, kinds


DAMAGE = {
    "unrelated": lambda source, target, row: target[row - 500],
    "neighbour": lambda source, target, row: target[row + 1],
    "truncated": lambda source, target, row: target[row][: len(target[row]) // 2],
    "copied": lambda source, target, row: source[row],
    "close language": lambda source, target, row: in_a_close_language(target[row]),
}
FAULTS = dict.fromkeys(["unrelated", "neighbour", "repeated"], Fault.UNRELATED) | {
    "truncated": Fault.TRUNCATED,
    "copied": Fault.UNTRANSLATED,
    "close language": Fault.WRONG_LANGUAGE,
    "french": Fault.WRONG_LANGUAGE,
}


@pytest.mark.parametrize("way", ["trained", "exchanged", "loaded"])
def test_each_kind_of_noise_is_found_and_named(noisy, way):
    *sides, kinds = noisy
    sides, side = (sides[::-1], FaultySide.SOURCE) if way == "exchanged" else (sides, FaultySide.TARGET)
    verdicts = judged(*sides, syntalign.train(*sides) if way == "loaded" else None)
    assert (np.delete(verdicts.scores, np.concatenate(list(kinds.values()))) >= 0.5).mean() > 0.97
    for kind, rows in kinds.items():
        assert (verdicts.scores[rows] < 0.5).mean() > 0.7, kind
        named = (verdicts.faults[rows] == FAULTS[kind]) & (
            (verdicts.sides[rows] == side) | (FAULTS[kind] == Fault.UNRELATED)
        )
        assert named.mean() > 0.6, kind


@pytest.mark.parametrize("kind", ["reversed", "out of step", "numbers"])
def test_next_to_nothing_is_kept_of_text_that_is_not_parallel(sample, kind):
    source, target = sample
    if kind == "numbers":
        source = [[str(number)] for number in range(len(target))]
    target = {"reversed": target[::-1], "out of step": target[1:] + target[:1]}.get(kind, target)
    assert (judged(source, target).scores >= 0.5).mean() < 0.04


def test_a_slip_costs_only_the_pairs_after_it(sample):
    kept = judged(sample[0][:-1], sample[1][:700] + sample[1][701:]).scores >= 0.5
    assert kept[:700].mean() > 0.97 and kept[700:].mean() < 0.03


@pytest.mark.parametrize("size", [1, 2, 5, 20])
def test_a_small_sound_memory_is_kept(sample, size):
    kept = [judged(*(side[at : at + size] for side in sample)).scores >= 0.5 for at in range(0, 200, 20)]
    assert np.mean(kept) >= 0.9


def test_a_full_stop_decides_nothing(sample, aligner):
    without = [sentence[:-1] if sentence[-1] == "." else sentence for sentence in sample[1][:200]]
    expected = judged(sample[0][:200], sample[1][:200], aligner).scores
    np.testing.assert_allclose(judged(sample[0][:200], without, aligner).scores, expected, atol=1e-4)


def test_a_lone_missing_stop_counts_only_against_a_side_that_is_far_too_short(sample, aligner):
    source, target = (side[:400] for side in sample)
    rows = [row for row in range(0, 400, 5) if source[row][-1] == target[row][-1] == "."]
    for row in rows[::2]:
        target[row] = [*target[row][: len(target[row]) * 11 // 20], "."]
    without = [sentence[:-1] if row in rows else sentence for row, sentence in enumerate(target)]
    before, after = (judged(source, side, aligner).scores for side in (target, without))
    assert ((after[rows[1::2]] >= 0.5) == (before[rows[1::2]] >= 0.5)).all()
    assert after[rows[::2]].sum() < before[rows[::2]].sum() and (after[rows[::2]] < 0.5).mean() > 0.9


@pytest.mark.parametrize(
    ("source", "target", "fault"),
    [
        ("Zbigniew Brzezinski", "Zbigniew Brzezinski", None),
        ("Bank of America", "Bank of America", None),
        ("1999 / 12 .", "1999 / 12 .", None),
        ("The house is old .", "Das Haus ist alt .", None),
        ("The house is old .", "The house is old .", Fault.UNTRANSLATED),
        ("The house is old .", "the house is old", Fault.UNTRANSLATED),
        ("The house is old .", "La maison est très vieille .", Fault.WRONG_LANGUAGE),
        ("The house is 10 years old .", "Das Haus ist 90 Jahre alt .", Fault.NUMBER),
        ("The house is %s .", "Das Haus ist %d .", Fault.PLACEHOLDER),
        ("The house is not old .", "Das Haus ist alt .", Fault.NEGATION),
        ("The house is old .", "", Fault.EMPTY),
    ],
)
def test_a_lone_pair_under_a_loaded_model(aligner, source, target, fault):
    verdicts = judged([source.split()], [target.split()], aligner)
    assert (None if verdicts.scores[0] >= 0.5 else verdicts.faults[0]) == fault


def test_features_are_those_that_were_fitted_and_do_not_depend_on_chunks(sample, aligner):
    evidence = PairEvidence(aligner._model, JudgedText(Bitext.from_tokens(*(side[:60] for side in sample))))
    whole, part = evidence(Chunk(0, 60)), evidence(Chunk(20, 30))
    assert feature_names(whole) == fitted_classifier(PLAIN).names
    for ours, theirs in zip(whole, part, strict=True):
        for name, values in theirs.items():
            np.testing.assert_allclose(values * 1.0, ours[name][20:30], atol=1e-6, err_msg=name)


def tokens_of(lengths, ids):
    return ChunkTokens(ids, np.repeat(np.arange(len(lengths)), lengths), np.append(0, np.cumsum(lengths)))


def test_gaps_against_every_stretch():
    lengths = [0, 5, 1, 0, 9, 3, 0]
    weights = np.random.default_rng(0).uniform(-1, 1, sum(lengths))
    found = np.transpose(max_run_sums(tokens_of(lengths, weights), weights))
    for gaps, own in zip(found, np.split(weights, np.cumsum(lengths)[:-1]), strict=True):
        sums = np.array([[own[start:stop].sum() for stop in range(len(own) + 1)] for start in range(len(own) + 1)])
        assert gaps == pytest.approx([sums.max(), sums[0].max(), sums[:, -1].max()], abs=0.01)


def slow_ratio(own, other, word, others):
    def sums(entry):
        row = slice(*own.offsets[entry : entry + 2])
        found = np.isin(own.translations[row], other.entries[others, 1:3])
        links = np.maximum(own.links[row] - found, 0)
        occurrences = max(own.occurrences[entry] - 1, 0)
        explained = (links * found) @ (1 + other.rarity[own.translations[row]] / max(len(others), 1))
        return explained, max(occurrences - links.sum(), 0), occurrences + 2

    def backed_off(entry, prior):
        explained, rest, total = sums(entry)
        return (explained + rest * prior**0.5 + 2 * prior) / total

    itself, stem, part, spelling = own.entries[word]
    is_cognate = spelling in other.entries[others, 3]
    by_stem = backed_off(stem, 1 + 0.1 * other.spelling_rarity[spelling] / len(others) if is_cognate else 0.9)
    return backed_off(itself, max(by_stem, backed_off(part, 1) if sums(part)[0] else 0))


@pytest.mark.parametrize("shift", [-1, 0, 1])
def test_ratios_against_a_slow_twin(shift):
    chance, lexicons, tokens = np.random.default_rng(0), [], []
    for _ in range(2):
        offsets, lengths = np.append(0, chance.integers(0, 4, 12).cumsum()), chance.integers(0, 5, 9)
        entries, translations = (chance.integers(0, 12, shape, np.int32) for shape in ((8, 4), offsets[-1]))
        links = chance.uniform(0, 4, offsets[-1]).astype(np.float32)
        lexicons.append(
            SideLexicon(
                entries, chance.uniform(0, 9, 12), offsets, translations, links, *chance.uniform(1, 50, (2, 12))
            )
        )
        tokens.append(tokens_of(lengths, chance.integers(0, 8, lengths.sum(), np.int32)))
    ratios = np.ones((3, len(tokens[0].ids)), np.float32)
    find_ratios(tuple(lexicons), tuple(tokens), -1, np.zeros((2, 12), np.uint8), ratios)
    expected = [
        slow_ratio(*lexicons, word, tokens[1].ids[tokens[1].pairs == pair + shift]) if 0 <= pair + shift < 9 else 1
        for word, pair in zip(tokens[0].ids, tokens[0].pairs, strict=True)
    ]
    np.testing.assert_allclose(ratios[shift + 1], expected, rtol=1e-5)


def test_spelling_against_a_slow_twin():
    words, weights = ["haus", "maus", "aus", "häuser", "x"], np.array([3.0, 1, 0, 2, 1])
    letters = _Letters(words, 22)
    grams, contexts = Counter(), Counter()
    for word, weight in zip(words, weights, strict=True):
        for gram in chain.from_iterable(grams_of(word)):
            grams[gram] += weight
            contexts[gram[:-1]] += weight
    expected = np.zeros(len(words))
    for row, word in enumerate(words):
        for ending_here in grams_of(word):
            chance = 1 / 60
            for gram in ending_here:
                seen = max(contexts[gram[:-1]] - weights[row], 0)
                chance = (min(max(grams[gram] - weights[row], 0), seen) + 12 * chance) / (seen + 12)
            expected[row] += np.log(chance)
    np.testing.assert_allclose(letters.log_probabilities(letters.counts(weights), weights), expected, rtol=1e-5)


def grams_of(word):
    """For each letter, those of one to four letters that end in it. Each has its length too."""
    padded = f"^^^{word} "
    return [[(size, *padded[end - size : end]) for size in range(1, 5)] for end in range(4, len(padded) + 1)]


def test_lengths_against_the_closed_form():
    chance = np.random.default_rng(0)
    lengths = chance.integers(0, 5, 20)
    words = tokens_of(lengths, chance.integers(0, 6, lengths.sum()))
    table, values, weights = np.zeros((20, 6)), chance.normal(size=20), chance.uniform(0.1, 1, 20)
    np.add.at(table, (words.pairs, words.ids), 1)
    normal = table.T * weights @ table + 0.3 * np.eye(6)
    found = ridge_regression(words, values, weights, normal.diagonal())
    np.testing.assert_allclose(found, np.linalg.solve(normal, table.T @ (weights * values)), atol=1e-4)


def test_repeats_are_found_in_blocks_of_any_size(sample, monkeypatch):
    rows = [0, 1, 0, 2, 3, 1, 0, 4, 5, 6, 4, 7]
    monkeypatch.setattr("syntalign.quality.judged_text.PAIRS_AT_ONCE", 2)
    monkeypatch.setattr("syntalign.quality.sorting._KEYS_IN_A_SHARE", 3)
    text = JudgedText(Bitext.from_tokens(*([side[row] for row in rows] for side in sample)))
    assert text.first_of.tolist() == list(map(rows.index, rows)) and text.times.tolist() == list(map(rows.count, rows))
    assert text.sample.tolist() == sorted(set(map(rows.index, rows)))


def test_foreign_odds_against_a_slow_twin():
    chance = np.random.default_rng(0)
    lengths, is_sampled, shares = chance.integers(0, 5, 12), chance.random(12) < 0.5, chance.random(12)
    words = tokens_of(lengths, chance.integers(0, 6, lengths.sum(), np.int32))
    division = _Division(*chance.uniform(0.2, 3, (5, 6)), 0.4)
    forms, own = words.ids, is_sampled[words.pairs]
    sampled = np.maximum(division.in_sample[forms] - own, 0)
    foreign = np.clip(division.foreign[forms] - shares[words.pairs], 0, sampled)
    elsewhere = np.maximum(division.elsewhere[forms] - ~own, 0)
    main = sampled - foreign + elsewhere * (sampled - foreign + 1) / (sampled + 1)
    odds = (foreign + division.foreign_smoothing[forms]) / (main + division.main_smoothing[forms])
    expected = np.bincount(words.pairs, np.log(odds) + 0.4, 12)
    np.testing.assert_allclose(division.log_odds(words, is_sampled, shares), expected)


def test_a_slight_sign_of_a_cut_counts_only_where_cuts_are_common():
    def kept(cuts):
        odds = np.tile(np.array([-9, -9, -np.inf, 1], np.float32), (5000, 1))
        odds[: 2 + cuts, 1] = [1, *[6] * (1 + cuts)]
        reasons = np.tile(np.array([Fault.TRUNCATED, FaultySide.TARGET], np.uint8), (5000, 1))
        return (odds[:, 1] < _rarity(odds, reasons)[:, 1])[:2].tolist()

    assert (kept(0), kept(50)) == ([True, False], [False, False])


MENUS = {
    "_Open the door": "Die _Tür öffnen",
    "&Book": "B&uch",
    "_House": "Ha_us",
    "Old _houses": "_Alte Häuser",
    "Bread and &water": "&Brot und Wasser",
    "~Garden": "Gar~ten",
}
PLURALS = [
    ("%d book", "%d books", "ein Buch", "%d Bücher"),
    ("%lu byte", "%lu bytes", "ein Byte", "%lu Bytes"),
    ("%s day", "%s days", "ein Tag", "%s Tage"),
    ("I bought %d house", "I bought %d houses", "Ich habe ein Haus gekauft", "Ich habe %d Häuser gekauft"),
]


def test_mnemonics_and_singulars_of_a_catalogue_are_sound(aligner, tmp_path):
    entries = [f'msgid "{source}"\nmsgstr "{target}"\n' for source, target in MENUS.items()]
    entries += ['msgid "{}"\nmsgid_plural "{}"\nmsgstr[0] "{}"\nmsgstr[1] "{}"\n'.format(*own) for own in PLURALS]
    wrong = 'msgid "The house is {0} years old."\nmsgstr "Das Haus ist 90 Jahre alt."\n'
    entries += [wrong.format(10), "#, fuzzy\n" + wrong.format(20)]
    (tmp_path / "de.po").write_text("\n".join(entries), encoding="utf-8")
    aligner.save(tmp_path / "model")
    findings = syntalign.check(tmp_path / "de.po", load=tmp_path / "model", threads=1)
    assert [(each.kind, each.source) for each in findings] == [("number", "The house is 10 years old.")]
