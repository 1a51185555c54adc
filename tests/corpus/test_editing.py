import io

import pytest

from syntalign.corpus.editing import Edit, edit_xml
from syntalign.corpus.files import CorpusFile, Request

DOCUMENT = """<?xml version='1.0' encoding='{declared}' ?>\r
<!DOCTYPE xliff [ <!-- it's <unit> --> <!ATTLIST unit id CDATA "]>"> ]>\r
<x:xliff xmlns:x="urn:x" version = '2.0'><x:file><x:skeleton><unit/><![CDATA[<x:unit>]]></x:skeleton>\r
 <!-- <x:unit> --><?pi <x:unit>?><x:unit id='a>b'><x:segment ><x:source a="/>">&#233;é<x:ph/></x:source\r
 ><x:target><![CDATA[</x:unit>]]>{mark}</x:target></x:segment></x:unit>\r
 <x:group><x:unit id="2"/><x:unit id="3"><x:target>b{mark}</x:target></x:unit></x:group></x:file></x:xliff><!--e-->"""


@pytest.mark.parametrize("piece", [50, 1 << 18])
@pytest.mark.parametrize(
    ("start", "declared", "encoding", "mark"),
    [
        ("", "UTF-8", "utf-8", "→"),
        ("\ufeff", "UTF-8", "utf-8", "→"),
        ("", "UTF-16", "utf-8", "→"),
        ("\ufeff", "UTF-16", "utf-16-le", "→"),
        ("\ufeff", "UTF-16", "utf-16-be", "→"),
        ("", "windows-1252", "cp1252", "&#8594;"),
    ],
)
def test_all_but_the_edits_is_copied_byte_for_byte(tmp_path, monkeypatch, piece, start, declared, encoding, mark):
    monkeypatch.setattr("syntalign.text.lines._BLOCK_BYTES", piece)
    path, output, seen = tmp_path / "a.xlf", io.BytesIO(), []
    path.write_bytes((start + DOCUMENT.format(declared=declared, mark="")).encode(encoding))

    def edit(unit):
        seen.extend(unit.text[slice(*unit.place(each)[1:3])] for each in unit.element.iter("{*}source", "{*}ph"))
        return [Edit(end := unit.place(each).content_end, end, "→") for each in unit.element.iter("{*}target")]

    edit_xml(CorpusFile(path, Request()), edit, output)
    assert output.getvalue() == (start + DOCUMENT.format(declared=declared, mark=mark)).encode(encoding)
    assert seen == ["&#233;é<x:ph/>", ""]
