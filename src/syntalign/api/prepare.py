"""Encoding a corpus once, for any number of later runs."""

from syntalign.corpus.prepared import read_prepared, write_prepared
from syntalign.corpus.reading import Corpus, read
from syntalign.data.bitext import Bitext
from syntalign.runtime.output import PathName, check_folder_writable


def prepare(source: Corpus, target: Corpus | None = None, *, output: PathName, threads: int | None = None) -> Bitext:
    """Store a corpus's tokens and trees in a folder, which then stands for the corpus in every call and command.

    To tokenize or parse on the way, pass what `read` returned. The result is the stored corpus, memory-mapped.
    """
    check_folder_writable(output)
    write_prepared(read(source, target, threads=threads), output)
    return read_prepared(output)
