"""Options that many public functions share, declared and described once.

A function lists the groups that it takes as the bases of a `TypedDict`, and receives them as `**options`.
"""

import inspect
from collections.abc import Callable, Mapping, Sequence
from dataclasses import fields
from functools import wraps
from textwrap import fill
from typing import Annotated, Any, ParamSpec, TypedDict, TypeVar, get_args

from syntalign.corpus.reading import ReadOptions
from syntalign.linking.given import Links
from syntalign.linking.glossary import Glossary
from syntalign.linking.source import LinkSource, Trained
from syntalign.runtime.output import PathName
from syntalign.runtime.wording import naming_arguments

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")


class TextOptions(TypedDict, total=False):
    """How to read a corpus."""

    languages: Annotated[str | Sequence[str] | None, 'The source and the target language, as "en,de".']
    columns: Annotated[str | Sequence[str | int] | None, 'A table\'s two columns, by title or number from 1, as "2,4".']
    tokenize: Annotated[bool | None, "Whether plain lines are raw text. By default only if a loaded model's were."]
    encoding: Annotated[str, "The encoding of the input files."]
    threads: Annotated[int | None, "How many cores to use; all by default. Links do not depend on it."]


class TreeOptions(TypedDict, total=False):
    """Where trees come from, unless the corpus is CoNLL-U."""

    source_parser: Annotated[PathName | None, "The name or folder of a spaCy model to parse the source with."]
    target_parser: Annotated[PathName | None, "The same for the target."]
    source_trees: Annotated[PathName | None, "Penn brackets or CoNLL-U, with a tree for each source sentence."]
    target_trees: Annotated[PathName | None, "The same for the target."]


class TrainOptions(TypedDict, total=False):
    """What helps the aligner to learn."""

    encoder: Annotated[PathName | None, 'An encoder to assist the aligner: "small", "large", or any name or folder.']
    glossary: Annotated[Glossary | None, "Terms and their translations (a file, pairs or a mapping) to guide training."]
    seed: Annotated[int, "Seeds the random choices. The same seed gives the same links."]


class ModelOptions(TrainOptions, total=False):
    """How to get an aligner."""

    load: Annotated[Trained | None, "A trained aligner or its folder. Without one, an aligner is trained first."]


class GoldOptions(TypedDict, total=False):
    gold: Annotated[Links | None, "The right links of the corpus's first pairs, for the aligner to learn from."]


class ThresholdOptions(TypedDict, total=False):
    threshold: Annotated[float | None, "Keep links with a confidence above this: lower finds more, higher errs less."]


class GivenLinksOptions(ThresholdOptions, total=False):
    links: Annotated[Links | None, "The corpus's links, as a file or in memory. With them, nothing is aligned."]


class LinkOptions(ModelOptions, GoldOptions, GivenLinksOptions):
    """Every way to get links."""


def reading_of(options: Mapping[str, Any]) -> ReadOptions:
    return ReadOptions(**_fields_in(options, ReadOptions))


def link_source(options: Mapping[str, Any], **more: Any) -> LinkSource:
    """Check the options, and load any model. `more` sets further fields of the `LinkSource`."""
    return LinkSource(reading=reading_of(options), **_fields_in(options, LinkSource), **more)


def _fields_in(options: Mapping[str, Any], holder: type[ReadOptions | LinkSource]) -> dict[str, Any]:
    return {field.name: options[field.name] for field in fields(holder) if field.name in options}


def shared_options(function: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """Spell out `**options: Unpack[...]` in the function's signature and docstring, and refuse any other name."""
    signature = inspect.signature(function)
    *own, options = signature.parameters.values()
    declared = {name: get_args(hint) for name, hint in get_args(options.annotation)[0].__annotations__.items()}
    defaults = {field.name: field.default for holder in (ReadOptions, LinkSource) for field in fields(holder)}
    shared = [
        inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=defaults.get(name), annotation=kind)
        for name, (kind, _) in declared.items()
    ]
    signature = signature.replace(parameters=[*own, *shared])

    @naming_arguments
    @wraps(function)
    def checked(*arguments: Arguments.args, **keywords: Arguments.kwargs) -> Result:
        for name in keywords.keys() - signature.parameters.keys():
            raise TypeError(f"{function.__name__}() got an unexpected keyword argument {name!r}")
        return function(*arguments, **keywords)

    described = (
        fill(f"{name}: {text}", 116, initial_indent=" " * 4, subsequent_indent=" " * 8)
        for name, (_, text) in declared.items()
    )
    checked.__doc__ = "\n".join([inspect.cleandoc(function.__doc__ or ""), "", "Keyword Args:", *described])
    checked.__signature__ = signature  # type: ignore[attr-defined]
    return checked
