"""The one place that knows spaCy. Run as a program, it parses the batches that arrive on its standard input."""

import configparser
import os
import pickle
import sys
import threading
from functools import lru_cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any, NamedTuple

from syntalign.errors import InputError, missing_extra

_PARSERS = {"parser", "beam_parser"}
# Components that neither trees nor tags depend on.
_UNNEEDED = {
    *("ner", "beam_ner", "entity_ruler", "entity_linker", "span_ruler", "spancat", "span_finder"),
    *("lemmatizer", "trainable_lemmatizer", "senter", "sentencizer", "textcat", "textcat_multilabel"),
    *("merge_entities", "merge_noun_chunks", "merge_subtokens", "token_splitter"),
}

# A cluster's worker may have several threads, and they share one pipeline.
_one_at_a_time = threading.Lock()


class SpacyModel(NamedTuple):
    name: str
    excluded: tuple[str, ...]


class Parse(NamedTuple):
    """For each token of one sentence: its head's position (its own, for a root), its relation and its tag."""

    heads: list[int]
    relations: list[str]
    tags: list[str]


def find_model(name_or_folder: str | os.PathLike[str]) -> SpacyModel:
    """Check that a model is there and has a parser, without the seconds that it takes to load spaCy."""
    name = os.fspath(name_or_folder)
    if find_spec("spacy") is None:
        raise missing_extra("parsing needs spaCy", "parse")
    package = find_spec(name) if name.isidentifier() else None
    folder = Path(package.origin).parent if package and package.origin else Path(name)
    # A package keeps its model one folder down.
    settings = next(iter([*folder.glob("config.cfg"), *folder.glob("*/config.cfg")]), None) if name else None
    if settings is None:
        if folder.exists() or os.sep in name:
            raise InputError("this is not a spaCy model; give a model's name, or a folder that has a config.cfg", name)
        raise InputError(
            f"no spaCy model is installed as {name!r}; get it with `python -m spacy download {name}` "
            "(names such as en_core_web_sm are listed at https://spacy.io/models), or give a model's folder"
        )
    factories = _factories(settings)
    if not _PARSERS & set(factories.values()):
        raise InputError("this spaCy model has no dependency parser; choose one that has, such as a core model", name)
    excluded = tuple(component for component, factory in factories.items() if factory in _UNNEEDED)
    return SpacyModel(name if package and package.origin else str(settings.parent.absolute()), excluded)


def parse_batch(model: SpacyModel, sentences: list[list[str]]) -> list[Parse]:
    """Parse sentences that are not empty, keeping their tokens."""
    with _one_at_a_time:
        return _parsed(_load(model), model, sentences)


def _parsed(pipeline: Any, model: SpacyModel, sentences: list[list[str]]) -> list[Parse]:
    from spacy.tokens import Doc

    documents = [
        Doc(pipeline.vocab, words=words, sent_starts=[True] + [False] * (len(words) - 1)) for words in sentences
    ]
    parses = [
        Parse(
            [token.head.i for token in parsed],
            [token.dep_ or "dep" for token in parsed],
            [token.pos_ or "_" for token in parsed],
        )
        for parsed in pipeline.pipe(documents, batch_size=len(documents))
    ]
    if [len(parse.heads) for parse in parses] != [len(words) for words in sentences]:
        raise InputError("this spaCy model merges or splits tokens; choose one that keeps them", model.name)
    return parses


def _factories(settings: Path) -> dict[str, str]:
    """The kind of each component of a model, by the component's name."""
    config = configparser.ConfigParser(interpolation=None)
    try:
        config.read(settings, encoding="utf-8")
    except (configparser.Error, UnicodeError):
        raise InputError("this is not a spaCy model's configuration; install the model again", settings) from None
    return {
        section.removeprefix("components."): config[section]["factory"].strip('"')
        for section in config.sections()
        if section.startswith("components.") and "factory" in config[section]
    }


@lru_cache(maxsize=2)
def _load(model: SpacyModel) -> Any:
    try:
        import spacy

        return spacy.load(model.name, exclude=model.excluded)
    except Exception as error:  # A damaged or mismatched model fails in many ways.
        reason = str(error).strip().partition("\n")[0]
        raise InputError(f"spaCy cannot load this model ({reason}); install it again", model.name) from error


def _serve() -> None:
    """Answer each (model, sentences) from the parent process with its parses, or with an error's message."""
    answers = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # Whatever a model prints must not get among the answers.
    while sys.stdin.buffer.peek(1):  # type: ignore[union-attr]
        model, sentences = pickle.load(sys.stdin.buffer)
        try:
            answer: object = [tuple(parse) for parse in parse_batch(model, sentences)]
        except InputError as error:
            answer = str(error)
        pickle.dump(answer, answers)
        answers.flush()


if __name__ == "__main__":
    _serve()
