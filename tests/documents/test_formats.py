"""Each format gives its sentences, their kinds and their places, and nothing that is not text."""

import textwrap

import pytest

from syntalign.documents import archives
from syntalign.documents.reading import is_document, read_content
from syntalign.documents.right_to_left import Glyph, in_reading_order
from syntalign.documents.splitting import split_content
from syntalign.errors import InputError
from tests.document_files import docx, epub, odt, pdf, run, sample_sentences, zipped


@pytest.fixture
def read(tmp_path):
    def rows(name, data, encoding="utf-8", language="en"):
        (path := tmp_path / name).write_bytes(data.encode() if isinstance(data, str) else data)
        document = split_content(read_content(path, encoding), name, language)
        return [(document.kinds[k], text, document.place(range(k, k + 1))) for k, text in enumerate(document.texts)]

    return rows


def texts(rows):
    return [text for _, text, _ in rows]


def test_docx_is_read_as_it_prints_with_changes_accepted(read):
    def field(code, result):
        begin, separate, end = (
            f'<w:r><w:fldChar w:fldCharType="{step}"/></w:r>' for step in ("begin", "separate", "end")
        )
        return f"{begin}<w:r><w:instrText>{code}</w:instrText></w:r>{run('nested')}{separate}{run(result)}{end}"

    box = f"<w:txbxContent><w:p>{run('Boxed.')}</w:p></w:txbxContent>"
    body = f"""
        <w:p><w:pPr><w:pStyle w:val="Eigen"/></w:pPr>{run("1. Scope")}</w:p>
        <w:p>{run("Scope")}<w:r><w:tab/></w:r>{field("PAGEREF _Toc1", "7")}</w:p><w:p/>
        <w:p>{run("See ")}{field("REF x", "Table 2")}<w:del>{run(" never")}</w:del><w:ins>{run(" now.")}</w:ins>
          <w:r><w:footnoteReference w:id="2"/></w:r><w:r><w:rPr><w:vanish/></w:rPr><w:t>Hidden</w:t></w:r>
          <w:moveFrom>{run("Moved.")}</w:moveFrom>{run(" It is well")}<w:r><w:noBreakHyphen/></w:r>{run("known.")}
          <w:r><mc:AlternateContent><mc:Choice>{box}</mc:Choice><mc:Fallback>{box}</mc:Fallback></mc:AlternateContent></w:r></w:p>
        <w:p><w:pPr><w:rPr><w:del/></w:rPr></w:pPr>{run("Two ")}</w:p>
        <w:p><w:pPr><w:numPr><w:numId w:val="1"/></w:numPr></w:pPr>{run("halves")}</w:p>
        <w:tbl><w:tr><w:tc><w:p>{run("Name")}<w:r><w:br/></w:r>{run("Street")}</w:p></w:tc></w:tr>
          <w:tr><w:trPr><w:del/></w:trPr><w:tc><w:p>{run("Gone")}</w:p></w:tc></w:tr></w:tbl>"""
    styles = """<w:style w:styleId="berschrift1"><w:name w:val="heading 1"/></w:style>
        <w:style w:styleId="Eigen"><w:basedOn w:val="berschrift1"/></w:style>"""
    notes = f'<w:footnote w:id="2"><w:p>{run("A note.")}</w:p></w:footnote>'
    assert read("a.docx", docx(body, styles=styles, footnotes=notes, header=f"<w:p>{run('Draft')}</w:p>")) == [
        ("heading", "1. Scope", "paragraph 1"),
        ("text", "Scope", "paragraph 2"),
        ("text", "See Table 2 now.", "paragraph 3"),
        ("text", "It is well-known.", "paragraph 3"),
        ("text", "Boxed.", "paragraph 5"),
        ("item", "Two halves", "paragraph 6"),
        ("cell", "Name", "paragraph 7"),
        ("cell", "Street", "paragraph 7"),
        ("note", "A note.", "paragraph 4"),
    ]


def test_odt(read):
    body = """<text:tracked-changes><text:deletion><text:p>Gone.</text:p></text:deletion></text:tracked-changes>
        <text:index-body><text:p>Scope<text:tab/>3</text:p></text:index-body><text:h>Scope</text:h>
        <text:p>One<text:s/><text:span>word</text:span><text:note><text:note-citation>1</text:note-citation
        ><text:note-body><text:p>A note.</text:p></text:note-body></text:note>.<office:annotation
        ><text:p>Check!</text:p></office:annotation> Two.</text:p>
        <text:list><text:list-item><text:p>Item</text:p></text:list-item></text:list>
        <table:table><table:table-row><table:table-cell><text:p>Cell</text:p></table:table-cell></table:table-row></table:table>"""
    kinds = ["item", "heading", "text", "text", "item", "cell", "note"]
    expected = ["Scope", "Scope", "One word.", "Two.", "Item", "Cell", "A note."]
    assert [row[:2] for row in read("a.odt", odt(body))] == list(zip(kinds, expected, strict=True))


def test_superscripts_stay_raised_and_marks_of_notes_and_lists_go(read):
    parts = ["•\tIt holds 10", "6", " m", "3", ".", "12", " The 1", "st", " is full."]

    def marked(raised, plain="{}"):
        return "".join((raised if k % 2 else plain).format(part) for k, part in enumerate(parts))

    up = '<w:r><w:rPr><w:vertAlign w:val="superscript"/></w:rPr><w:t>{}</w:t></w:r>'
    style = '<text:style text:name="T1"><text:text-properties text:text-position="super 58%"/></text:style>'
    files = {
        "a.docx": docx(f"<w:p>{marked(up, run('{}'))}</w:p>"),
        "a.odt": odt(style + "<text:p>" + marked('<text:span text:style-name="T1">{}</text:span>') + "</text:p>"),
        "a.html": "<p>" + marked("<sup>{}</sup>") + '<sup><a href="#n">[4]</a></sup><a href="b#n"><sup>5</sup></a>',
    }
    for name, data in files.items():
        assert [row[:2] for row in read(name, data)] == [("item", "It holds 10⁶ m³."), ("item", "The 1st is full.")]
    page = [(50, 700, 10, "It holds 10"), (116, 704, 7, "6"), (126, 700, 10, "litres.")]
    assert texts(read("a.pdf", pdf([page]))) == ["It holds 10⁶ litres."]


def test_html(read):
    page = """<!doctype html><title>Tab</title><style>p { }</style><nav><a>Home</a></nav>
        <h1>Caf&eacute;<a class="headerlink">#x</a></h1><script>alert("No.")</script><!-- No. -->
        <p>It is <b>bo</b>ld
        text.<sup class="footnote-ref">1</sup> A &lt;tag&gt;<del> too</del>.<p hidden>No.
        <div>Loose<ul><li>Item</ul>text</div><pre><code>x = 1</code></pre><table><tr><td>A<td>B</table>
        <p><ruby>日<rt>に</rt></ruby>本
        語"""
    expected = ["Café", "It is bold text.", "A <tag>.", "Loose", "Item", "text", "A", "B", "日本語"]
    assert texts(read("page", page)) == expected


@pytest.mark.parametrize(
    ("head", "saved", "given"),
    [
        ("", "utf-8", "utf-8"),
        ("<meta charset=iso-8859-1>", "cp1252", "utf-8"),
        ("", "cp1252", "cp1252"),
        ("", "utf-16", "utf-8"),
    ],
)
def test_html_in_its_own_encoding(read, head, saved, given):
    assert texts(read("a.html", f"{head}<p>“Grüße”".encode(saved), given)) == ["“Grüße”"]


def test_html_that_is_nested_deeply_is_read_whole_or_refused(read):
    assert texts(read("a.html", "<div>" * 1000 + "Deep<p>End")) == ["Deep", "End"]
    with pytest.raises(InputError, match="cannot be read to its end"):
        read("a.html", "<div>" * 5000 + "Deep")


def test_epub_follows_its_spine(read):
    chapters = {"z": "<h1>One</h1><p>It&nbsp;starts.</p>", "a": '<aside epub:type="footnote"><p>A note.</p></aside>'}
    assert read("a.epub", epub(chapters)) == [
        ("heading", "One", "z x.xhtml, paragraph 1"),
        ("text", "It\xa0starts.", "z x.xhtml, paragraph 2"),
        ("note", "A note.", "a x.xhtml, paragraph 1"),
    ]


def test_markdown(read):
    text = """\
        ---
        layout: page
        ---
        # Title {#top}

        <Banner items={[
          {label: "No"},
        ]} />

        Use **`ls`** and [a
        link](http://example.org).[^1] Done.

        ```
        code()
        ```
        - Item

        | A | B |
        |---|---|

        [^1]: Note
        """
    assert read("a.md", textwrap.dedent(text)) == [
        ("heading", "Title", "line 4"),
        ("text", "Use ls and a link.", "line 10"),
        ("text", "Done.", "line 10"),
        ("item", "Item", "line 16"),
        ("cell", "A", "line 18"),
        ("cell", "B", "line 18"),
        ("note", "Note", "line 21"),
    ]


def test_markdown_of_site_generators(read):
    text = """\
        ---
        title: "First steps"
        slug: first
        ---
        - [x] Buy milk

        !!! tip "Good to know"

            Save often.

        ??? note
            Or never.

        Done.
        """
    expected = [("First steps", 2), ("Buy milk", 5), ("Good to know", 7), ("Save often.", 9), ("Or never.", 12)]
    expected = [(text, f"line {line}") for text, line in [*expected, ("Done.", 14)]]
    assert [row[1:] for row in read("a.md", textwrap.dedent(text))] == expected


@pytest.mark.parametrize("saved", ["utf-8-sig", "utf-16"])
def test_a_byte_order_mark_outranks_the_encoding_of_the_other_document(read, saved):
    assert texts(read("a.txt", "Grüße.".encode(saved), "cp1252")) == ["Grüße."]


def test_wrapped_thai_gets_no_spaces_inside_its_phrases(read):
    sentence = "โมเดลสามารถประมวลผลได้เพียงแค่ตัวเลขเท่านั้นเราจำเป็นต้องหาทางแปลงข้อความดิบไปเป็นตัวเลข" * 2
    wrapped = "\r\n\r\n".join([textwrap.fill(sentence, 40)] * 3)
    assert texts(read("a.txt", wrapped, language="th")) == [sentence] * 3
    lines = [sentence[:length] for length in (50, 90, 45, 70, 120, 60)]
    assert texts(read("a.txt", "\n".join(lines), language="th")) == lines


@pytest.mark.parametrize("language", ["en", "de"])
@pytest.mark.parametrize(("width", "between", "indent"), [(72, "\n\n", ""), (50, "\r\n\r\n", ""), (79, "\n", "    ")])
def test_wrapped_text_gives_the_sentences_of_unwrapped_text(read, language, width, between, indent):
    paragraphs = [" ".join(sample_sentences(language)[k : k + 4]) for k in range(0, 40, 4)]
    wrapped = (textwrap.fill(text, width, initial_indent=indent, break_on_hyphens=False) for text in paragraphs)
    expected = texts(read("a.txt", "\n".join(paragraphs), language=language))
    assert texts(read("b.txt", between.join(wrapped), language=language)) == expected and len(expected) > 35


def test_hyphens_and_page_ends_in_plain_text(read):
    text = """\
        Heading
        =======
        A well-known tool gives informa-
        tion on what is new or well-
        known, on pre-
        and post-war Anglo-

                     - 1 -
        \fSaxon words.
        * An item
        """
    sentence = (
        "A well-known tool gives information on what is new or well-known, on pre- and post-war Anglo-Saxon words."
    )
    assert read("a.txt", textwrap.dedent(text)) == [
        ("heading", "Heading", "line 1"),
        ("text", sentence, "line 3-9"),
        ("item", "An item", "line 10"),
    ]


def test_pdf(read):
    def page(number, *lines):
        return [(50, 770, 10, "The Annual Report"), *lines, (300, 30, 10, f"Page {number} of 2")]

    first = page(
        1,
        (50, 720, 16, "Results"),
        (50, 690, 10, "The year was good. We sold more informa-"),
        (50, 678, 10, "tion than ever before, and we hope that"),
        (50, 90, 8, "1 A footnote."),
    )
    second = page(
        2,
        (50, 720, 10, "Europe will buy more."),
        (50, 708, 10, "\u2022 An item"),
        (50, 680, 10, "Left cell"),
        (250, 680, 10, "Right cell"),
        (50, 650, 10, "Outlook . . . . . . . . 12"),
    )
    assert read("a.pdf", pdf([first, second])) == [
        ("heading", "Results", "page 1"),
        ("text", "The year was good.", "page 1"),
        ("text", "We sold more information than ever before, and we hope that Europe will buy more.", "page 1-2"),
        ("item", "An item", "page 2"),
        ("cell", "Left cell", "page 2"),
        ("cell", "Right cell", "page 2"),
        ("text", "Outlook", "page 2"),
        ("note", "A footnote.", "page 1"),
    ]


def test_pdf_that_is_read_from_the_right(read):
    """Its lines are drawn as they look, and end flush with the right margin."""
    letters = "ابتثجحخدذرزسشصضطظعغفقكلمنه"
    to_arabic = str.maketrans("abcdefghijklmnopqrstuvwxyz", letters)
    encoding = "<</Differences[97" + "".join(f"/uni{ord(letter):04X}" for letter in letters) + "]>>"
    lines = ["fed cba", "nml 25 kji GNU LINUX hg (fed) cba", ".tsr qpo"]
    page = [(500 - 6 * len(line), 700 - 12 * k, 10, line) for k, line in enumerate(lines)]
    expected = ["abc def", "abc (def) gh GNU LINUX ijk 25 lmn opq rst."]
    found = texts(read("a.pdf", pdf([page], encoding=encoding), language="ar"))
    assert found == [text.translate(to_arabic) for text in expected]


@pytest.mark.parametrize("is_backwards", [False, True])
def test_right_to_left_text_is_ordered_by_place(is_backwards):
    expected = "لا (كِتاب) 1.5"
    glyphs = [("لا", 9), (" ", 8), (")", 7), ("كِ", 6), ("ت", 5), ("ا", 4), ("ب", 3), ("(", 2), (" ", 1)]
    glyphs += [("1", -2), (".", -1), ("5", 0)]
    given = [Glyph(character, place, place + 1, 0, 2) for glyph, place in glyphs for character in glyph]
    ordered = in_reading_order(given[::-1] if is_backwards else given)
    assert "".join(glyph.text for glyph in ordered).strip() == expected


def test_close_right_to_left_lines_are_read_from_the_top():
    given = [Glyph("ب", 0, 5, 100, 10), Glyph("ا", 0, 5, 112, 10), Glyph("ت", 0, 5, 88, 10)]
    assert "".join(glyph.text for glyph in in_reading_order(given)).split() == ["ا", "ب", "ت"]


SUBTITLES = {
    "srt": "1\n00:00:01,000 --> 00:00:02,000\n{\\an8}<i>It runs</i>\n\n2\n00:00:02,000 --> 00:00:03,500\non & on.\n"
    "- Why?\n\n3\n00:00:09,000 --> 00:00:10,000\n1984\n",
    "vtt": "WEBVTT\n\nSTYLE\n::cue { }\n\nfirst\n00:01.000 --> 00:02.000 align:start\n<v Ann>It <00:01.500>runs"
    "\n\nNOTE No.\n\nsecond\n00:02.000 --> 00:03.500\non &amp; on.\n- Why?\n\n00:09.000 --> 00:10.000\n1984\n",
    "sbv": "0:00:01.000,0:00:02.000\nIt runs\n\n0:00:02.000,0:00:03.500\non & on.\n- Why?\n\n"
    "0:00:09.000,0:00:10.000\n1984\n",
}


@pytest.mark.parametrize("layout", SUBTITLES)
@pytest.mark.parametrize(("name", "end", "encoding"), [("a.srt", "\n", "utf-8-sig"), ("a.txt", "\r\n", "utf-16")])
def test_subtitles_are_told_by_content(read, layout, name, end, encoding):
    assert read(name, SUBTITLES[layout].replace("\n", end).encode(encoding)) == [
        ("cue", "It runs on & on.", "00:00:01.000-00:00:03.500"),
        ("cue", "Why?", "00:00:02.000-00:00:03.500"),
        ("cue", "1984", "00:00:09.000-00:00:10.000"),
    ]


def test_subtitles_for_the_deaf(read):
    cues = ["[sighs] Fine (or not).", "JOHN: I thought that...", "...you had left.", "(wind) blows (hard)", "and on."]
    text = "".join(f"{k}\n00:00:0{k},000 --> 00:00:0{k},900\n{cue}\n\n" for k, cue in enumerate(cues, 1))
    expected = ["[sighs]", "Fine (or not).", "I thought that you had left.", "(wind) blows (hard) and on."]
    assert texts(read("a.srt", text)) == expected


def test_subtitles_that_repeat_the_original(read):
    cues = "1\n00:00:01,000 --> 00:00:02,000\n模型 A\nModel A\n\n2\n00:00:02,000 --> 00:00:03,000\n很好。\nis good.\n"
    assert texts(read("a.srt", cues)) == ["模型 A 很好。"]


ENCRYPTED = f"/ID[<00><00>]/Encrypt<</Filter/Standard/V 1/R 2/P -1/O<{'11' * 32}>/U<{'22' * 32}>>>"
OLE = b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1"


@pytest.mark.parametrize(
    ("name", "data", "message"),
    [
        ("scan.pdf", pdf([[], []]), "OCR"),
        ("locked.pdf", pdf([[(50, 700, 10, "Text")]], ENCRYPTED), "password"),
        ("cut.pdf", b"%PDF-1.4\n1 0 obj", "damaged"),
        ("cut.docx", docx(["Text."])[:-30], "damaged"),
        ("empty.docx", b"", "damaged"),
        ("broken.docx", docx("<w:p>"), "damaged"),
        ("old.doc", OLE, "save it as .docx"),
        ("locked.docx", OLE + "EncryptedPackage".encode("utf-16-le"), "password"),
        ("locked.odt", odt("", "<encryption-data/>"), "password"),
        ("locked.epub", epub({"a": ""}, encryption='<e><CipherReference URI="book/a%20x.xhtml"/></e>'), "DRM"),
        ("files.zip", zipped({"a.txt": "Text."}), "unpack it"),
        ("memory.tmx", "<tmx/>", "paired already"),
        ("topic.dita", '<?xml version="1.0"?><topic/>', "markup"),
        ("latin.txt", b"Gr\xfc\xdfe", "--encoding"),
        ("picture.png", b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", "not text"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_cannot_be_read_is_named(read, name, data, message):
    with pytest.raises(InputError, match=message) as caught:
        read(name, data)
    assert name in str(caught.value)


def test_an_archive_past_the_limit_is_refused(read, monkeypatch):
    monkeypatch.setattr(archives, "MAX_UNPACKED_BYTES", 1 << 20)
    with pytest.raises(InputError, match="limit of 1 MiB"):
        read("a.docx", docx(["a" * (1 << 20)]))


def test_no_other_file_is_opened(read, tmp_path):
    (other := tmp_path / "other.txt").write_text("Secret")
    doctype = f'<!DOCTYPE d [<!ENTITY x SYSTEM "{other.as_uri()}">]>'
    with pytest.raises(InputError, match="entity &x;"):
        read("a.docx", docx("<w:p><w:r><w:t>&x;</w:t></w:r></w:p>", doctype))
    assert "Secret" not in str(read("a.html", f"{doctype}<p>Text &x;</p>"))


@pytest.mark.parametrize(
    ("name", "text", "expected"),
    [
        ("corpus.md", "Un rând .\nAlt rând .\n", False),
        ("tagged.en", "<p>A line</p>\n<p>Another</p>\n", False),
        ("times.en", "It ran .\n00:00:01,000 --> 00:00:02,000\n", False),
        ("wrapped.txt", "A title\n\nSome text.\n", False),
        ("notes.md", "A title\n\nSome text.\n", True),
        ("page.en", "<!DOCTYPE html>\n<p>Text", True),
        ("cues.en", SUBTITLES["srt"], True),
    ],
)
def test_lines_are_never_taken_for_a_document(tmp_path, name, text, expected):
    (tmp_path / name).write_text(text, "utf-8")
    assert is_document(tmp_path / name) == expected
