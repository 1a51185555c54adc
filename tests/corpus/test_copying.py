import io
import sys
from itertools import compress, product

import pytest

from syntalign.corpus.reading import read
from syntalign.corpus.writing import rereadable
from syntalign.errors import InputError
from syntalign.text import lines
from tests.translators_files import FILES, PAIRS, copy_pairs, pairs, saved


def copied(tmp_path, keep, *contents, **options):
    inputs = [saved(tmp_path, content, f"in{number}") for number, content in enumerate(contents)]
    outputs = [tmp_path / f"out{number}" for number in range(len(inputs))]
    copy_pairs(*[*inputs, None][:2], keep, outputs, **options)
    return [path.read_text(encoding="utf-8") for path in outputs]


@pytest.mark.parametrize("name", FILES)
@pytest.mark.parametrize("keep", list(product([True, False], repeat=3))[:-1])
def test_a_copy_reads_as_the_chosen_pairs(tmp_path, name, keep):
    (copy,) = copied(tmp_path, keep, FILES[name].encode("utf-16"))
    assert pairs(saved(tmp_path, copy)) == list(compress(PAIRS, keep))


@pytest.mark.parametrize("name", ["memory.tmx", "trados.sdlxliff", "second.xlf"])
def test_the_rest_of_an_xml_file_is_unchanged_wherever_blocks_end(tmp_path, monkeypatch, name):
    original = FILES[name].replace("\n<tu>", "\n<!-- next --><tu>") + "<!-- end -->\n"
    for size in (1 << 18, 37, 30):
        monkeypatch.setattr(lines, "_BLOCK_BYTES", size)
        (copy,) = copied(tmp_path, [True] * 3, original)
        assert copy.split("\n")[2:] == original.split("\n")[2 if name == "memory.tmx" else 1 :]


def test_a_table_keeps_its_title_header_and_other_columns(tmp_path):
    assert copied(tmp_path, [True, False, True], "sep=,\n" + FILES["table.csv"], languages="de,en") == [
        'sep=,\nOur texts\nid,en,de,note\n1,"The house, at last.",Endlich das Haus.,"two\nlines"\n'
        ",,,\n4,Green tea,Grüner Tee,\n"
    ]


def test_a_catalogue_stays_in_its_charset_and_one_bad_form_rejects_an_entry(tmp_path):
    header = 'msgid ""\nmsgstr "Content-Type: text/plain; charset=ISO-8859-1\\n"\n'
    plural = '\nmsgid "a"\nmsgid_plural "b"\nmsgstr[0] "x"\nmsgstr[1] "y"\n'
    door = '\n#: a.c:1\nmsgid "doors"\nmsgstr  "Tür, T\\374ren"\n'
    outputs = [tmp_path / "kept"], [tmp_path / "rejected"]
    copy_pairs(saved(tmp_path, (header + plural + door).encode("latin-1")), None, [True, False, True], *outputs)
    assert [path.read_text(encoding="latin-1") for (path,) in outputs] == [header + door, header + plural]
    assert pairs(tmp_path / "kept") == [("doors", "Tür, Türen")]
    resaved = (header + plural).encode("utf-16")
    assert copied(tmp_path, [True, True], resaved) == [header.replace("ISO-8859-1", "UTF-8") + plural]


def test_lines_and_trees_are_copied_as_they_are(tmp_path):
    assert copied(tmp_path, [False, True, True], "a ||| x\n\nb,  c|||d ||| y\n") == ["\nb,  c|||d ||| y\n"]
    first, empty = "# sent_id = 1\n1\tja\t_\tX\t_\t_\t0\troot\t_\t_\n\n", "# sent_id = 2\n\n"
    last = "1-2\tim\t_\t_\t_\t_\t_\t_\t_\t_\n1\tin\tin\tX\t_\t_\t0\troot\t_\t_\n2\tdem\tder\tX\t_\t_\t1\tdep\t_\t_\n\n"
    trees = f"# newdoc\n\n{first}{empty}\n{last}"
    assert copied(tmp_path, [True, False, True], "yes\n\nin  the\n\n\n", trees) == [
        "yes\nin  the\n",
        f"# newdoc\n\n{first}{last}",
    ]


@pytest.mark.parametrize("count", [1, 3])
def test_a_changed_file_leaves_no_copy(tmp_path, count):
    with pytest.raises(InputError, match="has changed"):
        copied(tmp_path, [True] * count, "a\tx\nb\ty\n")
    assert not (tmp_path / "out0").exists()


def test_a_pipe_can_be_read_and_then_copied(tmp_path, monkeypatch, caplog):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BufferedReader(io.BytesIO(FILES["memory.tmx"].encode()))))
    with rereadable("-") as (source, target):
        assert len(read(source, target)) == 3
        copy_pairs(source, target, [False, False, True], [tmp_path / "out.tmx.gz"])
    assert pairs(tmp_path / "out.tmx.gz") == PAIRS[2:]
    assert "standard input: read 3 pairs" in caplog.text
