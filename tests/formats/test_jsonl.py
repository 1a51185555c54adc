import io
import json
from dataclasses import replace

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from syntalign.data.alignments import Alignments
from syntalign.data.bitext import Bitext, Text
from syntalign.data.origins import Origins, encoded_id
from syntalign.data.ragged import Ragged, offsets_from
from syntalign.data.raw_sentences import RawSentences
from syntalign.formats.jsonl import write_jsonl
from syntalign.text.spans import sentence_spans, spans_between_spaces, written_sentence

TOKENS = st.lists(st.text('ab"\\\0é𝄞\u2028', min_size=1, max_size=3), max_size=4)


def text_of(data, count):
    """Some sentences are written with other characters than their tokens'."""
    sentences = [data.draw(TOKENS) for _ in range(count)]
    gaps = st.sampled_from([" ", " ", "", "  ", "\xa0\n", "?"])
    written = [data.draw(gaps).join(["", *tokens]) for tokens in sentences]
    return replace(Text.from_tokens(sentences), written=data.draw(st.sampled_from([RawSentences(written), None])))


def record_of(bitext, links, pair):
    record = {"language": "de"}
    if bitext.origins is not None:
        record["file"], _, record["id"] = bitext.origins[pair]
    record |= {"source": bitext.source.sentence(pair), "target": bitext.target.sentence(pair), "links": links[pair]}
    if links.scores is not None:
        record["confidence"] = np.round(links.confidences(pair), 4).tolist()
    record["source_text"] = written_sentence(bitext.source, pair)
    record["target_text"] = written_sentence(bitext.target, pair)
    source, target = sentence_spans(bitext.source, pair), sentence_spans(bitext.target, pair)
    return record | {"offsets": [(source[i], target[j]) for i, j in links[pair]]}


@given(st.data(), st.integers(1, 4), st.sampled_from([1, 3]))
def test_lines_are_those_of_the_json_module(data, count, threads):
    ids = [encoded_id(data.draw(st.sampled_from(["", 'a "b"', -7]))) for _ in range(count)]
    stored = Ragged(np.frombuffer(b"".join(ids), np.uint8), offsets_from(list(map(len, ids))))
    origins = [None, Origins.counted("é.txt", count, 9), Origins.at_lines(None, 2 * np.arange(count) + 1, stored)]
    bitext = Bitext(text_of(data, count), text_of(data, count), origins=data.draw(st.sampled_from(origins)))
    sizes = zip(bitext.source.tokens.lengths, bitext.target.tokens.lengths, strict=True)
    links = Alignments.from_lists([link for link in np.ndindex(size) if data.draw(st.booleans())] for size in sizes)
    if data.draw(st.booleans()):
        links.scores = np.array([data.draw(st.floats(0, 1, width=32)) for _ in links.links], np.float32)
    batches, stream = [(0, links[:1]), (1, links[1:])], io.BytesIO()
    write_jsonl(bitext, batches, stream, offsets=True, fields={"language": "de"}, threads=threads)
    lines = "".join(json.dumps(record_of(bitext, links, pair), ensure_ascii=False) + "\n" for pair in range(count))
    assert stream.getvalue().decode() == lines.replace("\u2028", "\\u2028")


def test_spans_are_found_together_only_where_each_token_stands_whole_in_its_sentence():
    def spans(*written):
        found = spans_between_spaces(replace(Text.from_tokens([["𝄞b", "."], ["c"]]), written=written), range(2))
        return found and found[1].tolist()

    assert spans(" 𝄞b.", "\xa0c") == [[1, 3], [3, 4], [1, 2]]
    assert spans("𝄞 b .", "c") is spans("𝄞b", ". c") is spans("𝄞B .", "c") is None
