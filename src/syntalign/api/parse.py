"""From one language's text to its dependency trees."""

from collections.abc import Sequence

from syntalign.corpus.conllu import write_conllu
from syntalign.corpus.reading import ReadOptions, Sentences
from syntalign.data.bitext import Text
from syntalign.runtime.chunks import thread_count
from syntalign.runtime.jobs import long_job
from syntalign.runtime.output import PathName, open_output
from syntalign.runtime.output_guard import check_suffix, guard_outputs
from syntalign.runtime.wording import naming_arguments
from syntalign.text.parsing import with_trees
from syntalign.text.spacy_model import find_model


@naming_arguments
def parse(
    text: Sentences,
    *,
    parser: PathName,
    output: PathName | None = None,
    languages: str | Sequence[str] | None = None,
    columns: str | Sequence[str | int] | None = None,
    tokenize: bool = False,
    encoding: str = "utf-8",
    resume: bool = False,
    cluster: str | None = None,
    threads: int | None = None,
) -> Text:
    """Give each sentence one dependency tree, keeping its tokens. The result can stand for a side of a corpus.

    Args:
        text: A file with a sentence on each line, or a list of token lists.
        parser: The name or folder of a spaCy model.
        output: A CoNLL-U file to write as well; "-" is standard output.
        languages: For a file with both sides, such as TMX: the language to parse and the other one, as "en,de".
        columns: For a table: the column to parse and the other one, by title or number, as "2,4".
        tokenize: The text is raw: split punctuation from words. A list may then hold a string for each sentence.
        encoding: The encoding of the file.
        resume: Go on from the checkpoint of an interrupted call with this `output`.
        cluster: The address of a Dask scheduler to work on; "local" starts one.
        threads: How many cores to use; all by default. The trees do not depend on it.
    """
    check_suffix(output, "CoNLL-U", [".conllu"])
    with (
        guard_outputs(inputs=[text], files=[output]),
        long_job(output, resume=resume, cluster=cluster, threads=threads),
    ):
        model = find_model(parser)
        reading = ReadOptions(languages=languages, columns=columns, tokenize=tokenize, encoding=encoding)
        words = reading.read_text(text, keep_text=True)
        parsed = with_trees(words, model, thread_count(threads), "Parsing")
        if output is not None:
            with open_output(output) as stream:
                write_conllu(parsed, stream)
    return parsed
