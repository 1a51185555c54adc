"""`syntalign validate`"""

from pathlib import Path
from typing import Annotated

from syntalign.cli.link_options import Base, links_argument
from syntalign.cli.options import Encoding, Quiet, Tokenize
from syntalign.errors import InputError, UsageError


def validate(
    files: Annotated[
        list[Path], links_argument("SOURCE [TARGET] LINKS", "The text, as for `syntalign align`, and then its links.")
    ],
    base: Base = None,
    tokenize: Tokenize = False,
    encoding: Encoding = "utf-8",
    quiet: Quiet = False,
) -> None:
    """Check that links fit their text.

    Names each line that is missing, unreadable or has a link out of range, and exits with status 1 if there is one.
    """
    from syntalign.formats.lines import display_name
    from syntalign.recipes import links as recipes
    from syntalign.recipes.reading import read

    if len(files) not in (2, 3):
        raise UsageError("give SOURCE TARGET LINKS, or one file with both sides and then LINKS")
    recipes.check_one_standard_input(*files)
    *text, links = files
    bitext = read(*text, tokenize=tokenize, encoding=encoding)
    faults = recipes.validate(bitext, None, links, base=base, encoding=encoding)
    for fault in faults:
        print(fault)
    if faults:
        raise InputError(f"found {len(faults):,} {'fault' if len(faults) == 1 else 'faults'}", display_name(links))
    print(f"{display_name(links)}: the links of all {len(bitext):,} pairs fit the text")
