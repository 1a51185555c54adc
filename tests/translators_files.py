"""Small translators' files, and what is read from them."""

from syntalign.corpus.reading import ReadOptions, read
from syntalign.corpus.writing import Copies


def tmx(*units, header='srclang="en-US"', prologue='<?xml version="1.0"?>'):
    """Each unit maps languages to segments."""
    body = "".join(
        "<tu>" + "".join(f'<tuv xml:lang="{code}"><seg>{text}</seg></tuv>' for code, text in unit.items()) + "</tu>\n"
        for unit in units
    )
    return f'{prologue}\n<tmx version="1.4"><header {header}/>\n<body>\n{body}</body></tmx>\n'


def xliff1(body, languages='source-language="en" target-language="de"'):
    return (
        '<xliff version="1.2" xmlns="urn:oasis:names:tc:xliff:document:1.2" xmlns:mq="MQXliff" '
        f'xmlns:sdl="http://sdl.com/FileTypes/SdlXliff/1.0">\n<file original="a" {languages}>\n'
        f"<header><note>Für &amp; wider</note></header>\n<body>\n{body}</body></file></xliff>\n"
    )


def xliff2(body):
    return (
        '<xliff version="2.0" xmlns="urn:oasis:names:tc:xliff:document:2.0" srcLang="en" trgLang="de">\n'
        f'<file id="f">\n{body}</file></xliff>\n'
    )


PAIRS = [("The house, at last.", "Endlich das Haus."), ('Say "no"; now', "Sag „nein“"), ("Green tea", "Grüner Tee")]
(_A, _X), (_B, _Y), (_C, _Z) = PAIRS

# Each holds PAIRS, and all but the tables one unit that is skipped.
FILES = {
    "memory.tmx": tmx(
        {"EN-us": 'The <bpt i="1">&lt;b&gt;</bpt>house<ept i="1">&lt;/b&gt;</ept>, at last.', "de_DE": _X},
        {"en-US": "Alone"},
        {"de-DE": _Y, "en-US": _B},
        {"en": _C, "de": _Z},
    ),
    "trados.sdlxliff": xliff1(
        f'<group id="g"><trans-unit id="1"><source>{_A} {_B}</source>'
        f'<seg-source><g id="1"><mrk mtype="seg" mid="1">{_A}</mrk> <mrk mtype="seg" mid="2">{_B}</mrk></g>'
        "</seg-source>"
        f'<target><g id="1"><mrk mtype="seg" mid="2">{_Y}</mrk> <mrk mtype="seg" mid="1">{_X}</mrk></g></target>'
        '<sdl:seg-defs><sdl:seg id="1" conf="Translated"/><sdl:seg id="2" conf="ApprovedSignOff"/></sdl:seg-defs>'
        '</trans-unit></group>\n<trans-unit id="2"><source>Alone</source></trans-unit>\n'
        f'<group><group><trans-unit id="3" mq:status="Proofread"><source>{_C}</source><target>{_Z}</target>'
        "<alt-trans><source>Tea</source><target>Tee</target></alt-trans></trans-unit></group></group>\n"
    ),
    "second.xlf": xliff2(
        f'<unit id="1"><segment state="final"><source><pc id="1">{_A}</pc></source><target>{_X}</target></segment>'
        f"<ignorable><source> </source><target> </target></ignorable>"
        f"<segment><source>{_B}</source><target>{_Y}</target></segment></unit>\n"
        '<group id="g"><unit id="2"><segment><source>Alone</source></segment></unit>\n'
        f'<unit id="3"><segment><source>{_C}<ph id="2"/></source><target>{_Z}</target></segment></unit></group>\n'
    ),
    "messages.po": (
        '# A comment.\n#, fuzzy\nmsgid ""\nmsgstr ""\n"Language: de\\n"\n'
        '"Content-Type: text/plain; charset=UTF-8\\n"\n\n'
        f'#: a.c:1\nmsgctxt "home"\nmsgid ""\n"The house, "\n"at last."\nmsgstr "{_X}"\n\n'
        'msgid "Alone"\nmsgstr ""\n\n'
        f'#, c-format\nmsgid "Say \\"no\\"; now"\nmsgstr "{_Y}"\n\n'
        '#, fuzzy\n#~ msgid "Old"\n#~ msgstr "Alt"\n\n'
        f'msgid "{_C}"\nmsgstr "{_Z}"\n'
    ),
    "table.csv": (
        f'Our texts\nid,en,de,note\n1,"{_A}",{_X},"two\nlines"\n,,,\n3,"Say ""no""; now",{_Y},\n4,{_C},{_Z},\n'
    ),
    "table.tsv": f"Source\tTarget\n{_A}\t{_X}\n\t\n{_B}\t{_Y}\n{_C}\t{_Z}\n",
}


def saved(folder, content, name="input"):
    path = folder / name
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def pairs(path, **options):
    bitext = read(path, keep_text=True, **options)
    return list(zip(bitext.source.written, bitext.target.written, strict=True))


def copy_pairs(source, target, keep, kept, rejected=(), **options):
    Copies(source, target, kept, rejected, ReadOptions(**options).request()).write(keep)
