"""From one language's text to its dependency trees."""

import os
from collections.abc import Sequence

from syntalign.corpus.conllu import write_conllu
from syntalign.corpus.reading import Sentences, read_text
from syntalign.data.bitext import Text
from syntalign.runtime.chunks import thread_count
from syntalign.runtime.output import PathName, check_file_writable, check_not_an_input, open_output
from syntalign.text.parsing import with_trees
from syntalign.text.spacy_model import find_model


def parse(
    text: Sentences,
    *,
    parser: PathName,
    output: PathName | None = None,
    languages: str | Sequence[str] | None = None,
    tokenize: bool = False,
    encoding: str = "utf-8",
    threads: int | None = None,
) -> Text:
    """Give each sentence one dependency tree, keeping its tokens. The result can stand for a side of a corpus.

    Args:
        text: A file with a sentence on each line, or a list of token lists.
        parser: The name or folder of a spaCy model.
        output: A CoNLL-U file to write as well; "-" is standard output.
        languages: For a file with both sides, such as TMX: the language to parse and the other one, as "en,de".
        tokenize: The text is raw: split punctuation from words. A list may then hold a string for each sentence.
        encoding: The encoding of the file.
        threads: How many cores to use; all by default. The trees do not depend on it.
    """
    threads = thread_count(threads)
    check_file_writable(output)
    if isinstance(text, str | os.PathLike):
        check_not_an_input(output, text)
    model = find_model(parser)
    words = read_text(text, tokenize=tokenize, encoding=encoding, languages=languages)
    parsed = with_trees(words, model, threads, "Parsing")
    if output is not None:
        with open_output(output) as stream:
            write_conllu(parsed, stream)
    return parsed
