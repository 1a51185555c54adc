"""From two documents, or two folders of them, to their pairs of sentences."""

import os
import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from syntalign.data.raw_sentences import RawSentences
from syntalign.documents.names import FilePair, named_languages, pair_folders, shared_name, unread_files
from syntalign.documents.pairs import AlignedDocuments, SentencePairs, shared_languages
from syntalign.documents.paragraphs import HEADING, TIME, Content
from syntalign.documents.reading import is_document, read_content, require, suffix_of
from syntalign.documents.splitting import Document, split_content
from syntalign.documents.subtitles import is_sound
from syntalign.errors import InputError, UsageError
from syntalign.runtime.output import PathName
from syntalign.runtime.progress import log, progress
from syntalign.sentence_alignment.beads import CONFIDENT, Beads
from syntalign.text.languages import LanguagePair, as_code, same_language
from syntalign.text.lines import check_encoding, display_name, read_blocks

if TYPE_CHECKING:
    from syntalign.sentence_alignment.encoder_scores import Encode

# Known terms and their counts, once the two languages are known.
Translations = Callable[[tuple[str | None, str | None]], Iterable[tuple[str, str, float]]]

# Text that was left untranslated has a confidence below this, and belongs in no memory or corpus.
UNTRANSLATED = 0.01

_SECTION_NUMBER = re.compile(r"\d{1,2}((?:\.\d{1,2})*)[.)]?\s+(?:[-–—]\s+)?(?=\w)")
_SAMPLED_TEXTS, _SAMPLED_CHARACTERS = 60, 200


@dataclass(frozen=True)
class DocumentFiles:
    """Which file translates which. It is known before any is read."""

    pairs: list[FilePair]
    unmatched: list[Path]
    folders: tuple[PathName, PathName] | None

    @classmethod
    def of(cls, source: PathName, target: PathName | None, languages: LanguagePair | None) -> "DocumentFiles":
        if target is None and not Path(source).is_dir():
            raise UsageError(f"give the translation of {source} too; only a folder can hold both languages")
        target = source if target is None else target
        are_folders = Path(source).is_dir(), Path(target).is_dir()
        if all(are_folders):
            return cls(*pair_folders(source, target, languages), (source, target))
        if any(are_folders) and Path(source).exists() and Path(target).exists():
            raise UsageError(f"one of {source} and {target} is a folder; give two documents, or two folders")
        if os.fspath(source) == os.fspath(target) == "-":
            raise UsageError("standard input can be read only once; give a file for one of the two documents")
        return cls([FilePair(shared_name(source, target), source, target)], [], None)

    @property
    def files(self) -> list[PathName]:
        return [*(file for pair in self.pairs for file in pair[1:]), *self.unmatched]

    def name(self, file: PathName, side: int) -> str:
        """What results call a file. The folders above it are nobody's business who is sent them."""
        folder = self.folders[side] if self.folders else Path(file).parent
        name = display_name(Path(file).relative_to(folder).as_posix())
        return os.fsencode(name).decode(errors="replace")


def align_files(
    files: DocumentFiles,
    *,
    languages: LanguagePair | None = None,
    encoding: str = "utf-8",
    lines: bool = False,
    needs_languages: bool = True,
    threshold: float = UNTRANSLATED,
    translations: Translations = lambda languages: (),
    encode: "Encode | None" = None,
    threads: int | None = None,
) -> SentencePairs:
    """`needs_languages=False` spares guessing those of text that is split already."""
    from syntalign.sentence_alignment.aligning import align_documents

    check_encoding(encoding)
    for file in files.unmatched:
        log.warning(f"{file}: no partner was found for this file")
    for file in unread_files(files.folders or ()):
        log.warning(f"{file}: this format is not read; save the file as PDF, docx or text to have it paired")
    documents = _read(files, languages, encoding, lines, needs_languages)
    evidence, known = [(one.evidence(), other.evidence()) for one, other in documents], shared_languages(documents)
    found = align_documents(evidence, translations=translations(known), encode=encode, threads=threads)
    aligned = []
    if low := sum(int(_is_below(beads, threshold).sum()) for beads in found):
        reason = "the translation merely repeats the original" if threshold == UNTRANSLATED else "confidence is too low"
        log.info(f"In {low:,} place{'s' * (low > 1)} {reason}; those sentences count as without a partner.")
    for pair, (source, target), beads in zip(files.pairs, documents, found, strict=True):
        if not beads.parallel:
            log.warning(
                f"{display_name(pair.source)} and {display_name(pair.target)} do not seem to translate each other, "
                "so none of their sentences is paired. Check that they are one document in two languages."
            )
        if TIME in (source.unit, target.unit):
            beads = _with_sounds_apart(beads, source, target)
        beads = _with_blank_lines(_without_doubtful(beads, threshold), source, target)
        _drop_one_sided_numbers(source, target, ((one, other) for one, other, _ in beads))
        _drop_one_sided_numbers(target, source, ((other, one) for one, other, _ in beads))
        aligned.append(AlignedDocuments(display_name(pair.source), source, target, beads))
    return SentencePairs(aligned, files.unmatched, files.files)


def summary(pairs: SentencePairs) -> str:
    filled = np.concatenate([each.filled() for each in pairs._documents])
    source, target = filled[~filled.all(axis=1)].sum(axis=0).tolist()
    count, doubtful = len(pairs._documents), np.count_nonzero(pairs.confidences < CONFIDENT)
    languages = " ({} and {})".format(*pairs.languages) if all(pairs.languages) else ""
    return (
        f"Found {len(pairs):,} pair{'s' * (len(pairs) != 1)} of sentences{languages}"
        + f" in {count:,} pairs of documents" * (count > 1)
        + f", {doubtful:,} of them doubtful. Without a partner: {source:,} of the source, {target:,} of the target."
    )


def _read(
    files: DocumentFiles, languages: LanguagePair | None, encoding: str, lines: bool, needs_languages: bool
) -> list[tuple[Document, Document]]:
    given = [as_code(name) for name in languages or ()]
    if None in given:
        raise UsageError(f"--languages needs two codes or names of languages, as in en,de, and not {languages}")
    named = [given or named_languages(*pair[1:]) if needs_languages or given else [None, None] for pair in files.pairs]
    if given and not files.folders:
        for file, code, own in zip(files.files, given, named_languages(*files.files), strict=True):
            if code and own and not same_language(code, own):
                log.warning(f"{file} is taken for {code}, as --languages says, though its name suggests {own}.")
    sides = []
    with progress("Reading", 2 * len(files.pairs)) as advance:
        for side in (0, 1):
            paths = [(pair.source, pair.target)[side] for pair in files.pairs]
            texts: list[Content | RawSentences] = []
            for path in paths:
                texts.append(_read_lines(path, encoding) if lines else read_content(path, encoding))
                advance(1)
            codes = [pair[side] for pair in named]
            if None in codes and needs_languages:
                guess = _guess([text for text, code in zip(texts, codes, strict=True) if code is None])
                codes = [code or guess for code in codes]
            sides.append(list(map(_document, texts, (files.name(path, side) for path in paths), codes)))
            if not any(len(document.filled) for document in sides[-1]):
                raise InputError("there is no text in it", display_name(files.folders[side] if files.folders else path))
    return list(zip(*sides, strict=True))


def _document(text: Content | RawSentences, name: str, language: str | None) -> Document:
    if isinstance(text, RawSentences):
        return Document.from_lines(name, language, text)
    return split_content(text, name, language)


def _read_lines(path: PathName, encoding: str) -> RawSentences:
    if is_document(path, encoding) and suffix_of(path) != ".md":
        raise UsageError(f"{path} is a document, and --lines is for plain text with a sentence on each line")
    lines = RawSentences()
    for block in read_blocks(path, encoding):
        lines.add_lines(block)
    return lines


def _guess(texts: Sequence[Content | RawSentences]) -> str | None:
    """One language for all. What the files say of themselves counts if their words agree, or are too few to tell."""
    require("pycld2", "without --languages, telling a text's language")
    import pycld2

    step = max(len(texts) // _SAMPLED_TEXTS, 1)
    sample = " ".join(chain.from_iterable(_sample(text, min(len(texts), 20)) for text in texts[::step]))
    is_reliable, _, found = pycld2.detect("".join(filter(str.isprintable, sample)), isPlainText=True)
    name, code = found[0][:2]
    guess = as_code(code) if is_reliable and name != "Unknown" and not name.startswith("X_") else None
    stated = Counter(as_code(text.language) for text in texts if isinstance(text, Content) and text.language)
    for code, _ in stated.most_common(1):
        if code and (guess is None or same_language(code, guess)):
            return code
    return guess


def _sample(text: Content | RawSentences, files: int) -> Iterable[str]:
    count = _SAMPLED_TEXTS // files
    if isinstance(text, RawSentences):
        return (line[:_SAMPLED_CHARACTERS] for line in text[:: max(len(text) // count, 1)])
    paragraphs = text.paragraphs[:: max(len(text.paragraphs) // count, 1)]
    return ("".join(piece.text for piece in islice(each.pieces, 9))[:_SAMPLED_CHARACTERS] for each in paragraphs)


def _is_below(beads: Beads, threshold: float) -> np.ndarray:
    return np.diff(beads.corners, axis=0).all(axis=1) & (beads.confidences.astype(float).round(3) < threshold)


def _without_doubtful(beads: Beads, threshold: float) -> Beads:
    """The sentences of a pair below the threshold each lose their partner."""
    are_low = _is_below(beads, threshold)
    if not are_low.any():
        return beads
    corners, confidences = [(0, 0)], []
    for (source, target, confidence), is_low in zip(beads, are_low.tolist(), strict=True):
        if is_low:
            steps = [(k + 1, target.start) for k in source] + [(source.stop, k + 1) for k in target]
            corners += steps
            confidences += [0.0] * len(steps)
        else:
            corners.append((source.stop, target.stop))
            confidences.append(confidence)
    return Beads(np.array(corners), np.array(confidences), beads.parallel)


def _drop_one_sided_numbers(document: Document, other: Document, beads: Iterable[tuple[range, range]]) -> None:
    """Automatic numbers of sections are not read, so where the other side has those, the typed ones go too."""
    numbers = {}
    for own, others in beads if document.kinds else ():
        if own and others and document.starts_paragraph[k := own[0]]:
            found = _SECTION_NUMBER.match(document.texts[k])
            is_section = found and (found[1] or document.kind(k) == HEADING)
            if found and is_section and not any(map(str.isdecimal, other.text(others)[:20])):
                numbers[k] = found
    # Only a habit tells them from numbers that the translator spelled out.
    if sum(bool(found[1]) for found in numbers.values()) > 2:
        texts = enumerate(document.texts)
        document.texts = RawSentences(text[numbers[k].end() :] if k in numbers else text for k, text in texts)


def _with_sounds_apart(beads: Beads, source: Document, target: Document) -> Beads:
    """A sound that only one side describes is no part of the speech beside it."""

    def speech(document: Document, sentences: range) -> range:
        spoken = [k for k in sentences if document.unit != TIME or not is_sound(document.texts[k])]
        return range(spoken[0], spoken[-1] + 1) if spoken else sentences[:0]

    corners, confidences = [(0, 0)], []

    def leave_unpaired(to_source: int, to_target: int, confidence: float) -> None:
        i, j = corners[-1]
        steps = [(k + 1, j) for k in range(i, to_source)] + [(to_source, k + 1) for k in range(j, to_target)]
        corners.extend(steps)
        confidences.extend([confidence] * len(steps))

    for one, other, confidence in beads:
        spoken = speech(source, one), speech(target, other)
        if not all(spoken) or (spoken[0] == one) == (spoken[1] == other):
            spoken = one, other
        leave_unpaired(spoken[0].start, spoken[1].start, confidence)
        corners.append((spoken[0].stop, spoken[1].stop))
        confidences.append(confidence)
        leave_unpaired(one.stop, other.stop, confidence)
    return Beads(np.array(corners), np.array(confidences), beads.parallel)


def _with_blank_lines(beads: Beads, source: Document, target: Document) -> Beads:
    """Count in lines again. Blank ones between two beads face each other, or else nothing."""
    if len(source.filled) == len(source) and len(target.filled) == len(target):
        return beads
    sources, targets = ([*side.filled.tolist(), len(side)] for side in (source, target))
    corners, confidences = [(0, 0)], []

    def pass_blanks(to_source: int, to_target: int) -> None:
        while corners[-1] != (to_source, to_target):
            corners.append((min(corners[-1][0] + 1, to_source), min(corners[-1][1] + 1, to_target)))
            confidences.append(1.0)

    for one, other, confidence in beads:
        pass_blanks(sources[one.start], targets[other.start])
        i, j = corners[-1]
        corners.append((sources[one[-1]] + 1 if one else i, targets[other[-1]] + 1 if other else j))
        confidences.append(confidence)
    pass_blanks(len(source), len(target))
    return Beads(np.array(corners), np.array(confidences), beads.parallel)
