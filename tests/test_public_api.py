"""Programs and scripts written for a release keep working: all that `fixtures/released-api.txt` lists is accepted."""

import inspect
import re
import subprocess
import sys
import typing
from collections.abc import Sequence
from functools import reduce
from pathlib import Path

import pytest
import typer
from typer.testing import CliRunner

import syntalign
from syntalign.cli.main import app

RELEASED = (Path(__file__).parent / "fixtures" / "released-api.txt").read_text("utf-8").replace("\n    ", " ")


def released(pattern):
    lines = re.findall(f"^{pattern}$", RELEASED, re.MULTILINE)
    assert lines
    return [pytest.param(*line, id=line[0]) for line in lines]


def public(name):
    assert name.partition(".")[0] in syntalign.__all__
    return reduce(getattr, name.split("."), syntalign)


def test_every_public_name_is_documented():
    assert [name for name in syntalign.__all__ if not getattr(syntalign, name).__doc__] == []


def test_help_imports_nothing_heavy():
    script = "import sys; from syntalign.cli.main import app; "
    script += "print(*sorted({'numpy', 'numba', 'scipy', 'spacy'} & set(sys.modules)))"
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout == "\n"


@pytest.mark.parametrize(("name", "bases"), released(r"(\w+)(?: < (.*))?"))
def test_released_classes_remain(name, bases):
    assert set(bases.split()) <= {base.__name__ for base in public(name).__mro__}


@pytest.mark.parametrize(("name", "parameters"), released(r"([\w.]+)\((.*)\)"))
def test_released_calls_are_accepted(name, parameters):
    """A default may become None, which then stands for the old value."""
    old = inspect.signature(eval(f"lambda {parameters}: None")).parameters
    new = {key: each for key, each in inspect.signature(public(name)).parameters.items() if key != "self"}
    for position, (key, was) in enumerate(old.items()):
        assert key in new
        assert new[key].kind in (was.kind, was.POSITIONAL_OR_KEYWORD), key
        if was.kind == was.POSITIONAL_OR_KEYWORD:
            assert list(new).index(key) == position, key
        if was.default is not was.empty:
            assert new[key].default in (was.default, None), key
    added = [each for key, each in new.items() if key not in old and each.kind != each.VAR_KEYWORD]
    assert [each.name for each in added if each.default is each.empty] == []


def class_of(name):
    """`function()` stands for the class of its result or of the result's items, and `Class.field` for the field's."""
    owner, _, field = name.removesuffix("()").partition(".")
    found = public(owner)
    if field:
        return typing.get_type_hints(found)[field]
    if not name.endswith("()"):
        return found
    if inspect.isclass(found):
        found = next(base for base in found.__orig_bases__ if typing.get_origin(base) is Sequence)
    else:
        function = inspect.unwrap(found)
        found = function.__annotations__["return"]
        found = eval(found, function.__globals__) if isinstance(found, str) else found
    return (typing.get_args(found) or [found])[0]


@pytest.mark.parametrize(("name", "attributes"), released(r"([\w.()]+): (.*)"))
def test_released_attributes_remain(name, attributes):
    kind = class_of(name)
    declared = {*dir(kind), *(field for base in kind.__mro__ for field in inspect.get_annotations(base))}
    assigned = re.findall(r"\bself\.(\w+)(?=[^\n]* = )", inspect.getsource(kind))
    assert set(attributes.split()) - declared - set(assigned) == set()


@pytest.mark.parametrize(("name", "usage"), released(r"\$ (?!compat)(.*) \| (.*)"))
def test_released_command_lines_are_accepted(name, usage):
    command = reduce(lambda group, word: group.commands[word], name.split(), typer.main.get_command(app))
    arguments = [each for each in command.params if each.param_type_name == "argument"]
    options = {
        flag: each for each in command.params if each not in arguments for flag in each.opts + each.secondary_opts
    }
    positional = [word for word in usage.split() if not word.startswith("-")]
    assert sum(each.required for each in arguments) <= sum(not word.startswith("[") for word in positional)
    if not any(each.nargs == -1 for each in arguments):
        assert len(arguments) >= len(positional) and not any("..." in word for word in positional)

    required = set()
    for flags, mark, default, repeated in re.findall(r"(?<!\S)(-[^\s=!]+)([=!]?)(\S*?)(\.\.\.)?(?!\S)", usage):
        for flag in flags.split("/"):
            assert flag in options
            assert options[flag].is_flag == (not mark), flag
            assert options[flag].multiple or not repeated, flag
            if mark == "=" and options[flag].default is not None:
                assert str(options[flag].default) == default, flag
            required |= {flag} if mark == "!" else set()
    assert {flag for flag, each in options.items() if each.required} <= required


@pytest.mark.parametrize(("name", "flags"), released(r"\$ (compat .*) \| (.*)"))
def test_released_flags_of_stand_ins_remain(name, flags):
    """These commands parse their own arguments, so their help is what lists them."""
    usage = CliRunner().invoke(app, [*name.split(), "--help"]).output
    assert set(flags.split()) <= set(re.findall(r"(?<![\w-])--?\w[\w-]*", usage))
