"""`syntalign validate`"""

from pathlib import Path
from typing import Annotated

from syntalign.cli.link_options import Base, links_argument
from syntalign.cli.options import Quiet
from syntalign.cli.reading import Reading, with_text_reading
from syntalign.errors import InputError, UsageError


@with_text_reading
def validate(
    files: Annotated[
        list[Path], links_argument("SOURCE [TARGET] LINKS", "The text, as for `syntalign align`, and then its links.")
    ],
    base: Base = None,
    *,
    reading: Reading,
    quiet: Quiet = False,
) -> None:
    """Check that links fit their text.

    Names each line that is missing, unreadable or has a link out of range, and exits with status 1 if there is one.
    """
    from syntalign.api import links as api
    from syntalign.text.lines import display_name

    if len(files) not in (2, 3):
        raise UsageError("give SOURCE TARGET LINKS, or one file with both sides and then LINKS")
    api.check_one_standard_input(*files)
    *text, links = files
    bitext = reading.read(*text)
    faults = api.validate(bitext, None, links, base=base, encoding=reading.encoding)
    for fault in faults:
        print(fault)
    if faults:
        raise InputError(f"found {len(faults):,} {'fault' if len(faults) == 1 else 'faults'}", display_name(links))
    print(f"{display_name(links)}: the links of all {len(bitext):,} pairs fit the text")
