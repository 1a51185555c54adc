"""Pairs that break a glossary: a term has none of its accepted translations, or has a forbidden one."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import product

import numpy as np

from syntalign.data.bitext import Bitext
from syntalign.data.findings import Remark, TokenRuns
from syntalign.data.terms import ACCEPTED, FORBIDDEN, FORBIDDEN_SOURCE, REJECTED
from syntalign.data.vocabulary import fold
from syntalign.formats.glossary import GlossaryEntry
from syntalign.runtime.mapped import release_pages
from syntalign.runtime.progress import progress
from syntalign.terminology.finding import TermFinder, TermMatch
from syntalign.text.lemmas import language_of
from syntalign.text.tokenizing import tokenize

_MOST_NAMED = 4
_SHORTEST_STEM = 4
_QUOTES = frozenset("\"'`‘’‚“”„«»‹›「」")
# As people type terms: "Datei / Dokument", "Fenster (das)", "Datei(en)". Not "TCP/IP", "1,5" or "open()".
_SURE_DIVIDER = re.compile(r"\s+/\s+|[;\n；]")
_LIKELY_DIVIDER = re.compile(rf"{_SURE_DIVIDER.pattern}|,\s|[，、]|(?<=[^\W\d]{{4}})[/,](?=[^\W\d]{{4}})")
_ASIDE = re.compile(r"\s*[(\[（][^()\[\]（）]+[)\]）]")
_OF_FORBIDDEN_TERMS = re.compile(
    r"forbid|deprecated|prohibited|banned|avoid|black.?list|not.?recommended|(?:not|n['’]t|never).?use", re.IGNORECASE
)
_FLAGS = {"x": True, "yes": True, "true": True, "1": True, "no": False, "false": False, "0": False}


def binding(entries: Iterable[GlossaryEntry]) -> list[GlossaryEntry]:
    """The entries, and those that a column such as "Do not use" adds by naming terms, or changes by a tick."""
    found = []
    for entry in entries:
        cells = [cell.strip() for title, cell in entry.notes if _OF_FORBIDDEN_TERMS.search(title)]
        is_ticked = any(_FLAGS.get(cell.lower()) for cell in cells)
        found.append(entry._replace(status=FORBIDDEN) if is_ticked else entry)
        named = [cell for cell in cells if cell.lower() not in _FLAGS and any(map(str.isalpha, cell))]
        terms = (term.strip() for cell in named for term in _LIKELY_DIVIDER.split(cell) if term.strip())
        found += (entry._replace(target=term, status=FORBIDDEN, notes=()) for term in terms)
    return found


def _as_typed(entry: GlossaryEntry) -> Iterator[GlossaryEntry]:
    """An entry for each term that its cells may stand for, and for the cells as they are.

    A further accepted translation can only excuse a pair, so those are read freely. Sources and forbidden terms accuse
    it: "file (verb)" is not "file", and "input/output" is not "input".
    """
    sources, targets = _SURE_DIVIDER.split(entry.source), _SURE_DIVIDER.split(entry.target)
    if entry.status == ACCEPTED:
        targets = _LIKELY_DIVIDER.split(_ASIDE.sub("", entry.target))
    for source, target in dict.fromkeys(product([entry.source, *sources], [entry.target, *targets])):
        if source.strip() and target.strip():
            yield entry._replace(source=source.strip(), target=target.strip())


@lru_cache(1 << 16)
def _words_in(token: str) -> Sequence[str]:
    """Raw lines that were not tokenized have "report," and "l'accord", which hold terms all the same."""
    return (token,) if token.isalnum() else tokenize(token) or (token,)


def _words(tokens: list[str]) -> list[str]:
    return [word for token in tokens for word in _words_in(token)]


def _as_tokens(runs: TokenRuns, tokens: list[str]) -> TokenRuns:
    """From runs of their `_words`."""
    places = [place for place, token in enumerate(tokens) for _ in _words_in(token)]
    return tuple((places[start], places[stop - 1] + 1) for start, stop in runs)


class RequiredTerms:
    """An entry that nobody has decided on asks for nothing, but its term still wins over a shorter one inside it."""

    def __init__(self, entries: Sequence[GlossaryEntry], bitext: Bitext) -> None:
        entries = [entry for entry in entries if entry.status != REJECTED and entry.source and entry.target]
        self._bitext, self._typed = bitext, {entry.target for entry in entries}
        entries = [each for entry in entries for each in _as_typed(entry)]
        sources = {fold(entry.source): entry.source for entry in reversed(entries)}
        source_numbers = {term: number for number, term in enumerate(sources)}
        self._sources, self._targets = list(sources.values()), list(dict.fromkeys(entry.target for entry in entries))
        target_numbers = {term: number for number, term in enumerate(self._targets)}
        # The numbers of the targets: by concept, and then by the number of the source.
        of_concepts = defaultdict[tuple[str, str], list[int]](list)
        self._accepted, self._forbidden = defaultdict[int, dict[int, None]](dict), defaultdict[int, set[int]](set)
        for entry in entries:
            of_concepts[entry.concept or f"\0{fold(entry.source)}", entry.status].append(target_numbers[entry.target])
        for entry in entries:
            source, concept = source_numbers[fold(entry.source)], entry.concept or f"\0{fold(entry.source)}"
            if entry.status in (ACCEPTED, FORBIDDEN, FORBIDDEN_SOURCE):
                self._accepted[source].update(dict.fromkeys(of_concepts[concept, ACCEPTED]))
                self._forbidden[source].update(of_concepts[concept, FORBIDDEN])
            if entry.status == FORBIDDEN_SOURCE and not of_concepts[concept, ACCEPTED]:
                self._accepted[source][target_numbers[entry.target]] = None
        for entry in entries:  # What is said of this very source outranks what is said of its synonyms.
            source, target = source_numbers[fold(entry.source)], target_numbers[entry.target]
            if entry.status == ACCEPTED:
                self._forbidden[source].discard(target)
        for source, targets in self._forbidden.items():
            self._accepted[source] = {target: None for target in self._accepted[source] if target not in targets}
        self._in_source = TermFinder(self._sources, language_of(bitext.source))
        self._in_target = TermFinder(self._targets, language_of(bitext.target))
        # A list of lemmas gives a word one: Russian `имени` is a preposition there. It is still much like `имена`.
        self._stems = defaultdict[int, set[str]](set)
        for word in (word for token in bitext.target.vocabulary.words for word in _words_in(token)):
            for match in self._in_target.find([word]) if word.isalpha() and len(word) > _SHORTEST_STEM else ():
                self._stems[match.term].add(fold(word)[:-1])

    def settles(self, term: str) -> bool:
        """Whether the glossary says how to translate this term."""
        words = term.split()
        return any(self._accepted[match.term] for match in self._in_source.find(words) if match[1:] == (0, len(words)))

    def remarks(self, skipped: np.ndarray) -> Iterator[Remark]:
        with progress("Checking terms", len(skipped)) as advance:
            for pair in range(len(skipped)):
                source = [] if skipped[pair] else self._bitext.source.sentence(pair)
                if found := self._in_source.find(words := _words(source)):
                    target = self._bitext.target.sentence(pair)
                    for own in self._remarks_on(pair, words, _words(target), self._outermost(found)):
                        yield own._replace(source=_as_tokens(own.source, source), target=_as_tokens(own.target, target))
                advance(1)
                release_pages()

    def _remarks_on(self, pair: int, source: list[str], target: list[str], found: list[TermMatch]) -> Iterator[Remark]:
        found = [match for match in found if not is_kept_as_code(source, match.start, match.stop, target)]
        allowed = {each for match in found for each in self._accepted[match.term]}
        in_target = self._in_target.find(target) if any(self._forbidden[match.term] for match in found) else []
        # A forbidden word may be part of a right translation, of this term or of another in the sentence.
        right = [match for match in in_target if match.term in allowed]
        told = set[tuple[int, int]]()
        for term in dict.fromkeys(match.term for match in found):
            runs = tuple(match[1:] for match in found if match.term == term)
            if told.issuperset(runs) or not (self._accepted[term] or self._forbidden[term]):
                continue
            # `file` and `files` may both be entries, and then both fit.
            alike = [match.term for match in found if match[1:] in runs]
            accepted = list(dict.fromkeys(each for other in alike for each in self._accepted[other]))
            named = [self._targets[each] for each in accepted if self._targets[each] in self._typed]
            named = named or [self._targets[each] for each in accepted]
            wanted = " or ".join(f'"{each}"' for each in named[:_MOST_NAMED])
            wrong = [
                match
                for match in in_target
                if match.term in self._forbidden[term]
                and not any(other.start <= match.start and match.stop <= other.stop for other in right)
            ]
            is_missing = bool(accepted) and not any(self._holds(each, target) for each in accepted)
            if wrong := wrong or (self._in_compounds(self._forbidden[term], target) if is_missing else []):
                reason = f'"{self._targets[wrong[0].term]}" is forbidden for "{self._sources[term]}"'
                reason += f"; the glossary has {wanted}" * bool(wanted)
                yield Remark("forbidden-term", pair, reason, runs, tuple(match[1:] for match in wrong), term)
            elif is_missing:
                reason = f'the glossary has {wanted} for "{self._sources[term]}", which the target lacks'
                yield Remark("missing-term", pair, reason, runs, group=term)
            else:
                continue
            told.update(runs)

    def _holds(self, term: int, target: list[str]) -> bool:
        return self._in_target.may_hold(term, target) or any(fold(word)[:-1] in self._stems[term] for word in target)

    def _in_compounds(self, terms: set[int], target: list[str]) -> list[TermMatch]:
        long = [term for term in sorted(terms) if len(self._targets[term]) > _SHORTEST_STEM]
        return [
            TermMatch(term, place, place + 1)
            for place, word in enumerate(target)
            for term in long
            if fold(self._targets[term]) in fold(word)
        ]

    def _outermost(self, found: list[TermMatch]) -> list[TermMatch]:
        """`line` lies within `command line`, and within the one token `command-line`."""

        def is_within(inner: TermMatch, outer: TermMatch) -> bool:
            if inner[1:] == outer[1:]:
                sizes = [len(self._sources[match.term].replace("-", " ").split()) for match in (inner, outer)]
                return sizes[0] < sizes[1]
            return outer.start <= inner.start and inner.stop <= outer.stop

        return [match for match in found if not any(is_within(match, other) for other in found)]


def is_kept_as_code(source: list[str], start: int, stop: int, target: list[str]) -> bool:
    """Whether the words are an option or a keyword, which the target repeats: --file, FILE, 'file', a/file."""
    own = source[start:stop]
    if not all(token in target for token in own):
        return False
    if any(not token.isalpha() or token.isupper() for token in own):
        return True
    if start and source[start - 1] in _QUOTES and _QUOTES.intersection(target):
        return True
    around = (source[max(start - 1, 0) : stop], source[start : stop + 1])
    return any(
        len(run) > len(own) and set("".join(run)) & set("-/=_$\\") and "\0".join(run) in "\0".join(target)
        for run in around
    )
