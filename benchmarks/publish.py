"""Renew the tables of docs/results.md: python benchmarks/publish.py DATA [--only WORD ...]

This runs each command that stands alone on an indented line of that page, and saves the page after each. The tables
right below it keep their choice of rows and columns: the left-aligned cells name a row, and the right-aligned ones are
replaced by what the command printed. The prose is not rewritten, so read it against the new figures.
"""

import argparse
import re
import shlex
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[1]
PAGE = ROOT / "docs" / "results.md"
# A command alone on its line, and the tables below it.
SECTION = re.compile(r"^    python (benchmarks/\S+ DATA.*)\n((?:\n(?:\|.*\n)+)*)", re.MULTILINE)
TABLE = re.compile(r"(?:^\|.*\n)+", re.MULTILINE)

Rows = list[list[str]]


def rows_of(table: str) -> Rows:
    return [[cell.strip() for cell in line[1:-1].split("|")] for line in table.splitlines()]


def columns_of(titles: list[str], table: Rows) -> Rows:
    """The table's rows in just these columns, or none if it lacks one. Titles may repeat, so their order counts."""
    left = iter(enumerate(table[0]))
    places = [next((place for place, own in left if own == title), None) for title in titles]
    return [] if None in places else [[row[place] for place in places] for row in table[2:]]


def renewed(table: str, printed: list[Rows]) -> str:
    titles, rules, *rows = rows_of(table)

    def name(row: list[str]) -> tuple[str, ...]:
        return tuple(cell for cell, rule in zip(row, rules, strict=True) if not rule.endswith(":"))

    new = {name(row): row for other in printed for row in columns_of(titles, other)}
    if missing := [name(row) for row in rows if name(row) not in new]:
        sys.exit(f"The command printed no rows {missing} under the titles {titles}.")
    lines = (f"| {' | '.join(new[name(row)])} |\n".replace("|  |", "| |") for row in rows)
    return "".join([*table.splitlines(keepends=True)[:2], *lines])


def tables_from(command: str, data: Path) -> list[Rows]:
    arguments = [str(data.absolute()) if word == "DATA" else word for word in shlex.split(command)]
    printed = subprocess.run([sys.executable, *arguments], cwd=ROOT, check=True, stdout=subprocess.PIPE, text=True)
    print(printed.stdout, file=sys.stderr, flush=True)
    return [rows_of(table) for table in TABLE.findall(printed.stdout)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path, help="the data folder")
    parser.add_argument("--only", nargs="+", metavar="WORD", help="run only commands with one of these; $ is the end")
    options = parser.parse_args()
    for command, _ in SECTION.findall(PAGE.read_text(encoding="utf-8")):
        if options.only and not any(word in f"{command}$" for word in options.only):
            continue
        print(command, file=sys.stderr, flush=True)
        printed = tables_from(command, options.data)
        page = PAGE.read_text(encoding="utf-8")
        start, stop = next(found.span(2) for found in SECTION.finditer(page) if found[1] == command)
        tables = "".join(f"\n{renewed(table, printed)}" for table in TABLE.findall(page[start:stop]))
        PAGE.write_text(page[:start] + tables + page[stop:], encoding="utf-8")


if __name__ == "__main__":
    main()
