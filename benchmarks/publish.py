"""Regenerate docs/benchmarks.md: python benchmarks/publish.py DATA [--only WORD ...]

Each table of that page stands under a line that names the command which prints it. This runs those commands in turn,
and saves the page after each. The prose is not rewritten, so read it against the new tables.
"""

import argparse
import re
import shlex
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[1]
PAGE = ROOT / "docs" / "benchmarks.md"
# A command alone on its line, and the tables below it.
SECTION = re.compile(r"^    python (benchmarks/\S+ DATA.*)\n((?:\n(?:\|.*\n)+)*)", re.MULTILINE)
TABLE = re.compile(r"(?:^\|.*\n)+", re.MULTILINE)


def tables_from(command: str, data: Path) -> str:
    arguments = [str(data.absolute()) if word == "DATA" else word for word in shlex.split(command)]
    printed = subprocess.run([sys.executable, *arguments], cwd=ROOT, check=True, stdout=subprocess.PIPE, text=True)
    return "".join(f"\n{table}" for table in TABLE.findall(printed.stdout))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path, help="the data folder")
    parser.add_argument("--only", nargs="+", metavar="WORD", help="run only commands with one of these; $ is the end")
    options = parser.parse_args()
    for command, _ in SECTION.findall(PAGE.read_text(encoding="utf-8")):
        if options.only and not any(word in f"{command}$" for word in options.only):
            continue
        print(command, file=sys.stderr, flush=True)
        tables = tables_from(command, options.data)
        page = PAGE.read_text(encoding="utf-8")
        start, stop = next(found.span(2) for found in SECTION.finditer(page) if found[1] == command)
        PAGE.write_text(page[:start] + tables + page[stop:], encoding="utf-8")
        print(tables, file=sys.stderr, flush=True)


if __name__ == "__main__":
    main()
