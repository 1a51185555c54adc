"""The dictionary of words and multiword terms: how links give it, and looking words up in it."""

import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Literal, overload

import numpy as np

from syntalign.counting.linked_words import count_links
from syntalign.data.alignments import Alignments
from syntalign.data.bitext import Bitext, Text
from syntalign.data.frames import frame_of_records
from syntalign.data.ragged import Ragged
from syntalign.data.spelling import known_form
from syntalign.data.tally import ROWS_AT_ONCE, pair_keys, ranks_within, split_keys, sum_by_key
from syntalign.data.terms import DictionaryRow, Term
from syntalign.data.vectors import Neighbour, Vectors, unit_length
from syntalign.data.vocabulary import Vocabulary, unescaped
from syntalign.errors import UsageError
from syntalign.formats.dictionary import format_for, write_dictionary
from syntalign.runtime.mapped import block_slices, mapped_zeros, release_pages, take_in_blocks
from syntalign.runtime.output import PathName, open_output
from syntalign.runtime.output_guard import guard_outputs
from syntalign.runtime.wording import naming_arguments
from syntalign.terminology.casing import cased, written_term
from syntalign.terminology.multiword import AnnotatedText, TermPairs, find_multiword
from syntalign.terminology.ranking import Entries, reverse_scores, scores, worth_listing
from syntalign.terminology.word_kinds import JOINER, have_letters, word_kinds
from syntalign.text.spelling import case_folding, plainly_spelled
from syntalign.text.whole_words import are_cut_short, in_whole_words, onto_verbal_nouns

MAX_TERM_LENGTH = 12

_EXAMPLE_TOKENS = 10
PAIR_BITS = 36
_COMPARED_WORDS = 2000
# A pair that is seen less often has no letter case of its own, unlike `May` beside `Mai` and `may` beside `darf`.
_COUNT_FOR_OWN_CASE = 3
_FEWEST_COMPARED, _MOST_COMPARED = 20, 1000
_LEAST_MEAN_COSINE = 0.25


@dataclass(frozen=True)
class Limits:
    min_count: int = 1
    min_length: int = 1  # Of an entry's longer side.
    max_length: int = 5
    top: int | None = None

    def __post_init__(self) -> None:
        if self.min_count < 1 or (self.top is not None and self.top < 1):
            raise UsageError("--min-count and --top must be 1 or more")
        if not 1 <= self.min_length <= self.max_length <= MAX_TERM_LENGTH:
            raise UsageError(f"--min-length and --max-length must lie from 1 to {MAX_TERM_LENGTH}, in that order")


class Dictionary(Sequence[Term]):
    """What `dictionary` found: the commonest source terms first, function words last, and best translations first."""

    def __init__(
        self, terms: list[Term], languages: tuple[str | None, str | None], files: Sequence[PathName] = ()
    ) -> None:
        """`files` are those of the corpus, which `save` never replaces."""
        self._terms, self._languages, self._files = terms, languages, files

    def __len__(self) -> int:
        return len(self._terms)

    @overload
    def __getitem__(self, index: int) -> Term: ...
    @overload
    def __getitem__(self, index: slice) -> list[Term]: ...
    def __getitem__(self, index: int | slice) -> Term | list[Term]:
        return self._terms[index]

    def __repr__(self) -> str:
        return f"<Dictionary: {len(self):,} entries>"

    def translations(self, term: str) -> list[Term]:
        """A source term's entries, the best first. Letter case does not matter."""
        return list(self._by_source.get(self._fold(unescaped(" ".join(term.split()))), ()))

    @naming_arguments
    def save(self, path: PathName | None = None, *, format: str | None = None) -> None:
        """Write "tsv", "csv", "tbx" or "muse" to a file or standard output. The default goes by the file's suffix."""
        form = format_for(path, format)
        with guard_outputs(inputs=self._files, files=[path]), open_output(path) as stream:
            write_dictionary(self._terms, form, self._languages, stream)

    def to_frame(self, library: str | None = None) -> Any:
        """A row for each entry. `library` is "pandas", "polars" or "pyarrow"; by default the first one installed."""
        return frame_of_records(self._terms, Term, library)

    @cached_property
    def _fold(self) -> Callable[[str], str]:
        return case_folding([term.source for term in self._terms], self._languages[0])

    @cached_property
    def _by_source(self) -> dict[str, list[Term]]:
        by_source = defaultdict(list)
        for term in self._terms:
            by_source[self._fold(term.source)].append(term)
        return by_source


def extract_dictionary(
    bitext: Bitext,
    alignments: Alignments,
    limits: Limits | None = None,
    vectors: Sequence[Vectors] | None = None,
    *,
    every_word: bool = False,
    is_ruled_out: Callable[[str, str], bool] | None = None,
) -> Dictionary:
    """The links must fit the text. Memory follows the distinct pairs of words and phrases, not the text's length.

    `every_word` is for looking words up: a linked word of either side that has no entry gets its best one.
    """
    bitext, alignments, languages = annotated(bitext, alignments)
    limits, texts = limits or Limits(), (bitext.source, bitext.target)
    width, words = limits.max_length, [language.cased.words for language in languages]
    ranks_of_pairs, vectors = example_ranks(bitext, alignments), vectors and _in_order_of(texts, vectors)
    longer, in_whole = find_multiword(bitext, alignments, languages, ranks_of_pairs, width)
    # A word that is translated by several as a whole is not also translated by each of them.
    found = _joined(_word_pairs(alignments, languages, ranks_of_pairs, width, in_whole), longer)
    entries = found.entries
    score, probabilities = scores(entries, words, vectors), np.array(entries.probabilities())
    lengths = np.maximum(*((spellings >= 0).sum(axis=1) for spellings in found.spellings))
    rows = np.flatnonzero((worth_listing(entries, score) | (lengths > 1)) & (entries.counts >= limits.min_count))
    rows = rows[lengths[rows] >= limits.min_length]
    for text, vocabulary, terms, others in zip(texts, words, entries[:2], entries[1::-1], strict=True):
        if text.was_split:  # A user's own tokens are meant.
            rows = rows[~are_cut_short(terms[rows], vocabulary, others[rows], entries.counts[rows])]
    if every_word:
        every = _word_pairs(alignments, languages, ranks_of_pairs, width)
        own = scores(every.entries, words, vectors)
        added = _best_of_unlisted(every.entries, own, entries.sources[rows], entries.targets[rows])
        rows, score = np.append(rows, len(score) + added), np.append(score, own)
        found, probabilities = (
            _joined(found, every),
            np.hstack([probabilities, np.array(every.entries.probabilities())]),
        )
        entries = found.entries
    if is_ruled_out:
        written = (_written(text, spellings[rows]) for text, spellings in zip(texts, found.spellings, strict=True))
        rows = rows[~np.fromiter(map(is_ruled_out, *written), bool, len(rows))]
    ranks = ranks_within(entries.sources[rows], score[rows], entries.counts[rows])
    sources = entries.sources[rows]
    order = np.lexsort((ranks, sources, -entries.source_occurrences[rows], _is_function_word(sources, languages[0])))
    rows = rows[order[ranks[order] < (limits.top or len(rows))]]

    spelled = (_written(text, spellings[rows]) for text, spellings in zip(texts, found.spellings, strict=True))
    numbers = (np.round(column[rows], 6).tolist() for column in (score, *probabilities))
    pairs = found.examples[rows] % (1 << PAIR_BITS)
    examples = *(example_sentences(text, pairs) for text in texts), *files_and_ids(bitext, pairs)
    listed = list(map(Term, *spelled, *numbers, entries.counts[rows].tolist(), *examples))
    return Dictionary(listed, bitext.languages, bitext.files)


def annotated(bitext: Bitext, alignments: Alignments) -> tuple[Bitext, Alignments, list[AnnotatedText]]:
    """The text and its links in whole, plainly spelled words, and each side with its letter case and kinds of words."""
    bitext, alignments = in_whole_words(bitext, alignments)
    alignments = onto_verbal_nouns(bitext, alignments)
    texts = plainly_spelled(bitext.source, bitext.target), plainly_spelled(bitext.target, bitext.source)
    bitext = replace(bitext, source=texts[0], target=texts[1])
    return bitext, alignments, list(map(_language, texts, word_kinds(bitext, alignments)))


def _best_of_unlisted(entries: Entries, score: np.ndarray, *listed: np.ndarray) -> np.ndarray:
    """The row of the best entry of each source and each target word that is not listed on its side."""
    shares = score, reverse_scores(score, entries.counts, entries.sources, entries.targets)
    best = [
        (ranks_within(words, share, entries.counts) == 0) & ~np.isin(words, known)
        for words, share, known in zip((entries.sources, entries.targets), shares, listed, strict=True)
    ]
    return np.flatnonzero(best[0] | best[1])


def _language(text: Text, kinds: np.ndarray) -> AnnotatedText:
    case = cased(text)
    counts = np.bincount(case.word_of, text.word_counts(), len(case.words)).astype(np.int64)
    return AnnotatedText(text, case, kinds, take_in_blocks(case.word_of, text.tokens.values), counts)


def _in_order_of(texts: Sequence[Text], vectors: Sequence[Vectors]) -> Sequence[Vectors]:
    """The two languages' vectors in the corpus's order, whichever way round they were trained."""
    source, target = (text.vocabulary.words[:_COMPARED_WORDS] for text in texts)
    return max(
        [vectors, vectors[::-1]],
        key=lambda pair: sum(word in pair[0] for word in source) + sum(word in pair[1] for word in target),
    )


def _is_function_word(terms: np.ndarray, language: AnnotatedText) -> np.ndarray:
    uses = np.zeros(len(language.counts), np.int64)
    for span in block_slices(len(language.words)):
        np.add.at(uses, language.words[span][language.kinds[span] <= JOINER], 1)
    return np.isin(terms, np.flatnonzero(2 * uses > language.counts))


def example_ranks(bitext: Bitext, alignments: Alignments) -> np.ndarray:
    """Least for short sentences that are translated word for word. A rank's low bits are its pair's number."""
    ranks = mapped_zeros(len(bitext), np.int64)
    for span in block_slices(len(bitext), ROWS_AT_ONCE):
        lengths = np.maximum(bitext.source.tokens.lengths_in(span), bitext.target.tokens.lengths_in(span)).clip(1)
        linked = np.minimum(np.diff(alignments.offsets[span.start : span.stop + 1]) / lengths, 1)
        costs = np.abs(np.log(lengths / _EXAMPLE_TOKENS)) - 2 * linked
        ranks[span] = (np.rint(costs * 1e6).astype(np.int64) << PAIR_BITS) + np.arange(span.start, span.stop)
    return ranks


def _joined(first: TermPairs, second: TermPairs) -> TermPairs:
    entries = Entries(*map(np.concatenate, zip(first.entries, second.entries, strict=True)))
    sources, targets = map(np.concatenate, zip(first.spellings, second.spellings, strict=True))
    return TermPairs(entries, (sources, targets), np.concatenate([first.examples, second.examples]))


def _word_pairs(
    alignments: Alignments,
    languages: list[AnnotatedText],
    ranks: np.ndarray,
    width: int,
    skipped: np.ndarray | None = None,
) -> TermPairs:
    """Sum the links over letter case, and leave out numbers and punctuation."""
    spelled = [replace(one.text, tokens=Ragged(one.cased.spellings, one.text.tokens.offsets)) for one in languages]
    links = count_links(Bitext(spelled[0], spelled[1]), alignments, ranks, skipped=skipped)
    is_word = [have_letters(language.text.vocabulary.words) for language in languages]
    links = links.taken(is_word[0][links.sources] & is_word[1][links.targets])
    folded = pair_keys(languages[0].cased.word_of[links.sources], languages[1].cased.word_of[links.targets])
    commonest = np.flatnonzero(ranks_within(folded, links.counts) == 0)
    commonest = commonest[np.argsort(folded[commonest])]
    has_own_case = links.counts[commonest] >= _COUNT_FOR_OWN_CASE
    pairs, counts, weights, examples = sum_by_key([(folded, *links[2:])], (np.add, np.add, np.minimum))
    words = split_keys(pairs)
    spellings = np.full((2, len(pairs), width), -1, np.int32)
    for side, language in enumerate(languages):
        spellings[side, :, 0] = np.where(has_own_case, links[side][commonest], language.cased.usual[words[side]])
    occurrences = (language.counts[ids] for language, ids in zip(languages, words, strict=True))
    return TermPairs(Entries(*words, counts, weights, *occurrences), (spellings[0], spellings[1]), examples)


def _written(text: Text, spellings: np.ndarray) -> Iterator[str]:
    words = text.vocabulary.words
    for row in spellings.tolist():
        yield unicodedata.normalize("NFC", written_term([words[word] for word in row if word >= 0]))


def example_sentences(text: Text, numbers: np.ndarray) -> Iterator[str]:
    sentences = {}
    for number in np.unique(numbers).tolist():
        sentences[number] = " ".join(text.sentence(number) if text.written is None else text.written[number].split())
        release_pages()
    return map(sentences.__getitem__, numbers.tolist())


def files_and_ids(bitext: Bitext, numbers: np.ndarray) -> tuple[Iterator[str], Iterator[str | int]]:
    origins = {}
    for number in np.unique(numbers).tolist():
        origins[number] = bitext.file_and_id(number)
        release_pages()
    # A file's name may be no UTF-8.
    names = {file: (file or "").encode(errors="backslashreplace").decode() for file, _ in set(origins.values())}
    found = list(map(origins.__getitem__, numbers.tolist()))
    return (names[file] for file, _ in found), (key for _, key in found)


@dataclass(frozen=True)
class Lookup:
    """What a folder knows of one word in one direction.

    Attributes:
        word: The word as it was asked for.
        direction: "forward" for a source word, "reverse" for a target word, None for a word that is not known.
        translations: Dictionary entries, the best first. An entry's `target` is the translation in either direction.
        nearest: The other language's words with the nearest vectors.
        suggestions: For a word that is not known, known ones that are spelled like it.
    """

    word: str
    direction: Literal["forward", "reverse"] | None
    translations: list[DictionaryRow] = field(default_factory=list)
    nearest: list[Neighbour] = field(default_factory=list)
    suggestions: list[str] = field(default_factory=list)


class Translator:
    """A dictionary's entries and the source and target vectors, if any, turned to translate in one direction."""

    def __init__(
        self, direction: Literal["forward", "reverse"], entries: Sequence[DictionaryRow], vectors: Sequence[Vectors]
    ) -> None:
        self._direction, self._entries = direction, entries
        self._side = int(direction == "reverse")
        self._vectors = vectors[::-1] if self._side else vectors
        terms = [entry.target if self._side else entry.source for entry in entries]
        self._fold, self._rows = case_folding(terms), defaultdict(list)
        for row, term in enumerate(terms):
            self._rows[self._fold(term)].append(row)

    def look_up(self, word: str, top: int) -> Lookup:
        """Entries that spell the word as it is given, or else in lower case, hide those in another letter case."""
        entries = [self._entry(row) for row in self._rows.get(self._fold(unescaped(word)), ())]
        spelling = known_form(word, {entry.source for entry in entries})
        entries = [entry for entry in entries if spelling in (None, entry.source)]
        entries.sort(key=lambda entry: (-entry.score, -entry.count))
        has_vector = self._vectors and word in self._vectors[0]
        nearest = self._vectors[1].nearest(self._vectors[0][word], top=top) if has_vector else []
        return Lookup(word, self._direction, entries[:top], nearest)

    def words(self) -> list[str]:
        spellings = (self._entries[rows[0]][self._side] for rows in self._rows.values())
        return [*(self._vectors[0] if self._vectors else ()), *map(str, spellings)]

    def _entry(self, row: int) -> DictionaryRow:
        source, target, _, count = entry = self._entries[row]
        return DictionaryRow(target, source, float(self._reverse_scores[row]), count) if self._side else entry

    @cached_property
    def _reverse_scores(self) -> np.ndarray:
        sources, targets, scores, counts = zip(*self._entries, strict=True)
        ids = (Vocabulary.encode(terms)[1] for terms in (sources, targets))
        return reverse_scores(np.array(scores), np.array(counts), *ids)


def share_a_space(entries: Sequence[DictionaryRow], source: Vectors, target: Vectors) -> bool:
    """False if the vectors of the first, sure entries are unrelated. This needs no record of who wrote them."""
    sure = (entry for entry in entries[:_MOST_COMPARED] if entry.score >= 0.5)
    pairs = [(source[word], target[other]) for word, other, *_ in sure if word in source and other in target]
    if len(pairs) < _FEWEST_COMPARED:
        return True
    return bool(unit_length(np.array(pairs)).prod(axis=1).sum(axis=1).mean() >= _LEAST_MEAN_COSINE)
