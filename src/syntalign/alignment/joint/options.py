"""The default aligner's options."""

from dataclasses import dataclass

from syntalign.alignment.contract import FamilyOptions


@dataclass(frozen=True)
class Options(FamilyOptions):
    encoder: str | None = None  # A multilingual encoder's name or folder, to assist the trained model.
