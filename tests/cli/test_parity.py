"""Each command is a shell over one public function, and both take the same options under the same names."""

import inspect

import pytest
import typer

import syntalign
from syntalign.cli.main import app

# Where the function's name is not the command's.
FUNCTIONS = {"filter": "filter_pairs"}
# What only changes how a result is printed, or the exit status. A function returns the result.
PRINTING = {"quiet", "json", "verbose", "fail_on"}
# Released names that differ: a command's argument or option, and the function's parameters for it.
RELEASED = {
    "validate": {"files": ["source", "target", "links"]},
    "reproduce": {"figure": ["figures"], "table": ["tables"]},
}


def commands(group, words=()):
    for word, command in group.commands.items():
        if hasattr(command, "commands"):
            yield from commands(command, (*words, word))
        else:
            yield " ".join((*words, word)), command


# The commands under `compat` have the flags of other tools, and no function.
COMMANDS = {name: each for name, each in commands(typer.main.get_command(app)) if not name.startswith("compat ")}


def python_name(parameter):
    if parameter.param_type_name == "argument":
        return parameter.name
    return next(flag for flag in parameter.opts if flag.startswith("--"))[2:].replace("-", "_")


@pytest.mark.parametrize("name", COMMANDS)
def test_a_command_and_its_function_take_the_same_options(name):
    function = FUNCTIONS.get(name, name.replace(" ", "_").replace("-", "_"))
    assert function in syntalign.__all__
    renamed = RELEASED.get(name, {})
    options = set(map(python_name, COMMANDS[name].params)) - PRINTING
    assert set(renamed) <= options
    expected = {each for option in options for each in renamed.get(option, [option])}
    parameters = set(inspect.signature(getattr(syntalign, function)).parameters) - PRINTING
    assert (sorted(expected - parameters), sorted(parameters - expected)) == ([], []), "(command only, function only)"
