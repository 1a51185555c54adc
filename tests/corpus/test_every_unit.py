"""The kept and the rejected file together are the input, and each is valid by itself.

In the random files, every piece of text is a word of its own: `good1` and `bad2` are translations that are judged,
`other3` is anything that is not judged, and `src4` is a source.
"""

import csv
import io
import re
import shutil
import subprocess
from itertools import count
from random import Random

import pytest
from lxml import etree

from syntalign.corpus.reading import read
from tests.translators_files import copy_pairs, saved

TRIALS = 25


class Maker(Random):
    def __init__(self, seed):
        super().__init__(seed)
        self.numbers = count()
        self.share = self.choice([0, 0.5, 0.5, 1])

    def word(self, kind):
        return f"{kind}{next(self.numbers)}"

    def target(self):
        return self.word("good" if self.random() < self.share else "bad")

    def some(self, judged, *others, most=5):
        """At least one judged part."""
        parts = [judged, *self.choices([judged, judged, *others], k=self.randrange(most))]
        self.shuffle(parts)
        return "".join(part() for part in parts)


def po(m):
    def entry(target):
        return f'msgid "{m.word("src")}"\nmsgstr ""\n"{target}"\n\n'

    def plural():
        kind = m.target().rstrip("0123456789")
        forms = "".join(f'msgstr[{k}] "{m.word(kind)}"\n' for k in range(2))
        return f'msgid "{m.word("src")}"\nmsgid_plural "{m.word("src")}"\n{forms}'

    header = 'msgid ""\nmsgstr "Language: de\\nContent-Type: text/plain; charset=UTF-8\\n"\n\n'
    return header + m.some(
        lambda: m.choice(["", "#: a.c:1\n", 'msgctxt "c"\n']) + entry(m.target()),
        plural,
        lambda: entry(m.target()).replace("\n", " "),
        lambda: f"\n#, fuzzy\n{entry(m.word('other'))}",
        lambda: f'msgid "{m.word("other")}"\nmsgstr ""\n',
        lambda: f'\n#, fuzzy\n#~ msgid "{m.word("other")}"\n#~ msgstr "x"\n',
        lambda: f"\n# {m.word('other')}\n\n",
        most=9,
    )


def tmx(m):
    def variant(language, text):
        return f'\n  <tuv xml:lang="{language}"><seg>{text}</seg></tuv>'

    def unit():
        targets = m.some(lambda: variant("de", m.target()), lambda: variant("fr", m.word("other")), most=3)
        return f'<tu><prop type="x-a">b</prop>{variant("en", m.word("src"))}{targets}\n</tu>\n'

    body = m.some(
        unit,
        lambda: f"<tu>{variant('en', m.word('other'))}{variant('fr', m.word('other'))}</tu>",
        lambda: f"<!-- {m.word('other')} -->",
    )
    return f'<!-- {m.word("other")} --><tmx version="1.4"><header srclang="en"/><body>{body}</body></tmx>'


def xliff_1(m):
    def unit(target, attributes="", source=None):
        sides = f"<source>{source or m.word('src')}</source>{target}"
        return f'<trans-unit id="{m.word("u")}"{attributes}>{sides}</trans-unit>\n'

    def segmented():
        words = [(m.word("src"), m.target()) for _ in range(m.randint(1, 3))]
        source, target = (
            " ".join(f'<mrk mtype="seg" mid="{k}">{pair[side]}</mrk>' for k, pair in enumerate(words))
            for side in (0, 1)
        )
        return unit(f"<seg-source>{source}</seg-source><target>{target}</target>", source="whole")

    def units():
        return m.some(
            lambda: unit(f"<target>{m.target()}</target>"),
            segmented,
            lambda: unit("", source=m.word("other")),
            lambda: unit(f"<target>{m.word('other')}</target>", ' translate="no"'),
            lambda: unit(f'<target state="needs-review-translation">{m.word("other")}</target>'),
            lambda: f"<group><note>{m.word('other')}</note></group>",
            most=3,
        )

    def file():
        languages = 'source-language="en" target-language="de" datatype="html"'
        header = m.choice(["", "<header><note>n</note></header>"])
        body = m.some(units, lambda: f"<group>{units()}</group>", most=2)
        return f'<file original="{m.word("f")}" {languages}>{header}<body>{body}</body></file>\n'

    return f'<xliff version="1.2" xmlns="urn:oasis:names:tc:xliff:document:1.2">{m.some(file, most=3)}</xliff>'


def xliff_2(m):
    def segment(code="", target=None, attributes="", order=""):
        sides = f"<source>{code}{m.word('src')}</source><target{order}>{target or m.target()}{code}</target>"
        return f"<segment{attributes}>{sides}</segment>"

    def spanning():
        name = m.word("c")
        start, end = m.choice([("sc", "ec"), ("sm", "em")])
        return segment(f'<{start} id="{name}"/>') + segment(f'<{end} startRef="{name}"/>')

    def unit():
        segments = m.some(segment, spanning, lambda: segment("", m.word("other"), ' state="initial"'), most=3)
        ordered = segment(order=' order="2"') + segment(order=' order="1"')
        return f'<unit id="{m.word("u")}">{m.choice([segments, segments, ordered])}</unit>\n'

    def file():
        notes = m.choice(["", "<notes><note>n</note></notes>"])
        body = m.some(unit, lambda: f'<group id="{m.word("g")}">{unit()}</group>', most=2)
        return f'<file id="{m.word("f")}">{notes}{body}</file>\n'

    root = 'xmlns="urn:oasis:names:tc:xliff:document:2.0" version="2.0" srcLang="en" trgLang="de"'
    return f"<xliff {root}>{m.some(file, most=3)}</xliff>"


def table(m):
    separator = m.choice(",;\t")
    rows = m.some(
        lambda: f"{m.word('src')},{m.target()},\n",
        lambda: f'{m.word("src")},{m.target()},"two\nlines"\n',
        lambda: f",{m.target()},\n",
        lambda: m.choice(["\n", ",,\n"]),
        most=9,
    )
    return f"{m.word('other')}\n\nen,de,note\n{rows}".replace(",", separator)


def check_po(text):
    if shutil.which("msgfmt"):
        subprocess.run(["msgfmt", "-o", "-", "-"], input=text.encode(), capture_output=True, check=True)
    assert text.startswith('msgid ""')


def check_tmx(text):
    root = etree.fromstring(text.encode())
    assert [child.tag for child in root] == ["header", "body"]
    for unit in root.iter("tu"):
        assert len(unit.findall("tuv")) > 1 and unit.xpath("tuv[@xml:lang='en']")


def check_xliff_1(text):
    files = etree.fromstring(text.encode()).findall("{*}file")
    assert files and all(len(file.findall("{*}body")) == 1 for file in files)


def check_xliff_2(text):
    files = etree.fromstring(text.encode()).findall("{*}file")
    assert files and all(list(file.iterchildren("{*}unit", "{*}group")) for file in files)
    for unit in (unit for file in files for unit in file.iter("{*}unit")):
        assert unit.findall("{*}segment")
        for side in ("source", "target"):
            codes = unit.findall(f"*/{{*}}{side}/*")
            assert [code.get("id") for code in codes[::2]] == [code.get("startRef") for code in codes[1::2]]
        assert all(int(target.get("order", 0)) <= len(unit) for target in unit.iter("{*}target"))


def check_table(text):
    assert ["en", "de", "note"] in csv.reader(io.StringIO(text), delimiter=re.search("en(.)de", text)[1], strict=True)


FORMATS = {po: check_po, tmx: check_tmx, xliff_1: check_xliff_1, xliff_2: check_xliff_2, table: check_table}


def divided(folder, *contents):
    """The kept and the rejected text of each input, when the pairs with a good translation are kept."""
    inputs = [saved(folder, content, f"in{side}") for side, content in enumerate(contents)]
    target = read(*inputs, languages="en,de", threads=1).target
    keep = [target.sentence(number)[0].startswith("good") for number in range(len(target))]
    outputs = [[folder / f"{kind}{side}" for side in range(len(inputs))] for kind in ("kept", "rejected")]
    copy_pairs(*[*inputs, None][:2], keep, *outputs, languages="en,de")
    return [[path.read_bytes().decode() for path in paths] for paths in zip(*outputs, strict=True)]


def words(text, kinds):
    return re.findall(rf"(?:{kinds})\d+", text)


@pytest.mark.parametrize("make", FORMATS)
def test_a_translators_file(tmp_path, make):
    for seed in range(TRIALS):
        content = make(Maker(seed)) + "\n"
        content = content.replace("\n", "\r\n") if seed % 2 else content
        ((kept, rejected),) = divided(tmp_path, content)
        assert words(kept, "good|bad|other") == words(content, "good|other")
        assert words(rejected, "good|bad|other") == words(content, "bad")
        assert set(words(kept + rejected, "src")) == set(words(content, "src"))
        for text in (kept, rejected):
            FORMATS[make](text)
        if make in (po, table):  # Not a character is lost or added, but for the header.
            header = re.search(r"(?s)^msgid.*?UTF-8.*?\n|en.de.note.*?\n", content)[0]
            assert sorted(kept + rejected) == sorted(content + header)


@pytest.mark.parametrize(
    "forms",
    [
        ["{} |||  {}\n"],
        ["{}\t{}\r\n"],
        [" {0}\r\n", "{1}\n"],
        ["{0}\n", "# sent_id = {0}\n1\t{1}\t_\tX\t_\t_\t0\troot\t_\tSpaceAfter=No\n\n"],
    ],
)
def test_lines_and_trees(tmp_path, forms):
    for seed in range(TRIALS):
        maker = Maker(seed)
        pairs = [(maker.word("src"), maker.target()) for _ in range(maker.randint(1, 6))]
        contents = ["".join(form.format(*pair) for pair in pairs) for form in forms]
        for form, copies in zip(forms, divided(tmp_path, *contents), strict=True):
            for kind, copy in zip(("good", "bad"), copies, strict=True):
                assert copy == "".join(form.format(*pair) for pair in pairs if pair[1].startswith(kind))
