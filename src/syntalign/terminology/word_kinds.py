"""The part that each token can play in a term.

Tags say so where a text has them. Without tags, English has a list of function words, and any other language learns its
own from the links: they are the words that go with the other side's function words, or with nothing.
"""

import re
from collections.abc import Sequence

import numpy as np

from syntalign.counting.phrase_pairs import aligned_chunks
from syntalign.data.alignments import Alignments
from syntalign.data.bitext import Bitext, Text
from syntalign.data.trees import Trees
from syntalign.data.vocabulary import fold, unescaped
from syntalign.runtime.mapped import block_slices, mapped_zeros, take_in_blocks
from syntalign.text.placeholders import without_placeholders
from syntalign.text.spelling import folding_of
from syntalign.text.whole_words import TSHEGS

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
_HIRAGANA = re.compile("[\u3041-\u309f]+")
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

    def learned(side: int) -> np.ndarray:
        other, guess = known[1 - side], _guessed(texts[side], unaided)
        if other is None:
            other = take_in_blocks(_guessed(texts[1 - side], unaided), texts[1 - side].tokens.values)
        is_function = _are_function_words(bitext, alignments, side, other)
        return take_in_blocks(np.where(is_function, np.minimum(guess, JOINER), guess), texts[side].tokens.values)

    return [learned(side) if kinds is None else kinds for side, kinds in enumerate(known)]


def has_tags(text: Text) -> bool:
    return text.trees is not None and any(_TAGS.get(tag) == NOUN for tag in text.trees.tag_names.words)


def english_kinds(words: Sequence[str]) -> np.ndarray:
    """Of words in lower case, with every content word taken for a noun."""
    plain = [word.replace("’", "'") for word in words]
    kinds = np.where(among(plain, _ENGLISH) | ~have_letters(plain), STOP, NOUN).astype(np.uint8)
    kinds[among(plain, [*_JOINERS.split(), *_HYPHENS])] = JOINER
    return kinds


def _known_kinds(text: Text) -> np.ndarray | None:
    if text.trees is not None and has_tags(text):
        return _from_tags(text, text.trees)
    words = [fold(word).replace("’", "'") for word in text.vocabulary.words]
    common, share = _SURELY_ENGLISH
    counts = text.word_counts()
    is_english = (text.language or "").lower()[:3] in ("en", "en-", "en_")
    is_english |= counts[among(words, common)].sum() > share * counts.sum()
    return _from_english(text, words) if is_english else None


def _from_tags(text: Text, trees: Trees) -> np.ndarray:
    tags, words = trees.tag_names.words, [fold(word) for word in text.vocabulary.words]
    of_tag = np.array([_TAGS.get(tag, STOP) for tag in tags], np.uint8)
    is_verb = np.array([tag.startswith("V") for tag in tags], bool)
    is_attribute = among(trees.relation_names.words, _ATTRIBUTES)
    # Taggers call `many` and `other` adjectives, and `this` a determiner like `the`.
    is_listed = among(words, _ENGLISH - {*_JOINERS.split(), "a", "in"})
    is_word, joins = have_letters(words), among(words, [*_HYPHENS, "'s", "’s"])
    kinds = mapped_zeros(len(trees.tags), np.uint8)
    for span in block_slices(len(kinds)):
        own, tokens = of_tag[trees.tags[span]], text.tokens.values[span]
        own[is_verb[trees.tags[span]] & is_attribute[trees.relations[span]]] = MODIFIER
        own[((own != NOUN) & is_listed[tokens]) | ~is_word[tokens]] = STOP
        kinds[span] = np.where(joins[tokens], JOINER, own)
    return kinds


def _from_english(text: Text, words: list[str]) -> np.ndarray:
    """A word is taken for a verb if it follows pronouns and auxiliaries more often than articles and prepositions."""
    tokens = text.tokens.values
    forms, form_of = text.vocabulary.merged(fold)
    cues, after = [among(words, cues.split()) for cues in (_BEFORE_VERBS, _BEFORE_NOUNS)], np.zeros((2, len(forms)))
    for span in block_slices(len(tokens) - 1):
        for counts, is_cue in zip(after, cues, strict=True):
            counts += np.bincount(form_of[tokens[1:][span][is_cue[tokens[span]]]], minlength=len(forms))
    verbal, nominal = after[:, form_of]
    is_adverb = np.array([len(word) > 5 and word.endswith("ly") and word[:-2] in forms for word in words], bool)
    is_participle = np.array([len(word) > 4 and word.endswith("ed") and word[-3] != "e" for word in words], bool)
    kinds = np.select([(verbal > nominal) | is_adverb, is_participle], [OTHER, MODIFIER], NOUN).astype(np.uint8)
    return take_in_blocks(np.minimum(kinds, english_kinds(words)), tokens)


def _guessed(text: Text, unaided: bool) -> np.ndarray:
    """Each word's kind. With neither language known, frequent short words in lower case are function words."""
    words, counts = text.vocabulary.words, text.word_counts()
    kinds = np.where(have_letters(words), NOUN, STOP).astype(np.uint8)
    kinds[among(words, _HYPHENS + TSHEGS)] = JOINER
    kinds[[_HIRAGANA.fullmatch(word) is not None for word in words]] = STOP  # Particles and auxiliaries.
    kinds[among(words, ["の"])] = JOINER
    if unaided:
        is_short = np.array([len(word) <= _SHORT and word.islower() for word in words], bool)
        kinds[is_short & _is_frequent(counts)] = JOINER
    return kinds


def _are_function_words(bitext: Bitext, alignments: Alignments, side: int, other_kinds: np.ndarray) -> np.ndarray:
    text = (bitext.source, bitext.target)[side]
    forms, form_of = text.vocabulary.merged(folding_of(text))
    counts = np.bincount(form_of, text.word_counts(), len(forms))
    with_function, with_content = np.zeros(len(forms)), np.zeros(len(forms))
    for chunk in aligned_chunks(bitext, alignments):
        own, other = chunk.sides[side], chunk.sides[1 - side]
        words = form_of[text.tokens.values[own.span][own.ends]]
        is_content = other_kinds[other.span][other.ends] > JOINER
        with_content += np.bincount(words[is_content], minlength=len(forms))
        with_function += np.bincount(words[~is_content], minlength=len(forms))
    # A rare word without links was only hard to align.
    return (with_content < np.where(_is_frequent(counts), counts - with_content, with_function))[form_of]


def _is_frequent(counts: np.ndarray) -> np.ndarray:
    frequent: np.ndarray = counts >= max(_FREQUENT_SHARE * counts.sum(), _FREQUENT_COUNT)
    return frequent


def among(words: Sequence[str], chosen: "Sequence[str] | frozenset[str]") -> np.ndarray:
    return np.array(list(map(frozenset(chosen).__contains__, words)), bool)


def have_letters(words: Sequence[str]) -> np.ndarray:
    return np.array(list(map(has_letter, words)), bool)


def has_letter(word: str) -> bool:
    """Those of placeholders and entities do not count."""
    return word.isalpha() or any(map(str.isalpha, without_placeholders(unescaped(word))))
