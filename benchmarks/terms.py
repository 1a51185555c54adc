"""How many of a glossary's terms `terms` finds, and how long it takes beside `align`.

python benchmarks/terms.py DATA [--catalogues DIR --languages de ru ja] [--show 200]

Recall is that of the glossary's pairs which the corpus holds twice or more, among the table's first 500 rows. Words
match by their first four letters, in any case, and Chinese matches exactly. "Multiword" goes by the source term.
Pairs of the glossary that match each other, such as a singular and its plural, count once.
"""

import argparse
import csv
import re
import resource
import subprocess
import sys
import tempfile
from pathlib import Path

from markdown_tables import print_header, print_row

ROWS = 500
CHINESE = re.compile("[\u4e00-\u9fff]")


def key(term: str) -> tuple[str, ...]:
    return (
        ("".join(term.lower().split()),) if CHINESE.search(term) else tuple(word[:4] for word in term.lower().split())
    )


def gold_pairs(folder: Path) -> list[tuple[str, str]]:
    rows = [line.split("\t") for line in (folder / "glossary.tsv").read_text(encoding="utf-8").splitlines()[1:]]
    return list({(key(row[0]), key(row[1])): (row[0], row[1]) for row in rows if int(row[-1]) >= 2}.values())


def recall(gold: list[tuple[str, str]], rows: list[dict[str, str]]) -> str:
    found = {(key(row["source"]), key(row["target"])) for row in rows[:ROWS]}
    parts = gold, [pair for pair in gold if " " in pair[0]]
    return " / ".join(f"{100 * sum((key(a), key(b)) in found for a, b in part) / len(part):.1f}" for part in parts)


def run(command: str, *arguments: object, threads: int) -> tuple[float, list[dict[str, str]]]:
    """The CPU seconds of the whole process, and the rows of its table."""
    with tempfile.TemporaryDirectory() as folder:
        output, before = Path(folder, "out.txt"), sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
        words = [sys.executable, "-m", "syntalign", command, *arguments, "-o", output, "--threads", threads, "--quiet"]
        subprocess.run(list(map(str, words)), check=True)
        seconds = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before
        with output.open(encoding="utf-8", newline="") as stream:
            return seconds, list(csv.DictReader(stream, delimiter="\t"))


def report_recall(data: Path, threads: int) -> None:
    print_header("Recall of all / of multiword", "Pairs", "`dictionary`", "`terms`", "CPU time / `align`'s")
    for folder in sorted((data / "terms").iterdir()):
        corpus = [*(folder / f"corpus.{code}" for code in folder.name.split("-")[-2:]), "--tokenize"]
        aligning, listing, finding = (run(name, *corpus, threads=threads) for name in ("align", "dictionary", "terms"))
        gold = gold_pairs(folder)
        recalls = recall(gold, listing[1]), recall(gold, finding[1])
        print_row(folder.name, len(gold), *recalls, f"{finding[0] / aligning[0]:.2f}")


def report_catalogues(folder: Path, languages: list[str], shown: int, threads: int) -> None:
    """Whether a concept could be delivered is for a reader to say, so the best are listed."""
    print_header("Catalogues", "`align`, CPU seconds", "`terms`", "Multiword among the first 100")
    lists = {}
    for language in languages:
        (aligning, _), (finding, rows) = (run(name, folder / language, threads=threads) for name in ("align", "terms"))
        lists[language] = [row for row in rows if int(row["concept"]) <= shown]
        multiword = {row["concept"] for row in rows if int(row["concept"]) <= 100 and " " in row["source"]}
        print_row(language, aligning, finding, len(multiword))
    for language, rows in lists.items() if shown else ():
        print_header("Concept", "Source", language, "Count", labels=3)
        for row in rows:
            print_row(row["concept"], row["source"], row["target"], row["count"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--catalogues", type=Path, help="a folder with a folder of PO files for each language")
    parser.add_argument("--languages", nargs="+", default=["de", "ru", "ja"])
    parser.add_argument("--show", type=int, default=0, help="list so many concepts of each language's catalogues")
    parser.add_argument("--threads", type=int, default=2)
    options = parser.parse_args()
    report_recall(options.data, options.threads)
    if options.catalogues:
        report_catalogues(options.catalogues, options.languages, options.show, options.threads)


if __name__ == "__main__":
    main()
