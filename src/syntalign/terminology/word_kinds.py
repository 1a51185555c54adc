"""The part that each token can play in a term.

Tags say so where a text has them. Without tags, English has a list of function words, and any other language learns its
own from the links: they are the words that go with the other side's function words, or with nothing.
"""

from collections.abc import Sequence

import numpy as np

from syntalign.counting.stretches import stretches
from syntalign.data.alignments import Alignments
from syntalign.data.bitext import Bitext, Text
from syntalign.data.trees import Trees
from syntalign.data.vocabulary import fold

# Function words and punctuation that no term holds; those that may stand inside one; content words that no term holds,
# such as verbs; and the words that terms are made of.
STOP, JOINER, OTHER, MODIFIER, NOUN = range(5)

# Universal, Penn and STTS tags.
_TAGS_OF_A_KIND = {
    NOUN: "NOUN PROPN NN NNS NNP NNPS NE",
    MODIFIER: "ADJ JJ ADJA ADJD",
    OTHER: "VERB ADV NUM X VB VBD VBG VBN VBP VBZ RB JJR JJS CD FW VVFIN VVINF VVPP CARD",
    JOINER: "ADP DET IN DT POS APPR APPRART ART",
}
_TAGS = {tag: kind for kind, tags in _TAGS_OF_A_KIND.items() for tag in tags.split()}
# A participle with one of these relations acts as an adjective: UD's and spaCy's English, then spaCy's German.
_ATTRIBUTES = ("amod", "compound", "nk")
_HYPHENS = ("-", "‐", "‑")

_BEFORE_VERBS = """i you he she it we they who to not n't will would shall should can could may might must do does did
    'll 'd 've 'm 're have has had please"""
_BEFORE_NOUNS = "the a an of in for on with by from at my your his its our their"
_JOINERS = "of for on the 's"
_ENGLISH = frozenset(
    f"""{_BEFORE_VERBS} {_BEFORE_NOUNS} {_JOINERS} me him her us them myself yourself himself herself itself ourselves
    themselves this that these those some any no none each every all both either neither other others another such own
    same much many more most few fewer less least several enough whom whose which what when where why how whether am
    is are was were be been being having doing done ca wo cannot and or but nor so yet if because although though
    while whereas unless since as than then thus therefore however also too very quite rather just only even still
    already again ever never always often here there now about above across after against along among around before
    behind below between beyond despite down during except including into like near off onto out over per through
    throughout toward towards under until up upon via within without one two three four five six seven eight nine ten
    something anything nothing everything someone anyone everyone yes etc today yesterday tomorrow""".split()
)
# The share of a text's tokens that the commonest English function words make up, at least.
_SURELY_ENGLISH = ("the", "and", "you", "is", "of", "to", "that", "with", "not", "be", "this", "must"), 0.07
_FREQUENT_SHARE, _FREQUENT_COUNT = 1e-3, 10
_SHORT = 3


def word_kinds(bitext: Bitext, alignments: Alignments) -> list[np.ndarray]:
    """Each side's uint8 kind for each token."""
    texts = bitext.source, bitext.target
    known = [_known_kinds(text) for text in texts]
    unaided = all(kinds is None for kinds in known)
    guesses = [_guessed(text, unaided) if kinds is None else kinds for text, kinds in zip(texts, known, strict=True)]
    return [_learned(bitext, alignments, side, guesses) if kinds is None else kinds for side, kinds in enumerate(known)]


def _known_kinds(text: Text) -> np.ndarray | None:
    if text.trees is not None and any(_TAGS.get(tag) == NOUN for tag in text.trees.tag_names.words):
        return _from_tags(text, text.trees)
    words = [fold(word).replace("’", "'").replace("&apos;", "'") for word in text.vocabulary.words]
    common, share = _SURELY_ENGLISH
    counts = text.word_counts()
    is_english = (text.language or "").lower()[:3] in ("en", "en-", "en_")
    is_english |= counts[_among(words, common)].sum() > share * counts.sum()
    return _from_english(text, words) if is_english else None


def _from_tags(text: Text, trees: Trees) -> np.ndarray:
    kinds = np.array([_TAGS.get(tag, STOP) for tag in trees.tag_names.words], np.uint8)[trees.tags]
    is_verb = np.array([tag.startswith("V") for tag in trees.tag_names.words], bool)[trees.tags]
    kinds[is_verb & _among(trees.relation_names.words, _ATTRIBUTES)[trees.relations]] = MODIFIER
    words, tokens = [fold(word) for word in text.vocabulary.words], text.tokens.values
    # Taggers call `many` and `other` adjectives, and `this` a determiner like `the`.
    kinds[(kinds != NOUN) & _among(words, _ENGLISH - {*_JOINERS.split(), "a", "in"})[tokens]] = STOP
    kinds[~_has_letter(words)[tokens]] = STOP
    kinds[_among(words, [*_HYPHENS, "'s", "’s"])[tokens]] = JOINER
    return kinds


def _from_english(text: Text, words: list[str]) -> np.ndarray:
    """A word is taken for a verb if it follows pronouns and auxiliaries more often than articles and prepositions."""
    tokens = text.tokens.values
    forms, form_of = text.vocabulary.merged(fold)
    verbal, nominal = (
        np.bincount(form_of[tokens[1:][_among(words, cues.split())[tokens[:-1]]]], minlength=len(forms))[form_of]
        for cues in (_BEFORE_VERBS, _BEFORE_NOUNS)
    )
    is_adverb = np.array([len(word) > 5 and word.endswith("ly") and word[:-2] in forms for word in words], bool)
    is_participle = np.array([len(word) > 4 and word.endswith("ed") and word[-3] != "e" for word in words], bool)
    kinds = np.select([(verbal > nominal) | is_adverb, is_participle], [OTHER, MODIFIER], NOUN).astype(np.uint8)
    kinds[_among(words, _ENGLISH) | ~_has_letter(words)] = STOP
    kinds[_among(words, [*_JOINERS.split(), *_HYPHENS])] = JOINER
    by_token: np.ndarray = kinds[tokens]
    return by_token


def _guessed(text: Text, unaided: bool) -> np.ndarray:
    """With nothing known of either language, frequent short words in lower case are the first function words."""
    words, counts = text.vocabulary.words, text.word_counts()
    kinds = np.where(_has_letter(words), NOUN, STOP).astype(np.uint8)
    kinds[_among(words, _HYPHENS)] = JOINER
    if unaided:
        is_short = np.array([len(word) <= _SHORT and word.islower() for word in words], bool)
        kinds[is_short & _is_frequent(counts)] = JOINER
    by_token: np.ndarray = kinds[text.tokens.values]
    return by_token


def _learned(bitext: Bitext, alignments: Alignments, side: int, guesses: list[np.ndarray]) -> np.ndarray:
    text = (bitext.source, bitext.target)[side].merged(fold)
    size, counts = len(text.vocabulary), text.word_counts()
    with_function, with_content = np.zeros(size), np.zeros(size)
    for stretch in stretches(bitext, alignments):
        own, other = stretch.halves[side], stretch.halves[1 - side]
        words, is_content = text.tokens.values[own.span][own.ends], guesses[1 - side][other.span][other.ends] > JOINER
        with_content += np.bincount(words[is_content], minlength=size)
        with_function += np.bincount(words[~is_content], minlength=size)
    # A rare word without links was only hard to align.
    is_function = with_content < np.where(_is_frequent(counts), counts - with_content, with_function)
    return np.where(is_function[text.tokens.values], np.minimum(guesses[side], JOINER), guesses[side])


def _is_frequent(counts: np.ndarray) -> np.ndarray:
    frequent: np.ndarray = counts >= max(_FREQUENT_SHARE * counts.sum(), _FREQUENT_COUNT)
    return frequent


def _among(words: Sequence[str], chosen: "Sequence[str] | frozenset[str]") -> np.ndarray:
    return np.array(list(map(frozenset(chosen).__contains__, words)), bool)


def _has_letter(words: Sequence[str]) -> np.ndarray:
    return np.array([has_letter(word) for word in words], bool)


def has_letter(word: str) -> bool:
    return word.isalpha() or any(map(str.isalpha, word))
