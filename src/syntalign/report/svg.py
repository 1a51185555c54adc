"""A pair as a picture that needs no script or style sheet: two rows of words, links between, and trees outside."""

from collections.abc import Iterator
from html import escape
from itertools import accumulate
from typing import NamedTuple

from rich.cells import cell_len

from syntalign.data.alignments import Link
from syntalign.data.trees import ROOT
from syntalign.report.pairs import ShownPair, ShownSentence

# For each colour: a line's, and the tint behind a word.
_COLOURS = [
    ("#3f83d8", "#e3efff"),
    ("#cf6a2c", "#ffe9dc"),
    ("#2f9e62", "#dff5e6"),
    ("#9569cf", "#f1e9ff"),
    ("#b08400", "#f8eed2"),
    ("#0b9aaa", "#d8f4f7"),
    ("#cc5a8c", "#ffe6f0"),
    ("#75932a", "#e9f2d8"),
]
_INK, _FAINT, _PLAIN, _EXTRA, _MISSING, _VIOLATION = "#1d2330", "#667085", "#f1f2f5", "#d92d20", "#1570ef", "#b54708"
_MARGIN, _WORD_HEIGHT, _BAND, _LEVEL, _GAP, _LEGEND, _CAPTION = 22, 28, 90, 18, 12, 24, 16


class _WordRow(NamedTuple):
    centres: list[float]
    widths: list[float]
    y: float  # Of its middle.
    outward: int  # Away from the other row: -1 is up.


def pair_svg(pair: ShownPair) -> str:
    """Differences are from the first reference, and take the place of the links' colours."""
    sentences = (pair.source, pair.target)
    widths = [[_width(word) for word in sentence.words] for sentence in sentences]
    caption = f"Pair {pair.number + 1:,} · {pair.origin}" if pair.origin else ""
    inner = max(360, 0.8 * _width(caption), *(sum(row) + _GAP * len(row) for row in widths))
    levels = [_levels(sentence.heads) for sentence in sentences]
    above, below = (_LEVEL * max(each, default=0) + _WORD_HEIGHT / 2 + _MARGIN for each in levels)
    above += _CAPTION * bool(caption)
    rows = [
        _WordRow(_centres(widths[0], inner, pair.source.right_to_left), widths[0], above, -1),
        _WordRow(_centres(widths[1], inner, pair.target.right_to_left), widths[1], above + _WORD_HEIGHT + _BAND, 1),
    ]
    width, height = round(inner + 2 * _MARGIN), round(rows[1].y + below + (_LEGEND if pair.differences else 0))
    name = "" if pair.score is None else f"Pair {pair.number + 1:,}: "
    title = f"{name}{' '.join(pair.source.words)} / {' '.join(pair.target.words)}"
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" viewBox="0 0 {width} {height}" '
        'role="img" font-family="Helvetica, Arial, sans-serif" font-size="15" text-anchor="middle">',
        f"<title>{escape(title)}</title>",
        f'<rect width="{width}" height="{height}" rx="8" fill="#fff"/>',
        *_links(pair, *rows),
    ]
    if caption:
        place = f'x="{_MARGIN}" y="{_MARGIN}" text-anchor="start"'
        parts.append(f'<text class="origin" {place} font-size="12" fill="{_FAINT}">{escape(caption)}</text>')
    for side, (sentence, row) in enumerate(zip(sentences, rows, strict=True)):
        parts += _arcs(sentence, row, levels[side])
        parts += _words(sentence, row, {} if pair.differences else pair.word_colours(side))
    if pair.differences:
        name = "the gold" if pair.differences[0].reference.is_gold else "the second system"
        legend = (
            f'<tspan fill="{_EXTRA}">― not in {name}</tspan>\u2003<tspan fill="{_MISSING}">- - only in {name}</tspan>'
        )
        parts.append(f'<text x="{width / 2}" y="{height - _MARGIN}" font-size="12">{legend}</text>')
    return "\n".join([*parts, "</svg>\n"])


def _width(word: str) -> float:
    """The font is the reader's, so this is a generous estimate."""
    return 14 + 8 * cell_len(word) + sum(3.5 * (c.isupper() or c in "mwшщжю") - 3.5 * (c in "ijltf.,'") for c in word)


def _centres(widths: list[float], inner: float, right_to_left: bool) -> list[float]:
    gap = (inner - sum(widths)) / max(len(widths), 1)
    ends = accumulate(width + gap for width in widths)
    centres = [end - (width + gap) / 2 for end, width in zip(ends, widths, strict=True)]
    return [round(_MARGIN + (inner - centre if right_to_left else centre), 1) for centre in centres]


def _levels(heads: list[int]) -> list[int]:
    """How high each word's arc runs: just over every shorter arc that it spans."""
    levels, skyline = [0] * len(heads), [0] * len(heads)
    for word in sorted(range(len(heads)), key=lambda word: abs(word - heads[word])):
        if heads[word] != ROOT:
            left, right = sorted((word, heads[word]))
            levels[word] = 1 + max(skyline[left:right], default=0)
            skyline[left:right] = [levels[word]] * (right - left)
    return levels


def _links(pair: ShownPair, source: _WordRow, target: _WordRow) -> Iterator[str]:
    top, bottom = source.y + _WORD_HEIGHT / 2, target.y - _WORD_HEIGHT / 2
    middle = (top + bottom) / 2

    def curve(link: Link, colour: str, more: str) -> str:
        start, end = source.centres[link[0]], target.centres[link[1]]
        path = f"M{start} {top}C{start} {middle} {end} {middle} {end} {bottom}"
        return f'<path class="link" d="{path}" fill="none" stroke="{colour}" {more}/>'

    extra = set(pair.differences[0].extra) if pair.differences else None
    confidences = pair.confidences or [1.0] * len(pair.links)
    for link, colour, confidence in zip(pair.links, pair.colours, confidences, strict=True):
        stroke = _COLOURS[colour][0] if extra is None else _EXTRA if link in extra else "#98a2b3"
        yield curve(link, stroke, f'stroke-width="{0.5 + 2 * confidence**2:.2f}"')
    for link in pair.differences[0].missing if pair.differences else []:
        yield curve(link, _MISSING, 'stroke-width="2" stroke-dasharray="5 4"')


def _words(sentence: ShownSentence, row: _WordRow, colours: dict[int, int]) -> Iterator[str]:
    direction = ' direction="rtl"' if sentence.right_to_left else ""
    for position, (word, x, width) in enumerate(zip(sentence.words, row.centres, row.widths, strict=True)):
        tint = _COLOURS[colours[position]][1] if position in colours else _PLAIN
        box = f'x="{x - width / 2:.1f}" y="{row.y - _WORD_HEIGHT / 2}" width="{width}" height="{_WORD_HEIGHT}"'
        yield f'<rect {box} rx="7" fill="{tint}"/>'
        yield f'<text x="{x}" y="{row.y + 5}" fill="{_INK}"{direction}>{escape(word)}</text>'


def _arcs(sentence: ShownSentence, row: _WordRow, levels: list[int]) -> Iterator[str]:
    violated = {violation.head for violation in sentence.violations}
    base = row.y + row.outward * (_WORD_HEIGHT / 2 + 1)
    for word, head in enumerate(sentence.heads):
        if head == ROOT:
            continue
        colour, end = _VIOLATION if word in violated else _FAINT, row.centres[word]
        way = 1 if end > row.centres[head] else -1
        start, y, bend = row.centres[head] + 5 * way, base + row.outward * _LEVEL * levels[word], 7 * row.outward
        path = f"M{start:.1f} {base}V{y - bend}q0 {bend} {7 * way} {bend}"
        path += f"H{end - 7 * way:.1f}q{7 * way} 0 {7 * way} {-bend}"
        yield f'<path class="arc" d="{path}V{base}m-3 {bend}l3 {-bend}l3 {bend}" fill="none" stroke="{colour}"/>'
        place = f'x="{(start + end) / 2:.1f}" y="{y + 3 + 7 * row.outward}"'
        yield f'<text {place} font-size="10" fill="{colour}">{escape(sentence.relations[word])}</text>'
