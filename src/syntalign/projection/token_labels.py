"""A dataset's lists with a value for each token, such as `ner_tags`: what each means, and how it is spelled."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from itertools import pairwise
from typing import Any

from syntalign.errors import UsageError
from syntalign.runtime.progress import log

# IOB1 and IOB2, BIOES and BILOU.
_LABEL = re.compile(r"(?:([BIESLU])(?:([-_])(?=.)|$))?(.*)", re.DOTALL)
_HOLDS_LABELS = re.compile(r"ner|tag|label|chunk|slot|bio|iob|entit", re.IGNORECASE)
_OF_WORDS = re.compile(r"(?:^|_)[ux]?pos(?:$|_|tag)|feats|morph", re.IGNORECASE)
_NO_COLUMNS = ("tokens", "words", "spans", "entities", "ents", "answers")
_OUTSIDE = "O"
_MOST_PAIRS = 1 << 16
_STRAY_SHARE = 0.02  # Real data has a few spans that begin with an I label.


class SpanLabels:
    """Labels that mark spans. A translation gets them in the source's scheme, as strings or as class numbers."""

    def __init__(self, names: Mapping[Any, str], *, are_numbers: bool) -> None:
        self._parts = {value: _parts(name) for value, name in names.items()}
        self._values = {parts: value for value, parts in self._parts.items()}
        self._roles = {role for role, _ in self._values}
        self._are_numbers = are_numbers
        self._dash = "_" if any(name[1:2] == "_" for name in names.values()) else "-"
        self.outside = self._values.get(("", _OUTSIDE), 0 if are_numbers else _OUTSIDE)

    def spans(self, values: Sequence[Any]) -> list[tuple[range, str]]:
        found: list[tuple[range, str]] = []
        is_open = False
        for position, value in enumerate(values):
            if value not in self._parts and not (isinstance(value, int) and value < 0):  # Trainers ignore -100.
                raise ValueError(f"the class {value!r} has no name; give all of them, in order, with --labels")
            role, name = self._parts.get(value, ("", _OUTSIDE))
            is_outside = (role, name) == ("", _OUTSIDE)
            if is_open and role in ("I", "E", "L", "") and name == found[-1][1] and not is_outside:
                found[-1] = range(found[-1][0].start, position + 1), name
            elif not is_outside:
                found.append((range(position, position + 1), name))
            is_open = role in ("B", "I", "") and not is_outside
        return found

    def labels(self, name: str, length: int) -> list[Any]:
        choices = ["SUBI"] if length == 1 else ["BI", *["IB"] * (length - 2), "ELIB"]
        return [self._label(roles, name) for roles in choices]

    def _label(self, roles: str, name: str) -> Any:
        """With the first of the roles that the scheme has."""
        for role in roles if ("", name) not in self._values else ():
            if (role, name) in self._values:
                return self._values[role, name]
            if not self._are_numbers and (role in self._roles or role == "I"):
                return self._dash.join(filter(None, [role, name]))
        return next(value for (_, own), value in self._values.items() if own == name)


class WordClasses:
    """A class for each word, such as its part of speech. A word with no place gets what it had most often before."""

    def __init__(self, commonest: Any) -> None:
        self._commonest, self._seen = commonest, defaultdict[str, Counter[Any]](Counter)

    def completed(self, words: Sequence[str], found: Mapping[int, Any]) -> list[Any]:
        for position, value in found.items():
            self._seen[words[position]][value] += 1
        usual = (
            max(seen, key=seen.__getitem__) if (seen := self._seen.get(word)) else self._commonest for word in words
        )
        return [found.get(position, value) for position, value in enumerate(usual)]


class Constant:
    """The same value for all the tokens of a record, as WikiANN's `langs`."""


# None is a list that no translation can have, such as the lemmas.
Column = SpanLabels | WordClasses | Constant | None


def token_columns(
    records: Iterable[tuple[Mapping[str, Any], int]], names: Mapping[str, Sequence[str]], labels: Sequence[str] | None
) -> dict[str, Column]:
    """From records, each with its number of tokens. `names` are the classes' that the dataset knows of its columns."""
    fits: Counter[str] = Counter()
    pairs = defaultdict[str, Counter[tuple[Any, Any]]](Counter)  # Of neighbours. None is before a record's first.
    for record, length in records:
        for key, values in record.items():
            if isinstance(values, list) and values and not isinstance(values[0], dict) and key not in _NO_COLUMNS:
                fits[key] += 1 if len(values) == length else -1
                if all(isinstance(value, str | int) for value in values) and len(pairs[key]) < _MOST_PAIRS:
                    pairs[key].update(pairwise([None, *values]))
    keys = [key for key, count in fits.items() if count > 0 or (key.endswith("_tags") and count >= -1)]
    numbered = [key for key in keys if _holds_numbers(pairs[key]) and _HOLDS_LABELS.search(key)]
    if labels is not None:
        if not numbered:
            raise UsageError("--labels names class numbers, and this dataset has none; leave it out")
        names = {**names, max(numbered, key=lambda key: ("ner" in key, not _OF_WORDS.search(key))): labels}
    return {key: _column(key, pairs[key], names.get(key)) for key in keys}


def _holds_numbers(pairs: Counter[tuple[Any, Any]]) -> bool:
    return bool(pairs) and all(type(value) is int for _, value in pairs)


def _column(key: str, pairs: Counter[tuple[Any, Any]], names: Sequence[str] | None) -> Column:
    counts: Counter[Any] = Counter()
    for (_, value), count in pairs.items():
        counts[value] += count
    if not counts:
        return None
    are_numbers, has_labels = _holds_numbers(pairs), _HOLDS_LABELS.search(key)
    if not _OF_WORDS.search(key):
        if are_numbers and names is None and has_labels:
            return SpanLabels(_guessed_names(key, pairs, counts), are_numbers=True)
        named = dict(enumerate(names or ())) if are_numbers else {value: str(value) for value in counts}
        has_roles = [name == _OUTSIDE or bool(_parts(name)[0]) for name in named.values()]
        if any(has_roles) and (has_labels or all(has_roles)):
            return SpanLabels(named, are_numbers=are_numbers)
    if has_labels or _OF_WORDS.search(key):
        return WordClasses(max(counts, key=counts.__getitem__))
    return Constant() if "lang" in key and all(before in (None, value) for before, value in pairs) else None


def _parts(label: str) -> tuple[str, str]:
    """Its role, if it has one, and its name."""
    role, _, name = found.groups("") if (found := _LABEL.fullmatch(label)) else ("", "", label)
    return role, name


def _guessed_names(key: str, pairs: Counter[tuple[Any, Any]], counts: Counter[int]) -> dict[int, str]:
    """Most datasets count O, B-X, I-X, B-Y, I-Y. Otherwise an I is known by following only its B and itself."""
    classes = [value for value in counts if value >= 0]

    def strays(inside: int, begins: int) -> int:
        return counts[inside] - pairs[begins, inside] - pairs[inside, inside]

    insides = [value for value in classes if value and value % 2 == 0]
    is_usual = sum(strays(value, value - 1) for value in insides) <= _STRAY_SHARE * sum(
        map(counts.__getitem__, insides)
    )
    if is_usual:
        names = {0: _OUTSIDE}
        for value in (value for value in classes if value):
            begins = value - 1 + value % 2
            names |= {begins: f"B-{begins}", begins + 1: f"I-{begins}"}
        guess = "0 for O, an odd number for B, and the next for its I"
    else:
        commonest = max(classes, key=counts.__getitem__)
        outside = commonest if commonest == max(classes) and counts[commonest] > 2 * counts[0] else 0
        names = {value: str(value) for value in classes} | {outside: _OUTSIDE}
        others, twins = [value for value in classes if value != outside], []
        for inside in others:
            begins = max(
                (value for value in others if value != inside), key=lambda each: pairs[each, inside], default=-1
            )
            if pairs[begins, inside] and strays(inside, begins) <= _STRAY_SHARE * counts[inside]:
                names |= {begins: f"B-{begins}", inside: f"I-{begins}"}
                twins.append(f"{begins} and {inside}")
        guess = f"{outside} for O, and " + (
            f"B and I for {', '.join(twins)}" if twins else "a run of one class for a span"
        )
    log.warning(f"The class numbers of {key} have no names. Taking {guess}; if that is wrong, name them with --labels.")
    return names
