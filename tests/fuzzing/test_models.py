"""Every stored model under tests/fixtures, damaged: loading refuses it, or it gives valid links or vectors.

A read past an array's end shows only with NUMBA_BOUNDSCHECK=1.
"""

import copy
import io
import json
import random
import zipfile
from functools import partial
from pathlib import Path

import numpy as np
import pytest

import syntalign
from syntalign.alignment.encoder import model as encoder_model
from syntalign.alignment.encoder.encoding import Words, cosines
from syntalign.data.matrices import Matrices
from syntalign.embedding.trained import VectorModel
from syntalign.runtime.chunks import Chunk
from tests.fuzzing.mutations import EFFORT, clear_error_or_none, mutants

FIXTURES = Path(__file__).parents[1] / "fixtures"
MODELS = sorted(str(path.relative_to(FIXTURES)) for path in FIXTURES.rglob("*.zip"))
TRIALS = 40
VALUES = [None, True, 0, -1, 1, 2, 1000, 2**31, 2**70, 1e-300, 1e300, float("nan"), "", "reverse", "hmm", [], [[]], {}]
_GONE = object()


class StandInEncoder:
    def __init__(self, name):
        self.name = name

    def similarities(self, bitext, chunk):
        matrices = Matrices.zeros(*(lengths[slice(*chunk)] for lengths in bitext.alignable_lengths()))
        matrices.values[:] = np.random.default_rng(0).random(len(matrices.values))
        return matrices

    def encode(self, bitext, chunk):
        """As wide as the small encoder, which the fixtures of version 2 name."""
        generator = np.random.default_rng(0)

        def words(count):
            states = generator.normal(size=(count, 384)).astype(np.float32) / 20
            return Words(states, states, np.ones(count, np.intp), np.zeros(count, bool))

        lengths = zip(*(side[slice(*chunk)] for side in bitext.alignable_lengths()), strict=True)
        pairs = [(words(rows), words(columns)) for rows, columns in lengths]
        return pairs, cosines(pairs)

    def chunks(self, bitext):
        return [Chunk(0, len(bitext))]


@pytest.fixture(autouse=True)
def without_downloads(monkeypatch):
    monkeypatch.setattr(encoder_model, "open_encoder", StandInEncoder)


def members_of(path):
    with zipfile.ZipFile(path) as archive:
        return {
            name: np.load(io.BytesIO(archive.read(name))) if name.endswith(".npy") else json.loads(archive.read(name))
            for name in archive.namelist()
        }


def write(members, path):
    with zipfile.ZipFile(path, "w") as archive:
        for name, member in members.items():
            if member is _GONE:
                continue
            with archive.open(name, "w") as stream:
                if isinstance(member, np.ndarray):
                    np.save(stream, member)
                else:
                    stream.write(member if isinstance(member, bytes) else json.dumps(member).encode())
    return path


def corpus_for(members, folder):
    """Sentences of the model's own words and of an unknown one, with trees on both sides."""
    generator, sides, files = random.Random(0), [], {}
    lists = {name: words for name, words in members.items() if isinstance(words, list)}
    for side in ("source", "target"):
        own = [words for name, words in lists.items() if side in name] or lists.values()
        words = sorted({word for words in own for word in words if word.isalnum()} | {"unknown"})
        sides.append([generator.choices(words, k=length) for length in (1, 2, 3, 4, 5, 5, 6, 7)])
        files[f"{side}_trees"] = folder / side
        trees = ("(S " + "".join(f"(NP (N {word}) " for word in words) + ")" * len(words) + ")" for words in sides[-1])
        files[f"{side}_trees"].write_text("\n".join(trees), encoding="utf-8")
    return syntalign.read(*sides, **files)


def user_of(members, folder):
    """A function that loads a model of this kind, and puts it to work."""
    return partial({"vectors": train_on}.get(members["header.json"]["kind"], align), corpus_for(members, folder))


def train_on(bitext, path):
    model = VectorModel.load(path)
    model.vectors()
    vectors = syntalign.embed(bitext, links=[[(0, 0)]] * len(bitext), load=model, epochs=1, min_count=1, threads=1)
    assert np.isfinite(vectors.source.matrix).all() and np.isfinite(vectors.target.matrix).all()


def align(bitext, path):
    aligner = syntalign.load(path)
    for pair, links in enumerate(alignments := aligner.align(bitext, threads=1)):
        assert all(
            0 <= i < len(bitext.source.tokens[pair]) and 0 <= j < len(bitext.target.tokens[pair]) for i, j in links
        )
    assert alignments.scores is None or np.isfinite(alignments.scores).all()


def damaged_array(array, generator):
    limits = (
        np.finfo(array.dtype) if array.dtype.kind == "f" else np.iinfo(np.int8 if array.dtype == bool else array.dtype)
    )
    values = [
        0,
        1,
        limits.min,
        limits.max,
        *([-1, 1e-42, np.nan] if array.dtype.kind == "f" else [array.max(initial=0) + 1, -1]),
    ]
    way, value = generator.randrange(12), np.array(generator.choice(values)).astype(array.dtype)
    if way < 4 and array.size:
        changed, at = array.copy(), generator.choice([0, -1, generator.randrange(array.size), slice(None)])
        changed.reshape(-1)[at] = value
        return changed, f"{value} at {at}"
    rows = np.atleast_1d(array)
    ways = {
        "a row less": rows[:-1],
        "a column less": rows[..., :-1],
        "empty": rows[:0],
        "twice as long": np.concatenate([rows, rows]),
        "reversed": rows[::-1],
        "transposed": array.T,
        "an axis more": array[None],
        "other type": array.astype(generator.choice(["i1", "i8", "f8", ">f4", "U3"])),
    }
    name = generator.choice(list(ways))
    return ways[name], name


def places_in(value, path=()):
    inner = value.items() if isinstance(value, dict) else enumerate(value[:2]) if isinstance(value, list) else ()
    return [path, *(place for key, item in inner for place in places_in(item, (*path, key)))]


def damaged_json(value, generator):
    if isinstance(value, list) and generator.random() < 0.7:
        ways = {
            "a word less": value[:-1],
            "twice": value * 2,
            "all alike": value[:1] * len(value),
            "blank": ["", *value[1:]],
        }
        name = generator.choice(list(ways))
        return ways[name], name
    holder = parent = [copy.deepcopy(value)]
    *path, last = place = generator.choice(places_in(value, (0,)))
    for key in path:
        parent = parent[key]
    parent[last] = new = generator.choice(VALUES)
    if path and generator.random() < 0.1:
        new = parent.pop(last) and "removed"
    return holder[0], (place[1:], new)


def damages(members, seed):
    generator = random.Random(seed)
    for trial in range(TRIALS * EFFORT):
        name = "header.json" if trial % 3 == 0 else generator.choice(list(members))
        damage = damaged_array if name.endswith(".npy") else damaged_json
        with np.errstate(all="ignore"):
            member, description = (_GONE, "missing") if trial % 20 == 1 else damage(members[name], generator)
        yield members | {name: member}, (name, description)


@pytest.mark.parametrize("name", MODELS)
def test_changed_arrays_and_settings(tmp_path, name):
    members = members_of(FIXTURES / name)
    use = user_of(members, tmp_path)
    use(write(members, tmp_path / "model.zip"))
    for damaged, description in damages(members, name):
        with clear_error_or_none(description):
            use(write(damaged, tmp_path / "model.zip"))


@pytest.mark.parametrize("name", MODELS)
def test_changed_bytes(tmp_path, name):
    use, path = user_of(members_of(FIXTURES / name), tmp_path), tmp_path / "model.zip"
    for number, mutant in enumerate(mutants((FIXTURES / name).read_bytes(), name, 8)):
        path.write_bytes(mutant)
        with clear_error_or_none(number):
            use(path)


def test_changed_bytes_inside_a_sound_archive(tmp_path):
    members = members_of(FIXTURES / "classical" / "ibm1-v1.zip")
    use = user_of(members, tmp_path)
    with zipfile.ZipFile(FIXTURES / "classical" / "ibm1-v1.zip") as archive:
        for name in members:
            content = archive.read(name)
            vast = [content.replace(b",), }" + b" " * zeros, b"0" * zeros + b",), }") for zeros in (13, 22)]
            for mutant in [*vast, *mutants(content, name, 25)]:
                with clear_error_or_none((name, mutant[:200])):
                    use(write(members | {name: mutant}, tmp_path / "model.zip"))


def test_a_model_packed_again_loads_unless_it_would_unpack_to_far_more(tmp_path):
    aligner = syntalign.train([["a", "b"], ["a"]], [["x", "y"], ["x"]])
    aligner.save(tmp_path)
    packed = tmp_path / "packed.zip"
    with (
        zipfile.ZipFile(tmp_path / "model.zip") as plain,
        zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive,
    ):
        for name in plain.namelist():
            archive.writestr(name, plain.read(name))
    assert syntalign.load(packed).align_pair(["a"], ["x"]) == [(0, 0)]
    with zipfile.ZipFile(packed, "a", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("padding.json", "[" + " " * 20_000_000 + "]")
    with pytest.raises(syntalign.InputError, match="unpack to over 100 times"):
        syntalign.load(packed)
