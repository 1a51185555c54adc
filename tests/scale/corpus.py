"""A corpus on which any change in the counts shows, and the means to cut it into many chunks."""

import syntalign
from syntalign.api.run import read_sample
from syntalign.data.sampling import sampled

SMALL_CHUNKS = {
    "syntalign.alignment.joint.training._CELLS_IN_A_CHUNK": 400,
    "syntalign.alignment.shared.corpus.CELLS_A_CHUNK": 5000,
    "syntalign.alignment.shared.em._CELLS_A_CHUNK": 5000,
    "syntalign.alignment.syntactic.training._CELLS_A_CHUNK": 4000,
    "syntalign.alignment.decoding._CELLS_IN_A_CHUNK": 3000,
    "syntalign.alignment.decoding._CELLS_IN_A_SEARCHED_CHUNK": 3000,
}
SCHEDULES = {
    "ibm5": "ibm1:1,ibm2:1,hmm:1,ibm3:1,ibm4:1,ibm5:1",
    "diagonal": "diagonal:2",
    **{name: f"ibm1:2,{name}:1" for name in ("syntactic-hmm", "itg", "tree-to-string-clone", "tree-to-tree")},
}


def corpus(pairs=200):
    return sampled(read_sample(), pairs, seed=0)


def outcome(bitext, model="joint", **decoding):
    """Everything that training and aligning give, bit for bit."""
    aligner = syntalign.train(bitext, model=model, schedule=SCHEDULES.get(model), threads=2)
    links = aligner.align(bitext, threads=2, **decoding)
    return aligner.history, list(links), None if links.scores is None else links.scores.tobytes()


def write_corpus(folder, copies=1):
    bitext, paths = read_sample(), [folder / "corpus.en", folder / "corpus.de"]
    for path, text in zip(paths, (bitext.source, bitext.target), strict=True):
        path.write_text("".join(" ".join(text.sentence(n)) + "\n" for n in range(len(text))) * copies, encoding="utf-8")
    return paths
