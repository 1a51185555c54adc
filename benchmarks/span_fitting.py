"""Fit the two networks that place spans. Needs PyTorch.

    python benchmarks/span_fitting.py DATA src/syntalign/projection/weights.npz --keep FOLDER

They learn from spans cut out of the dev sets' gold word links in seven languages, both ways round, and from the dev
parts of EUR-Lex and xSID. Each is met with the default aligner's posteriors, with an encoder's, and with bare links.
Salesforce, Europarl NER and all test parts are left out.
"""

import argparse
import pickle
import random
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from annotated_sets import LABELS, TAGS, read_set
from span_examples import SETS, Example, examples
from torch.nn.functional import pad, relu

import syntalign
from syntalign.data.ragged import Ragged, row_places
from syntalign.linking.source import LinkSource
from syntalign.projection.candidates import (
    IMPOSSIBLE,
    RUNS,
    RankingWeights,
    barriers,
    best_runs,
    cell_scores,
    run_features,
)
from syntalign.projection.evidence import INSIDE_TOKEN, INSIDE_WORD, LINKS, Block, Evidence, Parts
from syntalign.projection.features import SourceSpans, SpanFeatures
from syntalign.projection.punctuation import QUOTES

CORPUS_SIZES = (400, 1300, 3000, 10_000)
ENCODED_PAIRS = {"de": 100, "es": 100, "cs": 200, "ja": 200, "sv": 120}
ANNOTATED = [name for name in (*TAGS, *LABELS) if " dev " in name and "markup" not in name]
WIDTH, ROUNDS, SPANS_IN_A_STEP = 32, 2, 96
FITS = 3  # Single fits differ by some points on text of another kind.
MOST_PAIRS = 450  # Of one corpus.


class Lesson(NamedTuple):
    features: SpanFeatures
    right: list  # For each span, its right runs.
    whole_tokens: bool


def aligned(corpus, encoder, is_raw):
    """The spans of the pairs that have any, and their block."""
    sides = [one.source for one in corpus], [one.target for one in corpus]
    bitext = syntalign.read(*sides, tokenize=is_raw, keep_text=True)
    pairs = np.flatnonzero([len(one.spans) for one in corpus])
    return [corpus[pair].spans for pair in pairs], Evidence(bitext, LinkSource(encoder=encoder)).block(pairs)


def annotated(data, name):
    """A span's right translations are those with its tag or label."""
    return [
        Example(
            source.text,
            target.text,
            [(own[:2], [other[:2] for other in target.elements if other.name == own.name]) for own in source.elements],
        )
        for source, target in zip(*read_set(data, name), strict=True)
    ]


def corpora(data, keep):
    """Each corpus's name, spans and block. Encoding takes minutes, so they may be kept in a folder."""
    plans = [
        (f"gold-text-{code}-{seed}", None, (code, size, seed))
        for code in SETS
        for seed, size in enumerate(CORPUS_SIZES)
    ]
    plans += [(f"gold-large-{code}-5", "large", (code, 3000, 5, most)) for code, most in ENCODED_PAIRS.items()]
    plans += [(f"set-{encoder or 'text'}-{name}", encoder, name) for name in ANNOTATED for encoder in (None, "large")]
    for name, encoder, recipe in plans:
        if keep and (keep / f"{name}.pk").exists():
            yield name, *pickle.loads((keep / f"{name}.pk").read_bytes())
            continue
        corpus = annotated(data, recipe) if recipe in ANNOTATED else examples(data, *recipe)
        found = aligned(corpus, encoder, is_raw=recipe not in LABELS)
        if keep:
            (keep / f"{name}.pk").write_bytes(pickle.dumps(found))
        yield name, *found


def part_of(block, rows):
    def taken(parts):
        places, offsets = row_places(parts.text.tokens.offsets, np.array(rows))
        written = [parts.text.written[row] for row in rows]
        text = replace(parts.text, tokens=Ragged(parts.text.tokens.values[places], offsets), written=written)
        return Parts(text, *(column[places] for column in parts[1:]))

    return Block(taken(block.source), taken(block.target), [block.links[row] for row in rows], block.kind)


def exchanged(spans, block):
    spans = [[(right[0], [own]) for own, right in row if len(right) == 1] for row in spans]
    return spans, Block(block.target, block.source, [own[::-1].transpose(0, 2, 1) for own in block.links], block.kind)


def as_links(block):
    links = [(own.mean(axis=0) > 0.45).astype(np.float32) for own in block.links]
    shared = [np.stack([own / own.sum(axis, keepdims=True).clip(1) for axis in (0, 1)]) for own in links]
    return block._replace(links=shared, kind=LINKS)


def lesson(spans, block, whole_tokens):
    """Without the spans that no run could get right, and those that another's added quotes have cut."""
    wanted, right = [], []
    sentences = block.source.sentences(), block.target.sentences(INSIDE_TOKEN if whole_tokens else INSIDE_WORD)
    for row, (own, source, target) in enumerate(zip(spans, *sentences, strict=True)):
        for span, translations in own if block.links[row].size else ():
            core, runs = source.trimmed(*source.within(*span)), [target.within(*one) for one in translations]
            quotes = sum(map(source.written[slice(*span)].count, QUOTES))
            runs = [run for run in runs if sum(word in QUOTES for word in target.words[slice(*run)]) <= quotes]
            runs = [
                cut
                for run in runs
                if (cut := target.trimmed(*run))
                and all(target.is_sign[run[0] : cut[0]] + target.is_sign[cut[1] : run[1]])
            ]
            if core and (runs or not translations):
                wanted.append((row, *core))
                right.append(runs)
    return Lesson(SpanFeatures(block, SourceSpans(*np.array(wanted).T.copy())), right, whole_tokens) if wanted else None


def lessons(found):
    chance, made = random.Random(0), []
    for name, spans, block in found:
        views = [(spans, block), (spans, as_links(block)), exchanged(spans, block)]
        shares = (1, 0.3, 0.3) if name.startswith("gold-text") else (1, 0.4, 0.7)
        for (own, view), share in zip(views, shares, strict=True):
            rows = chance.sample(range(len(own)), round(share * min(len(own), MOST_PAIRS)))
            # A file may have a single line, and then nothing can be counted in it.
            for some in [rows, *(chance.sample(rows, size) for size in (1, 1, 1, 2, 3, 6) if size < len(rows))]:
                made.append(lesson([own[row] for row in some], part_of(view, some), "xSID" in name))
    return [one for one in made if one]


def matrix(inputs, outputs, scale=1.0):
    weights = torch.randn(inputs + 1, outputs) * scale / inputs**0.5
    weights[-1] = 0
    return weights.requires_grad_()


def layer(inputs, weights):
    return inputs @ weights[:-1] + weights[-1]


def descend(parameters, batches, loss_of, epochs, rate):
    optimizer = torch.optim.AdamW(parameters, rate, weight_decay=0.03)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, rate, total_steps=epochs * len(batches), pct_start=0.1)
    for epoch in range(epochs):
        random.Random(epoch).shuffle(batches)
        total = 0.0
        for batch in batches:
            optimizer.zero_grad()
            (loss := loss_of(*batch)).backward()
            torch.nn.utils.clip_grad_norm_(parameters, 2)
            optimizer.step()
            schedule.step()
            total += loss.item()
    print(f"Loss in the last epoch: {total / len(batches):.3f}", flush=True)
    return [own.detach().numpy().astype(np.float16).astype(np.float32) for own in parameters]


def fit_cells(taught, epochs):
    rows = []
    for features, right, whole_tokens in taught:
        cells, spans = features.of_cells()
        cells, barred = (
            np.split(own, features.offsets[1:-1])
            for own in (cells.astype(np.float16), barriers(features, whole_tokens=whole_tokens))
        )
        rows += [row for row in zip(cells, spans, barred, right, strict=True) if row[3]]
    random.Random(0).shuffle(rows)
    rows.sort(key=lambda row: len(row[0]))
    batches = []
    for start in range(0, len(rows), SPANS_IN_A_STEP):
        cells, spans, barred, right = zip(*rows[start : start + SPANS_IN_A_STEP], strict=True)
        cells = np.stack([np.pad(own, ((0, len(cells[-1]) - len(own)), (0, 0))) for own in cells])
        barred = np.stack(
            [np.pad(own, ((0, len(barred[-1]) - len(own)), (0, 0)), constant_values=IMPOSSIBLE) for own in barred]
        )
        runs = np.array([(own * 3)[:3] for own in right])
        is_new = np.arange(3) < np.array(list(map(len, right)))[:, None]
        batches.append(list(map(torch.from_numpy, (cells, np.stack(spans), barred, runs, is_new))))
    print(f"{len(rows):,} spans", flush=True)
    return RankingWeights(
        *map(np.stack, zip(*(fit_of_cells(batches, epochs) for _ in range(FITS)), strict=True)), None, None
    )


def fit_of_cells(batches, epochs):
    first, shared = matrix(batches[0][0].shape[2], WIDTH), matrix(batches[0][1].shape[1], WIDTH, 0.5)
    rounds, last = [matrix(3 * WIDTH, WIDTH, 0.7) for _ in range(ROUNDS)], matrix(WIDTH, 3, 0.3)

    def loss_of(cells, spans, barred, runs, is_new):
        is_part = barred[:, :, 2:] == 0
        hidden = relu(layer(cells.float(), first) + layer(spans, shared)[:, None]) * is_part
        for weights in rounds:
            wide = pad(hidden, (0, 0, 1, 1))
            hidden = hidden + relu(layer(torch.cat([wide[:, :-2], hidden, wide[:, 2:]], 2), weights)) * is_part
        scores = layer(hidden, last)
        reached = (scores[:, :, 2] * is_part[:, :, 0]).cumsum(1)
        opening = scores[:, :, 0] + barred[:, :, 0] - reached + scores[:, :, 2]
        closing = scores[:, :, 1] + barred[:, :, 1] + reached
        right = opening.gather(1, runs[:, :, 0]) + closing.gather(1, runs[:, :, 1] - 1) + IMPOSSIBLE * ~is_new
        return ((closing + opening.logcumsumexp(1)).logsumexp(1) - right.logsumexp(1)).mean()

    first, shared, last, *rounds = descend([first, shared, last, *rounds], batches, loss_of, epochs, 8e-3)
    return first, shared, np.stack(rounds), last


def fit_runs(taught, weights, epochs):
    columns = []
    for features, right, whole_tokens in taught:
        scores = cell_scores(features, weights) + barriers(features, whole_tokens=whole_tokens)
        firsts, lasts, chances = best_runs(scores, features.offsets)
        runs = np.stack([firsts, lasts + 1], axis=2) - features.offsets[:-1, None, None]
        is_right = np.array([[tuple(run) in own for run in row] for row, own in zip(runs.tolist(), right, strict=True)])
        is_right &= chances > 0
        has_none = np.array([not own for own in right])
        classes = np.column_stack([is_right, has_none, ~has_none & ~is_right.any(axis=1)])
        odds = np.where(chances > 0, np.log(chances.clip(1e-30)), IMPOSSIBLE).astype(np.float32)
        columns.append((run_features(features, firsts, lasts, chances).reshape(len(right), RUNS, -1), odds, classes))
    columns = [torch.from_numpy(np.concatenate(own)) for own in zip(*columns, strict=True)]
    first, last = map(np.stack, zip(*(fit_of_runs(*columns, epochs) for _ in range(FITS)), strict=True))
    return weights._replace(runs=first, verdicts=last)


def fit_of_runs(inputs, odds, classes, epochs):
    first, last = matrix(inputs.shape[2], WIDTH), matrix(WIDTH, 3, 0.1)

    def loss_of(rows):
        verdicts = layer(relu(layer(inputs[rows], first)), last)
        final = torch.cat([odds[rows] + verdicts[:, :, 0], verdicts[:, 0, 1:]], 1)
        return (final.logsumexp(1) - (final + IMPOSSIBLE * ~classes[rows]).logsumexp(1)).mean()

    batches = [[rows] for rows in torch.randperm(len(inputs)).split(2 * SPANS_IN_A_STEP)]
    return descend([first, last], batches, loss_of, epochs, 6e-3)


def fit(found, epochs):
    torch.manual_seed(0)
    torch.set_num_threads(1)
    taught = lessons(found)
    return fit_runs(taught, fit_cells(taught, epochs), epochs)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path, help="the data folder")
    parser.add_argument("output", type=Path)
    parser.add_argument("--keep", type=Path, metavar="FOLDER", help="keep the aligned corpora here for the next run")
    parser.add_argument("--epochs", type=int, default=10)
    arguments = parser.parse_args()
    weights = fit(corpora(arguments.data, arguments.keep), arguments.epochs)
    np.savez_compressed(arguments.output, **{name: own.astype(np.float16) for name, own in weights._asdict().items()})


if __name__ == "__main__":
    main()
