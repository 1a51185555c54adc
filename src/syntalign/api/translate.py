"""Looking words up in what `run` or `embed` wrote."""

from collections.abc import Iterable
from itertools import chain
from pathlib import Path

from syntalign.data.spelling import close_spellings
from syntalign.data.terms import DictionaryRow
from syntalign.data.vectors import Vectors
from syntalign.embedding.bilingual import SOURCE_FILE, TARGET_FILE, BilingualVectors
from syntalign.errors import InputError, UsageError, check_choice
from syntalign.formats.dictionary import DICTIONARY_FILE, read_dictionary
from syntalign.runtime.manifest import newest, why_not_ours, written_together
from syntalign.runtime.output import PathName
from syntalign.runtime.progress import log
from syntalign.runtime.wording import naming_arguments
from syntalign.terminology.dictionary import Lookup, Translator, share_a_space

DIRECTIONS = ("both", "forward", "reverse")


@naming_arguments
def translate(
    folder: PathName, words: str | Iterable[str], *, direction: str = "both", top: int = 5, encoding: str = "utf-8"
) -> list[Lookup]:
    """Find words' best translations in a folder's dictionary, and their nearest words in its vectors.

    Each call reads the folder, so pass all the words at once.

    Args:
        folder: What `run` wrote, or what `embed` wrote, which has no dictionary; or a dictionary as TSV or CSV.
        words: One word or several. Each is tried as written, then in lower case, then in any.
        direction: "forward" takes them as source words, "reverse" as target words, and "both" tries each.
        top: The most translations and the most nearest words to give.
        encoding: The dictionary's encoding, if a spreadsheet saved it in another.

    Returns:
        A `Lookup` for each word, in order; two for a word that both languages have.

    Raises:
        InputError: The folder holds neither dictionary nor vectors, mixes two runs' vectors, or cannot be read.
    """
    check_choice("direction", direction, DIRECTIONS)
    if top < 1:
        raise UsageError(f"top must be 1 or more, not {top}")
    contents = _read_folder(Path(folder), encoding)
    translators = [Translator(way, *contents) for way in ("forward", "reverse") if direction in ("both", way)]
    lookups = []
    for word in [words] if isinstance(words, str) else words:
        found = [lookup for one in translators if (lookup := one.look_up(word, top)).translations or lookup.nearest]
        known = chain.from_iterable(one.words() for one in translators)
        lookups += found or [Lookup(word, None, suggestions=close_spellings(word, known))]
    return lookups


def _read_folder(folder: Path, encoding: str) -> tuple[list[DictionaryRow], list[Vectors]]:
    remedy = "give the folder that `syntalign run` or `syntalign embed` wrote, or a file of `syntalign dictionary`"
    if not folder.exists():
        raise InputError(f"no such folder; {remedy}", folder)
    if not folder.is_dir():
        return list(read_dictionary(folder, encoding)), []
    has_dictionary = (folder / DICTIONARY_FILE).exists()
    has_vectors = (folder / SOURCE_FILE).exists() or (folder / TARGET_FILE).exists()
    if not has_dictionary and not has_vectors:
        inner = sorted({file.parent for name in (DICTIONARY_FILE, SOURCE_FILE) for file in folder.glob(f"*/{name}")})
        if inner:  # As several target languages give.
            remedy = f"give one of its folders, such as {' or '.join(map(str, inner[:3]))}"
        raise InputError(f"this folder holds neither {DICTIONARY_FILE} nor {SOURCE_FILE}; {remedy}", folder)
    both = [DICTIONARY_FILE, SOURCE_FILE]
    # Vectors that the user brought belong to no run.
    if not written_together(folder, both, editable=both[:1]) and not why_not_ours(folder, SOURCE_FILE):
        has_vectors = newest(folder, both) == SOURCE_FILE
        has_dictionary, used = not has_vectors, "vectors" if has_vectors else "dictionary"
        log.warning(f"{folder}: the dictionary and the vectors are from two runs; using only the newer {used}.")
    if not has_dictionary and encoding != "utf-8":
        log.warning("--encoding changes nothing here, since it is for a dictionary.")
    entries = list(read_dictionary(folder / DICTIONARY_FILE, encoding)) if has_dictionary else []
    if not has_vectors:
        return entries, []
    vectors = BilingualVectors.load(folder)
    if not share_a_space(entries, *vectors.sides):
        log.warning(f"{folder}: words lie far from their translations; are both .vec files from one run?")
    return entries, list(vectors.sides)
