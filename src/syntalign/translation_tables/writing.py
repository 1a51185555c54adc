"""The files of each kind of table, and writing those that were asked for."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

from syntalign.data.alignments import Alignments
from syntalign.data.bitext import Bitext
from syntalign.errors import UsageError, check_choice
from syntalign.runtime.fingerprint import fingerprint
from syntalign.runtime.output import open_output, output_folder
from syntalign.translation_tables import moses
from syntalign.translation_tables.phrase_table import MAX_PHRASE_LENGTH, PhraseSource
from syntalign.translation_tables.word_table import count_words

FILES = {
    "lex": ("lex.f2e", "lex.e2f"),
    "shortlist": ("lex.s2t", "lex.t2s"),
    "extract": ("extract", "extract.inv"),
    "phrase-table": ("phrase-table",),
}
USUAL_KINDS = ("lex", "shortlist", "phrase-table")


def named_kinds(kinds: str | Iterable[str]) -> tuple[str, ...]:
    listed = kinds if isinstance(kinds, str) else ",".join(kinds)
    return tuple(dict.fromkeys(listed.lower().replace(",", " ").split()))


@dataclass(frozen=True)
class TableOptions:
    """Which tables to write. Bad options are refused at once."""

    folder: Path
    kinds: tuple[str, ...]
    max_length: int = 7
    top: int = 100
    memory: int = 512

    def __post_init__(self) -> None:
        for kind in self.kinds or ("",):
            check_choice("kind of table", kind, FILES)
        if not 1 <= self.max_length <= MAX_PHRASE_LENGTH:
            raise UsageError(f"the longest phrase must have from 1 to {MAX_PHRASE_LENGTH} words, not {self.max_length}")
        if min(self.top, self.memory) < 1:
            raise UsageError(f"top and memory must be 1 or more, not {min(self.top, self.memory)}")

    @property
    def names(self) -> list[str]:
        return [name for kind in self.kinds for name in FILES[kind]]

    def write(self, bitext: Bitext, alignments: Alignments) -> None:
        """Tables of other kinds stay in the folder only if they are of the same corpus and links."""
        every, origin = list(chain(*FILES.values())), fingerprint((bitext, alignments.links, alignments.offsets))
        with output_folder(self.folder, supersedes=every, origin=origin) as partial:
            if "shortlist" in self.kinds:
                self._write_shortlists(bitext, alignments, partial)
            if self.kinds != ("shortlist",):
                self._write_for_moses(bitext, alignments, partial)

    def _write_shortlists(self, bitext: Bitext, alignments: Alignments, folder: Path) -> None:
        as_written = [moses.in_sorted_order(text.vocabulary, str) for text in (bitext.source, bitext.target)]
        table = count_words(bitext, alignments, as_written)
        for side, name in enumerate(FILES["shortlist"]):
            with open_output(folder / name) as stream:
                moses.write_shortlist(table, side, self.top, stream)

    def _write_for_moses(self, bitext: Bitext, alignments: Alignments, folder: Path) -> None:
        escaped = [moses.in_sorted_order(text.vocabulary, moses.escaped) for text in (bitext.source, bitext.target)]
        table = count_words(bitext, alignments, escaped)
        source_end, target_end = (words.index[moses.DIVIDER] for words in table.words)
        phrases = PhraseSource(bitext, alignments, escaped, (source_end, target_end), self.max_length)
        writer = moses.PhraseWriter(table.words)
        if "lex" in self.kinds:
            for side, name in enumerate(FILES["lex"]):
                with open_output(folder / name) as stream:
                    moses.write_lexical_table(table, side, stream)
        if "extract" in self.kinds:
            direct_name, inverse_name = FILES["extract"]
            with open_output(folder / direct_name) as direct, open_output(folder / inverse_name) as inverse:
                for rows in phrases.occurrences():
                    writer.write(rows, direct)
                    writer.write(rows, inverse, inverse=True)
        if "phrase-table" in self.kinds:
            with open_output(folder / FILES["phrase-table"][0]) as stream:
                for rows in phrases.scored(table, self.memory << 20, folder):
                    writer.write(rows, stream)
