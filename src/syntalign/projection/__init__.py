"""Annotation and links, carried from one text to another.

`tags`, `bio`, `records` and `conllu` each read one kind of annotation, and write it on the translation. They share
`placing`, which finds a span's words there: from the aligner's `evidence`, by the `features` and networks that rank its
`candidates`. `points` finds the places between words. `trees` carries dependency trees over, and `retokenizing` moves
links onto other tokens of the same text. `translator_files` writes tags back into XLIFF, TMX and PO, and `datasets`
reads and writes what holds records.
"""
