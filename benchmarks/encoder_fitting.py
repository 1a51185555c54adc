"""Fit the rescorer of the encoder `small` or `large` on the dev sets' gold links. Needs PyTorch.

    python benchmarks/encoder_fitting.py DATA small src/syntalign/alignment/encoder/small.npz
    python benchmarks/encoder_fitting.py DATA small trial.npz --without ro de   # to try it on unseen languages

The same pairs are met with no corpus, in corpora of every size, under a model of other text, in ciphers that stand in
for languages that the encoder does not know, and cut into phrases. Stored models rest on the shipped rescorers, so a
new one needs a new name in `chosen.CHOSEN`.
"""

import argparse
import random
import tempfile
from collections import Counter, defaultdict
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from corpora import write_set

from syntalign.alignment.contract import TrainingPlan
from syntalign.alignment.encoder.encoding import Encoder, cosines
from syntalign.alignment.encoder.features import Axes, LinkFeatures, unit_rows
from syntalign.alignment.encoder.network import EXCHANGED_STEPS, STEPS, WIDTH, Network
from syntalign.alignment.joint.training import train
from syntalign.data.alignments import Alignments
from syntalign.data.bitext import Bitext
from syntalign.linking.given import read_gold
from syntalign.runtime.chunks import Chunk

SETS = {"fr": "hansards-10k", **{code: f"en-{code}" for code in ("cs", "ja", "ro", "sv", "de", "es")}}
GOLD_PAIRS = {"cs": 700, "ja": 400, "sv": 400}  # The others have fewer.
CORPUS_PAIRS = 32_000
CIPHERS, CIPHERED_PAIRS = ("letters", "script", "rare words", "all but names"), 40
PHRASES = 100
NOISE_AXES, SHARED_AXES = 32, 16
ROUNDS = 2
PAIRS_IN_A_GROUP, CELLS_IN_A_STEP = 4, 3000
# How often each kind of text is drawn.
SHARES = {"sentences": 0.72, "cipher": 0.24, "phrases": 0.04}


class Pair(NamedTuple):
    source: list[str]
    target: list[str]
    sure: list[tuple[int, int]] = []  # noqa: RUF012
    possible: list[tuple[int, int]] = []  # noqa: RUF012


def read_set(data, name, scored="dev"):
    """All pairs of the corpus, and how many of the first have gold links."""
    with tempfile.TemporaryDirectory() as folder:
        corpus = write_set(data, name, Path(folder), scored, CORPUS_PAIRS)
        sides = [[line.decode().split() for line in path.read_bytes().splitlines()] for path in corpus[:2]]
        gold = read_gold(corpus.gold, base=0)
    pairs = list(map(Pair, *sides))
    return list(map(Pair, *sides, gold.sure, gold.possible)) + pairs[len(gold.sure) :], len(gold.sure)


def bitext_of(pairs):
    return Bitext.from_tokens([pair.source for pair in pairs], [pair.target for pair in pairs])


def encoded(encoder, pairs):
    return encoder.words(bitext_of(pairs), Chunk(0, len(pairs)))


def trained(pairs):
    return train(bitext_of(pairs), TrainingPlan("joint"))


def enciphered(corpus, cipher):
    words = Counter(word for pair in corpus for word in pair.target)
    letters = [one for one, _ in Counter("".join(words).lower()).most_common() if one.isalpha()]
    chance = random.Random(cipher)
    blocks = [letters[start : start + 24] for start in range(0, len(letters), 24)]
    others = [letter for block in blocks for letter in chance.sample(block, len(block))]
    if cipher == "script":
        others = [chr(0xA000 + number % 1100) for number in range(len(letters))]  # Yi
    table = str.maketrans(dict(zip(letters, others, strict=True)))
    kept = set()
    if cipher == "rare words":
        kept = {word for rank, (word, _) in enumerate(words.most_common()) if chance.random() < 0.3 + 0.4 * (rank < 50)}
    elif cipher == "all but names":
        kept = {word for pair in corpus for word in set(pair.source) & set(pair.target) if len(word) > 3}
    changed = {word: word if word in kept else word.lower().translate(table) for word in words}
    return [pair._replace(target=[changed[word] for word in pair.target]) for pair in corpus]


def phrases(pairs, chance):
    """Runs of a few words that the gold links to each other only, as in a glossary or a program's menus."""
    while True:
        pair = chance.choice(pairs)
        start = chance.randrange(len(pair.source))
        rows = range(start, min(start + chance.choice((1, 2, 2, 3, 4, 5)), len(pair.source)))
        linked = [j for i, j in pair.sure if i in rows]
        columns = range(min(linked), max(linked) + 1) if linked else ()
        if 0 < len(columns) <= len(rows) + 3 and all(i in rows for i, j in pair.sure if j in columns):
            links = [[(i - start, j - columns[0]) for i, j in own if i in rows and j in columns] for own in pair[2:]]
            yield Pair([pair.source[i] for i in rows], [pair.target[j] for j in columns], *links)


def fit_axes(languages):
    """From each language's pairs and their encoded words. Every language counts the same."""
    linked = []
    for pairs, words in languages:
        cells = [(own, *link) for pair, own in zip(pairs, words, strict=True) if own for link in pair.sure]
        linked.append(
            [unit_rows(np.array([cell[0][side].states[cell[1 + side]] for cell in cells])) for side in (0, 1)]
        )
    mean = np.mean([side.mean(axis=0) for sides in linked for side in sides], axis=0)
    differing = np.mean([(first - second).T @ (first - second) / len(first) for first, second in linked], axis=0)
    agreeing = np.mean([np.cov(*sides, rowvar=False)[: len(mean), len(mean) :] for sides in linked], axis=0)
    sizes, noise = (own[..., ::-1] for own in np.linalg.eigh(differing))
    noise = noise[:, :NOISE_AXES] * np.sqrt(1 - np.sqrt(sizes[NOISE_AXES] / sizes[:NOISE_AXES]))
    sizes, shared = (own[..., : -SHARED_AXES - 1 : -1] for own in np.linalg.eigh((agreeing + agreeing.T) / 2))
    return Axes(*(own.astype(np.float32) for own in (mean, noise, shared / np.sqrt(sizes) / 3)))


def groups(model, pairs, words, axes):
    """The candidates of a few pairs at a time, and what each should get. As in AER, a possible link counts half."""
    features = LinkFeatures(model, bitext_of(pairs), axes)
    for start in range(0, len(pairs), PAIRS_IN_A_GROUP):
        chunk = Chunk(start, min(start + PAIRS_IN_A_GROUP, len(pairs)))
        cells, both, sides, around = features(chunk, words[slice(*chunk)], cosines(words[slice(*chunk)]))
        links = ([pair[kind] for pair in pairs[slice(*chunk)]] for kind in (2, 3))
        wanted = np.mean([cells.holding(Alignments.from_lists(own)) for own in links], axis=0, dtype=np.float32)
        if len(cells):
            numbers = cells.source.words, cells.target.words
            yield both.astype(np.float16), [own.astype(np.float16) for own in sides], numbers, around, wanted


def situations(corpus, pairs, words, axes, chance):
    """Groups of the corpus's first pairs under many models, in a list for each kind of model."""

    def in_memories(size, count):
        starts = range(0, len(pairs), size)
        parts = [slice(start, start + size) for start in chance.sample(starts, min(count, len(starts)))]
        return [one for part in parts for one in groups(trained(corpus[part]), pairs[part], words[part], axes)]

    others = corpus[len(pairs) :][:3000]
    models = [
        None,
        trained(corpus),
        trained(corpus[:1300]),
        trained(others),
        trained(others[: chance.choice((30, 600))]),
    ]
    without, whole, memory, *loaded = (list(groups(model, pairs, words, axes)) for model in models)
    tiny = in_memories(1, len(pairs) // 10) + in_memories(4, len(pairs) // 12)
    small = in_memories(20, 20) + in_memories(60, 5)
    return [without, tiny, small, in_memories(250, 3), memory, memory, whole, whole, loaded[0] + loaded[1]]


def examples(encoder, corpora, axes):
    """For each language and kind of text, lists of groups."""
    found, chance = defaultdict(list), random.Random(0)
    for language, (corpus, pairs, words) in corpora.items():
        found[language, "sentences"] = situations(corpus, pairs, words, axes, chance)
        for number, cipher in enumerate(CIPHERS):
            own = [pairs[at % len(pairs)] for at in range(number * CIPHERED_PAIRS, (number + 1) * CIPHERED_PAIRS)]
            own = list({id(pair): pair for pair in own}.values())
            rest = [pair for pair in corpus[: chance.choice((3000, 10_000))] if not any(pair is other for other in own)]
            hidden = enciphered(own + rest, cipher)
            own = hidden[: len(own)]
            found[language, "cipher"] += situations(hidden, own, encoded(encoder, own), axes, chance)
        cut = phrases([pair for pair in pairs if pair.sure], random.Random(0))
        own = [next(cut) for _ in range(PHRASES)]
        found[language, "phrases"] = situations(own + corpus[:3000], own, encoded(encoder, own), axes, chance)
    return found


def chances(found):
    """A language with more gold gets a somewhat larger share of the cells, and one with longer sentences does not."""
    whole = {language: found[language, "sentences"][0] for language, _ in found}
    cells = {language: np.mean([len(group[-1]) for group in own]) for language, own in whole.items()}
    return [SHARES[kind] * len(whole[language]) ** 0.3 / cells[language] for language, kind in found]


def batch(found, weights, chance):
    """Some groups end to end, each read from either side."""
    keys = list(found)
    parts, cells, words = [], 0, 0
    while cells < CELLS_IN_A_STEP:
        both, sides, numbers, around, wanted = chance.choice(chance.choice(found[chance.choices(keys, weights)[0]]))
        if chance.random() < 0.5:
            sides, numbers, around = sides[::-1], numbers[::-1], around[:, EXCHANGED_STEPS]
        around = np.where(around == len(wanted), 0, around + cells + 1)
        parts.append((np.hstack([both, *sides]), numbers[0] + words, numbers[1] + words, around, wanted))
        cells, words = cells + len(wanted), words + max(own.max() for own in numbers) + 1
    return [torch.from_numpy(np.concatenate(column)) for column in zip(*parts, strict=True)]


def fit_network(found, steps, seed=0):
    chance, weights = random.Random(seed), chances(found)
    torch.manual_seed(seed)
    first, last = torch.nn.Linear(batch(found, weights, chance)[0].shape[1], WIDTH), torch.nn.Linear(WIDTH, 1)
    rounds = [torch.nn.Linear((3 + len(STEPS)) * WIDTH, WIDTH) for _ in range(ROUNDS)]
    optimizer = torch.optim.AdamW(torch.nn.ModuleList([first, *rounds, last]).parameters(), weight_decay=0.3)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, 6e-3, total_steps=steps, pct_start=0.1)
    for _ in range(steps):
        features, source, target, around, wanted = batch(found, weights, chance)
        hidden = first(features.float()).relu()
        for layer in rounds:
            heard = [hidden]
            for words in (source, target):
                empty = torch.zeros(int(words.max()) + 1, WIDTH)
                heard.append(empty.index_reduce(0, words, hidden, "amax").index_select(0, words))
            beside = torch.cat([torch.zeros(1, WIDTH), hidden]).index_select(0, around.ravel())
            hidden = hidden + layer(torch.cat([*heard, beside.view(len(hidden), -1)], 1)).relu()
        optimizer.zero_grad()
        torch.nn.functional.binary_cross_entropy_with_logits(last(hidden)[:, 0], wanted).backward()
        optimizer.step()
        schedule.step()

    def matrix(layer):
        return torch.cat([layer.weight.T, layer.bias[None]]).detach().numpy()

    return Network(matrix(first), np.stack([matrix(layer) for layer in rounds]), matrix(last)[:, 0])


def read_corpora(data, encoder, languages):
    corpora = {}
    for language in languages:
        corpus, gold_pairs = read_set(data, SETS[language])
        pairs = corpus[: min(gold_pairs, GOLD_PAIRS.get(language, gold_pairs))]
        corpora[language] = corpus, pairs, encoded(encoder, pairs)
    return corpora


def save(path, axes, network):
    arrays = axes._asdict() | network._asdict()
    np.savez_compressed(path, **{name: values.astype(np.float16) for name, values in arrays.items()})


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path, help="the data folder")
    parser.add_argument("encoder", choices=("small", "large"))
    parser.add_argument("output", type=Path)
    parser.add_argument("--without", nargs="+", default=[], choices=SETS, help="languages to leave out")
    parser.add_argument("--steps", type=int, default=1500)
    arguments = parser.parse_args()
    encoder = Encoder(arguments.encoder)
    corpora = read_corpora(arguments.data, encoder, [code for code in SETS if code not in arguments.without])
    axes = fit_axes([corpus[1:] for corpus in corpora.values()])
    save(arguments.output, axes, fit_network(examples(encoder, corpora, axes), arguments.steps))


if __name__ == "__main__":
    main()
