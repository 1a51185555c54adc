"""Words of the scripts that have no spaces between them, by ICU's word lists."""

import re
from collections.abc import Iterable, Iterator
from itertools import islice

# Thai, Lao, Burmese and Khmer: letters and marks, without digits, punctuation and currency signs.
SOUTHEAST_ASIAN = (
    "\u0e01-\u0e3a\u0e40-\u0e4e\u0e81-\u0ece\u0edc-\u0edf\u1000-\u103f\u1050-\u108f\u1780-\u17d3\u17d7\u17dc\u17dd"
)

_MNEMONIC = re.compile("[_&~]")
_HIRAGANA = re.compile("[\u3041-\u309f]+")
# ICU's lists lack most nouns that end in these, such as 記述子 and 服务器.
_SUFFIXES = frozenset("子符器者性化率員员剂劑剤症炎")
_STACKERS = "\u1039\u17d2"  # Burmese and Khmer write the next consonant below the last.
_NO_SYLLABLE = re.compile("[\u1000-\u1021]\u1037?\u103a")  # A Burmese final consonant.
_BEGIN_LIKE_PARTICLES = ("でした", "でき", "です", "見つか", "見つから")
_NEGATION = re.compile("ず|ない|なく|なかっ|なかった|なけれ|なければ")
_BEFORE_NEGATION = re.compile("[^\u3041-\u309f].*[かがさたばまらわ]")  # A verb's stem, as in 見つから|ない.
_PARTICLES = frozenset("が の を に へ と は も や で か な から まで より など には では とは への として".split())  # noqa: SIM905


def segmented(run: str) -> list[str]:
    """The words of a run of letters in one of those scripts, or of Chinese characters and hiragana."""
    from icu4py.breakers import WordBreaker

    words: list[str] = []
    for piece in _with_mnemonics(WordBreaker(_MNEMONIC.sub("", run), ""), run):
        if words and _continues(words[-1], piece):
            words[-1] += piece
        else:
            words.append(piece)
    return words


def _with_mnemonics(pieces: Iterable[str], run: str) -> Iterator[str]:
    """The pieces as the run writes them."""
    if not _MNEMONIC.search(run):
        yield from pieces
        return
    letters = iter(re.findall(f"{_MNEMONIC.pattern}?.", run))
    for piece in pieces:
        yield "".join(islice(letters, len(piece)))


def _continues(word: str, piece: str) -> bool:
    """ICU leaves a word that it lacks in scraps, such as 開, け, ま and せん for 開けません."""
    if not _HIRAGANA.fullmatch(piece):
        is_suffix = piece in _SUFFIXES and len(word) > 1 and not _HIRAGANA.match(word[-1])
        return is_suffix or word[-1] in _STACKERS or _NO_SYLLABLE.match(piece) is not None
    if word + piece in _BEGIN_LIKE_PARTICLES or word[-1] == "っ" or (word[-1] == "ま" and piece[0] in "しすせ"):
        return True
    if _NEGATION.fullmatch(piece) and _BEFORE_NEGATION.fullmatch(word):
        return True
    if piece in _PARTICLES or word in _PARTICLES:
        return False
    is_ending = len(piece) <= (2 if _HIRAGANA.fullmatch(word) else 1) and _HIRAGANA.match(word[-1]) is not None
    return len(word) == 1 or is_ending
