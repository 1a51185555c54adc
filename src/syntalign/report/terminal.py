"""A pair as text for the terminal. Colour only repeats what the words and positions say."""

from collections.abc import Iterator

from rich.text import Text

from syntalign.data.alignments import Link
from syntalign.report.pairs import ShownPair, ShownSentence, counted

# Of the 256, these middle tones can be read on a light background and on a dark one.
_COLOURS = [f"color({number})" for number in (33, 166, 35, 135, 136, 37, 168, 64)]
_MARGIN = 11
_GAP = 3
_DOUBTFUL = 0.9


def pair_lines(pair: ShownPair, width: int) -> Iterator[Text]:
    """Both sentences; the links, as many on a line as fit; then the differences and violations."""
    if pair.score is not None:
        about = f"  score {pair.score:.2f}  {pair.origin}"
        yield Text.assemble((f"Pair {pair.number + 1:,}", "bold"), (about.rstrip(), "dim"))
    for side, (name, sentence) in enumerate((("source", pair.source), ("target", pair.target))):
        colours = pair.word_colours(side)
        words = [Text(word, _COLOURS[colours[k]] if k in colours else "") for k, word in enumerate(sentence.words)]
        if sentence.omitted:
            words.append(Text(f"(and {counted(sentence.omitted, 'more word')})", "dim"))
        yield from _labelled(name, _wrapped(words, width - _MARGIN))

    # A terminal that reorders right-to-left text would mix up the columns.
    room = 0 if pair.source.right_to_left or pair.target.right_to_left else width - _MARGIN
    cells = [_link(pair, link, _COLOURS[colour]) for link, colour in zip(pair.links, pair.colours, strict=True)]
    for cell, confidence in zip(cells, pair.confidences or [], strict=False):
        if confidence < _DOUBTFUL:
            cell.append(f" ({confidence:.2f})", "dim")
    yield from _labelled("links", _columns(cells, room) or [Text("none", "dim")])

    for reference, extra, missing, _ in pair.differences:
        cells = [Text("+ ", "red") + _link(pair, link, "red") for link in extra]
        cells += [Text("- ", "blue") + _link(pair, link, "blue") for link in missing]
        label = "gold" if reference.is_gold else "compare"
        yield from _labelled(label, _columns(cells, room) or [Text("no differences", "dim")])
    yield from _labelled("cohesion", [line for side in (pair.source, pair.target) for line in _violations(side)])


def _link(pair: ShownPair, link: Link, style: str) -> Text:
    i, j = link
    return Text.assemble(
        (f"{i}-{j}".ljust(5) + " ", "dim"), (f"{pair.source.words[i]} = {pair.target.words[j]}", style)
    )


def _violations(sentence: ShownSentence) -> Iterator[Text]:
    for _, start, stop, intruders in sentence.violations:
        phrase = sentence.words[start:stop]
        shortened = " ".join(phrase if len(phrase) <= 7 else [*phrase[:3], "…", *phrase[-3:]])
        others = " ".join([sentence.words[word] for word in intruders[:5]] + ["…"] * (len(intruders) > 5))
        yield Text.assemble((f"[{shortened}]", "bold"), (" is broken by ", "dim"), others)


def _labelled(label: str, lines: list[Text]) -> Iterator[Text]:
    for number, line in enumerate(lines):
        line = Text.assemble((f"  {'' if number else label}".ljust(_MARGIN), "dim"), line)
        line.rstrip()
        yield line


def _wrapped(words: list[Text], room: int) -> list[Text]:
    lines, used = [Text()], 0
    for word in words:
        if used and used + word.cell_len > room:
            lines.append(Text())
            used = 0
        lines[-1].append_text(word).append(" ")
        used += word.cell_len + 1
    return lines


def _columns(cells: list[Text], room: int) -> list[Text]:
    width = max((cell.cell_len for cell in cells), default=0) + _GAP
    count = max(1, (room + _GAP) // width)
    padded = [Text.assemble(cell, " " * (width - cell.cell_len)) for cell in cells]
    return [Text().join(padded[start : start + count]) for start in range(0, len(cells), count)]
