"""The example notebook runs in a real kernel, and progress and notices suit one."""

from pathlib import Path

import pytest

nbclient = pytest.importorskip("nbclient")
nbformat = pytest.importorskip("nbformat")

EXAMPLE = Path(__file__).parents[1] / "examples" / "quickstart.ipynb"
# What a cell sends to the page on its way; the notebook keeps only the last state of each display.
LONG_TASK = """
from syntalign.runtime import progress as module
module._SECONDS_BEFORE_A_BAR = module._SECONDS_BETWEEN_UPDATES = 0
with module.progress("Reading <b>", 4) as advance:
    advance(1)
module.log.warning("<i>.txt: pass --tokenize")
"""


class Client(nbclient.NotebookClient):
    def __init__(self, *arguments, **keywords):
        super().__init__(*arguments, **keywords)
        self.displayed = []

    def process_message(self, message, cell, index):
        self.displayed.append((index, message["content"].get("data", {}).get("text/html")))
        return super().process_message(message, cell, index)


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    notebook, folder = nbformat.read(EXAMPLE, 4), tmp_path_factory.mktemp("notebook")
    assert not any(cell.get("outputs") for cell in notebook.cells)
    notebook.cells.append(nbformat.v4.new_code_cell(LONG_TASK))
    client = Client(notebook, timeout=600, resources={"metadata": {"path": folder}})
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("IPYTHONDIR", str(tmp_path_factory.mktemp("ipython")))
        client.execute()
    assert not list(folder.iterdir())
    return client


def test_the_example_draws_pairs_and_finds_the_spoiled_rows(client):
    outputs = [output for cell in client.nb.cells[:-1] for output in cell.get("outputs", [])]
    assert [output.text for output in outputs if output.output_type == "stream"] == []
    _, pair, words, links, terms, rejected, view = (
        output.data["text/html"] for output in outputs if output.output_type == "execute_result"
    )
    assert "<svg" in pair and ">Buch</text>" in pair
    assert "source_start" in words and "<td>alte</td>" in links and "target_example" in terms
    assert "<th>100</th>" in rejected and "<th>700</th>" in rejected
    assert view.count("<svg") == 2


def test_a_bar_comes_and_goes_and_a_notice_stays(client):
    sent = [html for index, html in client.displayed if html and index == len(client.nb.cells) - 1]
    assert any('<progress value="1.0" max="4"></progress> Reading &lt;b&gt;: 25%' in html for html in sent)
    bar, notice = (output.data["text/html"] for output in client.nb.cells[-1].outputs)
    assert bar == "" and "syntalign: &lt;i&gt;.txt: pass `tokenize=True`" in notice
