"""One HTML file that holds its data, script and styles, and may load nothing else."""

import json
from base64 import b64encode
from hashlib import sha256
from html import escape
from importlib.resources import files
from string import Template
from typing import Any

from syntalign.report.characters import visible

# Joined in this order, the scripts share one scope.
_SCRIPTS = ("elements", "corpus", "highlight", "arcs", "links", "matrix", "pair", "map", "word", "list", "app")
_STYLES = ("theme", "layout", "diagrams")
_LONGEST_TITLE = 200


def page_html(title: str, contents: dict[str, Any]) -> str:
    script = "\n".join(['"use strict";', *(_asset(f"{name}.js") for name in _SCRIPTS)])
    style = "\n".join(_asset(f"{name}.css") for name in _STYLES)
    policy = (
        f"default-src 'none'; script-src '{_digest(script)}'; style-src '{_digest(style)}'; img-src data:; "
        "base-uri 'none'; form-action 'none'; require-trusted-types-for 'script'"
    )
    # Without a `<`, no text can end the script element or open a comment in it.
    data = json.dumps(contents, ensure_ascii=False, allow_nan=False, separators=(",", ":")).replace("<", "\\u003c")
    return Template(_asset("page.html")).substitute(
        title=escape(visible(title, _LONGEST_TITLE)), policy=policy, style=style, data=data, script=script
    )


def _asset(name: str) -> str:
    return files("syntalign.report").joinpath("assets", name).read_text(encoding="utf-8")


def _digest(text: str) -> str:
    return f"sha256-{b64encode(sha256(text.encode()).digest()).decode()}"
