"""What a termbase needs to know of one side's words: their lemmas, their letter case and their general frequency."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import cache

import numpy as np

from syntalign.data.vocabulary import Vocabulary
from syntalign.runtime.chunks import split_long
from syntalign.runtime.mapped import release_pages
from syntalign.terminology.multiword import AnnotatedText
from syntalign.terminology.word_kinds import among
from syntalign.text.languages import base_of
from syntalign.text.lemmas import everyday_names, general_frequencies, lemmatizer, shared_start
from syntalign.text.spelling import folding_of

_TOKENS_AT_ONCE = 1 << 19
_SHORTEST_STEM, _LONGEST_ENDING = 3, 5
_LEAST_RULE_COUNT = 5
_COMPOUNDING = ("da", "de", "et", "fi", "hu", "is", "nb", "nl", "nn", "no", "ru", "sv", "uk")
# The lists take some inflected forms with these endings for lemmas.
_SELDOM_NOMINATIVE = {"de": ("s",), "ru": ("у", "ю", "ы"), "uk": ("у", "ю")}
_TURKISH_INFLECTION = re.compile(
    "(?:l[ae]r)?(?:s?[ıiuü]|[ıiuü]?[mn][ıiuü]z)?(?:[ny]?[ıiuüae]|n?[dt][ae](?:n|ki)?|n?[ıiuü]n|y?l[ae])?"
    "(?:[dt][ıiuü]r)?"
)
_KOREAN_PARTICLE = re.compile("(?:에서는|에서|으로|에는|에게|부터|까지|보다|입니다|[이가을를은는의에로와과도만])$")


class Lexicon:
    """A *form* is a word of the text without regard to case.

    Attributes:
        lemma: Gives the lemma that the language's list has for a word, or None.
        general: The share of general text that each word in lower case makes up. It may be empty.
        names: Those of countries, languages, months and days, by their form.
        usual: Each form's usual spelling. `respelled` leads to it from the commonest one, where that differs.
        lemmas: Those of the text, in lower case. `lemma_of` has each form's.
    """

    def __init__(self, side: AnnotatedText, language: str | None) -> None:
        self.side, self.forms, self.language = side, side.cased.words, base_of(language or "")
        self.fold, self.lemma = folding_of(side.text), cache(lemmatizer(language))
        self.general, self.capitalizes_nouns = general_frequencies(language), self.language in ("de", "lb")
        self.names = {self.fold(name): name for name in everyday_names(language)}
        self.usual = list(self._usual_spellings())
        commonest = map(side.text.vocabulary.__getitem__, side.cased.usual.tolist())
        self.respelled = {word: usual for word, usual in zip(commonest, self.usual, strict=True) if word != usual}
        if self.language == "en":
            lemmas = list(map(self._singular, self.forms.words, self.usual))
        else:
            lemmas = self._without_particles() if self.language == "ko" else self._lemmas()
        self.lemmas, self.lemma_of = Vocabulary.encode(lemmas)

    def lemma_in_text(self, word: str) -> str:
        form = self.forms.index.get(folded := self.fold(word))
        if form is not None:
            return self.lemmas[self.lemma_of[form]]
        return self._singular(folded, word) if self.language == "en" else self._listed_lemma(word) or folded

    def count_of(self, word: str) -> int:
        form = self.forms.index.get(self.fold(word))
        return 0 if form is None else int(self.side.counts[form])

    def general_shares(self) -> np.ndarray:
        """By lemma, with those of its forms that the text has."""
        shares = [self.general.get(form, 0.0) for form in self.forms.words]
        unseen = [0.0 if lemma in self.forms else self.general.get(lemma, 0.0) for lemma in self.lemmas.words]
        return np.bincount(self.lemma_of, shares, len(self.lemmas)) + np.array(unseen)

    def with_neighbours(self, *distances: int) -> Iterator[tuple[slice, list[np.ndarray]]]:
        """Runs of tokens, and the forms at these distances from each. Beyond its sentence lies a form past the last."""
        tokens = self.side.text.tokens
        for first, stop in split_long(len(tokens), tokens.lengths_in, _TOKENS_AT_ONCE):
            offsets = tokens.offsets[first : stop + 1]
            span, lengths = slice(offsets[0], offsets[-1]), np.diff(offsets)
            places, limits = np.arange(span.start, span.stop) - offsets[:-1].repeat(lengths), lengths.repeat(lengths)
            columns = []
            for step in distances:
                is_inside = (places + step >= 0) & (places + step < limits)
                columns.append(np.where(is_inside, np.roll(self.side.words[span], -step), len(self.forms)))
            yield span, columns
            release_pages()

    def marked(self, words: str) -> np.ndarray:
        """Which forms are among these words. The form beyond a sentence is not."""
        return np.append(among(self.forms.words, words.split()), False)

    def _usual_spellings(self) -> Iterator[str]:
        """A word that only ever starts a sentence or stands in a title has its list's letter case.

        A keyword such as `TABLE` is also an ordinary word, whose sentences may have no capital and so show no case.
        """
        written, tokens = self.side.text.vocabulary.words, self.side.text.tokens.values
        is_small, is_shown = np.array([word.islower() for word in written], bool), np.zeros(len(self.forms), bool)
        is_word = np.array([*map(str.isalpha, self.forms.words), False])
        for span, (before, own, after) in self.with_neighbours(-1, 0, 1):
            small = is_small[tokens[span]]
            is_amid = np.roll(small, 1) | (np.roll(small, -1) & is_word[before] & (after < len(self.forms)))
            is_shown[own[(before < len(self.forms)) & is_amid]] = True
        smalls = np.bincount(self.side.cased.word_of, self.side.text.word_counts() * is_small, len(self.forms))
        for form, spelling in enumerate(self.side.cased.usual.tolist()):
            word, small = written[spelling], self.forms[form]
            is_open = word.istitle() and not is_shown[form] and self.names.get(small) != word
            if word.isupper() and len(word) > 3 and 4 * smalls[form] > self.side.counts[form] and self.lemma(small):
                word = small
            # Sentences with no capital show no case, so one name, `General Public License`, may outvote `public`.
            is_open |= word.istitle() and 2 * smalls[form] > self.side.counts[form] and small not in self.names
            yield small if is_open and (self.lemma(word if self.capitalizes_nouns else small) or "").islower() else word

    def _singular(self, form: str, usual: str) -> str:
        """In English, `logging` and `log` are different terms, and so are `Windows` and `window`."""
        if not usual.endswith("s") or len(form) < 4 or form.endswith(("ss", "'s")):
            return form
        start, hyphen, last = form.rpartition("-")
        lemma = (self.lemma(last) or last).lower()
        if usual.istitle() and not (lemma in self.forms and self.usual[self.forms.index[lemma]].istitle()):
            return form
        if lemma != last and last.startswith(lemma[:-2]):
            return start + hyphen + lemma
        if self.lemma(last):
            return form
        ends_in_plural = any(self.lemma(last[cut:]) == last[cut:-1] for cut in range(2, len(last) - 5))
        return form[:-1] if ends_in_plural or form[:-1] in self.forms else form

    def _without_particles(self) -> list[str]:
        """What looks like a Korean particle is one if the text has the rest of the word in other forms too."""
        stems = {form: _KOREAN_PARTICLE.sub("", form) for form in self.forms.words}
        seen = Counter([*stems, *(stem for form, stem in stems.items() if stem != form)])
        return [stem if stem and seen[stem] > 1 + (len(stem) == 1) else form for form, stem in stems.items()]

    def _lemmas(self) -> list[str]:
        """A word that the list lacks may be another word of the text, with an ending that listed words often have."""
        listed = dict(zip(self.forms.words, map(self._listed_lemma, self.usual), strict=True))
        inflected = {form: lemma for form, lemma in listed.items() if lemma and lemma != form}
        rules = Counter((form[(k := shared_start(form, lemma)) :], lemma[k:]) for form, lemma in inflected.items())
        replacements = defaultdict(list, {"s": [""], "es": [""]} if self.language == "de" else {})
        for (old, new), count in rules.most_common():
            if count >= _LEAST_RULE_COUNT and len(new) <= min(len(old), 1):
                replacements[old].append(new)
        # A list has one lemma for a form. `Spalte` is one itself if the text has `Spalten`, and hardly any `Spalt`.
        for form in inflected.keys() & inflected.values():
            lemma = inflected[form]
            is_verb = len(lemma) > len(form) or (len(lemma) == len(form) and lemma.endswith("r"))
            if is_verb or (len(lemma) < len(form) and 2 * self.count_of(lemma) < self.count_of(form)):
                del inflected[form]

        doubtful = _SELDOM_NOMINATIVE.get(self.language, ())

        def lemma_of(form: str) -> str:
            if lemma := inflected.get(form):
                return inflected.get(lemma, lemma)
            if listed[form] and not form.endswith(doubtful * (len(form) > 5 or self.language != "de")):
                return form
            cuts = range(max(len(form) - _LONGEST_ENDING, _SHORTEST_STEM), len(form))
            others = (form[:cut] + new for cut in cuts for new in replacements.get(form[cut:], ()))
            return next((other for other in others if other in listed and other not in inflected), form)

        return list(map(lemma_of, self.forms.words))

    def _listed_lemma(self, word: str) -> str | None:
        """A compound goes by its last part."""
        start, hyphen, last = word.rpartition("-")
        if not last.isalpha() or (last.isupper() and len(last) < 5):
            return self.fold(word)
        if self.language in ("ru", "uk") and start.endswith(tuple("аеиуыюяі")) and start.islower():
            start = self.lemma(start) or start  # Both nouns of `фраза-пароль` are declined.
        lemma = self.lemma(last) or (self.lemma("ё".join(last.rsplit("е", 1))) if "е" in last else None)
        if self.language == "tr" and lemma and self.fold(last).startswith(lemma):
            lemma = self._turkish_noun(self.fold(last), lemma)
        is_doubtful = lemma in (None, last * (self.language == "de" and last.endswith("s")))
        cuts = range(3, len(last) - 4) if is_doubtful and self.language in _COMPOUNDING else ()
        # `Sortierfolge` ends in `Folge`, which is commoner than `Erfolge`.
        for cut in sorted(cuts, key=lambda cut: -self.general.get(last[cut:], 0.0)):
            if end := self.lemma(last[cut:].capitalize() if last.istitle() else last[cut:]):
                return self.fold(start + hyphen + last[:cut] + end)
        return lemma and self.fold(start + hyphen + lemma)

    def _turkish_noun(self, form: str, root: str) -> str:
        """The list leads `yapılandırması` to its root `yapı`. A term keeps the suffixes that derive it."""
        cuts = (cut for cut in range(len(root), len(form)) if _TURKISH_INFLECTION.fullmatch(form, cut))
        return next((form[:cut] for cut in cuts if cut == len(root) or self.lemma(form[:cut]) == root), form)
