"""A text's language, its words' lemmas, and how common they are in general. Each comes from a library's word lists."""

import re
from collections.abc import Callable, Mapping
from functools import cache

from syntalign.data.bitext import Text
from syntalign.runtime.jit import cache_folder
from syntalign.runtime.mapped import release_pages
from syntalign.runtime.progress import log
from syntalign.text.languages import as_code, base_of
from syntalign.text.segmenting import SOUTHEAST_ASIAN

_SAMPLED_SENTENCES = 400
_LEAST_PERCENT = 30
_NEEDLESS_SPACE = re.compile(f"(?<=[\u3001-\u9fff{SOUTHEAST_ASIAN}]) ")
_SERBO_CROATIAN = ("bs", "hr", "sh", "sr")
_LEMMA_LISTS = {"no": "nb", "fil": "tl", **dict.fromkeys(_SERBO_CROATIAN, "hbs")}
_FREQUENCY_LISTS = {"no": "nb", "nn": "nb", "tl": "fil", **dict.fromkeys(_SERBO_CROATIAN, "sh")}


def language_of(text: Text) -> str | None:
    """The code that the text states, or else the one that a sample of it plainly shows."""
    if code := as_code(text.language):
        return code
    import pycld2

    words: list[str] = []
    for number in range(0, len(text), len(text) // _SAMPLED_SENTENCES + 1):
        words += filter(str.isprintable, text.sentence(number)[:100])
        release_pages()
    _, _, found = pycld2.detect(_NEEDLESS_SPACE.sub("", " ".join(words)), isPlainText=True)
    # A translated catalogue is full of English names and options, but English text has little of anything else.
    codes = [code for name, code, percent, _ in found if percent >= _LEAST_PERCENT and name[:2] not in ("Un", "X_")]
    return as_code(min(codes, key="en".__eq__, default=None))


@cache
def lemmatizer(language: str | None) -> Callable[[str], str | None]:
    """Gives a word's lemma, or None if the language's list lacks the word. Letter case tells `Sperre` from `sperre`."""
    import simplemma
    from simplemma.strategies import DictionaryLookupStrategy
    from simplemma.strategies.dictionaries import TrieDictionaryFactory
    from simplemma.strategies.dictionaries.dictionary_factory import SUPPORTED_LANGUAGES

    code = _LEMMA_LISTS.get(base := base_of(as_code(language) or ""), base)
    if code not in SUPPORTED_LANGUAGES:
        return lambda word: None
    # Unpacking a list takes longer than aligning a small corpus, so its index is kept.
    if not (folder := cache_folder() / "lemmas" / f"{code}-{simplemma.__version__}").exists():
        log.info(f"Indexing the lemmas of the language {code}. That happens once.")
    lookup = DictionaryLookupStrategy(TrieDictionaryFactory(disk_cache_dir=str(folder)))
    return lambda word: lookup.get_lemma(word, code)


def general_frequencies(language: str | None) -> Mapping[str, float]:
    """The share of general text that each word in lower case makes up, down to a millionth. Empty if none is known."""
    import wordfreq

    code = _FREQUENCY_LISTS.get(base := base_of(as_code(language) or ""), base)
    return wordfreq.get_frequency_dict(code, "small") if code in wordfreq.available_languages("small") else {}


def everyday_names(language: str | None) -> list[str]:
    """What the language calls countries, languages, months and days, by the Unicode CLDR."""
    from babel import Locale, localedata

    if not (code := base_of(as_code(language) or "")).isalpha() or not localedata.exists(code):
        return []
    locale = Locale(code)
    lists = locale.territories, locale.languages, locale.months["format"]["wide"], locale.days["format"]["wide"]
    return [name for names in lists for name in names.values()]


def shared_start(a: str, b: str) -> int:
    """How many first letters two words have in common."""
    return next((place for place, (x, y) in enumerate(zip(a, b, strict=False)) if x != y), min(len(a), len(b)))
