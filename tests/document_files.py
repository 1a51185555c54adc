"""Small documents of each format, and a text with its translation to put in them."""

import io
import zipfile
from functools import cache
from xml.sax.saxutils import escape

import syntalign
from syntalign.api.run import _SAMPLE

WORD = 'xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main" xmlns:mc="mc"'
OPEN_DOCUMENT = " ".join(
    f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"' for name in ("office", "text", "table", "draw")
)


@cache
def sample_sentences(language):
    bitext = syntalign.read(*_SAMPLE, keep_text=True)
    return list({"en": bitext.source, "de": bitext.target}[language].written)


def zipped(members):
    with zipfile.ZipFile(packed := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in members.items():
            archive.writestr(name, text)
    return packed.getvalue()


def run(text):
    return f"<w:r><w:t>{escape(text)}</w:t></w:r>"


def docx(body, prolog="", **parts):
    """`body` is XML, or a list of paragraphs. `parts` are the contents of styles, footnotes and the like."""
    body = body if isinstance(body, str) else "".join(f"<w:p>{run(text)}</w:p>" for text in body)
    related = "".join(f'<Relationship Type="x/{name}" Target="{name}.xml"/>' for name in parts)
    return zipped(
        {
            "[Content_Types].xml": "<Types/>",
            "word/document.xml": f"{prolog}<w:document {WORD}><w:body>{body}</w:body></w:document>",
            "word/_rels/document.xml.rels": f"<Relationships>{related}</Relationships>",
            **{f"word/{name}.xml": f"<w:{name} {WORD}>{xml}</w:{name}>" for name, xml in parts.items()},
        }
    )


def odt(body, manifest=""):
    content = (
        f"<office:content {OPEN_DOCUMENT}><office:body><office:text>{body}</office:text></office:body></office:content>"
    )
    return zipped({"META-INF/manifest.xml": f"<manifest>{manifest}</manifest>", "content.xml": content})


def epub(chapters, **more):
    """The manifest lists the chapters backwards, so that only the spine has their order."""
    items = "".join(
        f'<item id="{key}" href="{key}%20x.xhtml" media-type="application/xhtml+xml"/>' for key in reversed(chapters)
    )
    spine = "".join(f'<itemref idref="{key}"/>' for key in chapters)
    head = '<?xml version="1.0"?><html xmlns="http://www.w3.org/1999/xhtml"><head><title/><script src="a.js"/></head>'
    return zipped(
        {
            "META-INF/container.xml": '<container><rootfile full-path="book/a.opf"/></container>',
            "book/a.opf": f"<package><manifest>{items}</manifest><spine>{spine}</spine></package>",
            **{f"book/{key} x.xhtml": f"{head}<body>{body}</body></html>" for key, body in chapters.items()},
            **{f"META-INF/{name}.xml": xml for name, xml in more.items()},
        }
    )


def pdf(pages, trailer="", encoding="/WinAnsiEncoding"):
    """Each page lists (x, y, size, text). PDFium finds the objects without a table of their offsets."""
    font = f"<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Courier/Encoding{encoding}>>>>>>"
    kids = " ".join(f"{3 + 2 * k} 0 R" for k in range(len(pages)))
    objects = ["<</Type/Catalog/Pages 2 0 R>>", f"<</Type/Pages/Kids[{kids}]/Count {len(pages)}>>"]
    for page in pages:
        drawn = "".join(f"BT /F {size} Tf {x} {y} Td ({text}) Tj ET\n" for x, y, size, text in page)
        objects.append(
            f"<</Type/Page/Parent 2 0 R/MediaBox[0 0 600 800]/Resources{font}/Contents {len(objects) + 2} 0 R>>"
        )
        objects.append(f"<</Length {len(drawn)}>>stream\n{drawn}\nendstream")
    body = "".join(f"{number} 0 obj\n{each}\nendobj\n" for number, each in enumerate(objects, 1))
    return f"%PDF-1.4\n{body}trailer\n<</Root 1 0 R{trailer}>>\n%%EOF\n".encode("cp1252")
