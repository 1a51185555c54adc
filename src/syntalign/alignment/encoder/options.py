"""The options of an encoder that aligns alone."""

from dataclasses import dataclass

from syntalign.alignment.contract import FamilyOptions
from syntalign.errors import UsageError


@dataclass(frozen=True)
class EncoderOptions(FamilyOptions):
    encoder: str | None = None  # Its name or folder.

    def __post_init__(self) -> None:
        if self.encoder is None:
            raise UsageError("name the encoder with --encoder, as in --encoder small")

    def used(self, *, saved: bool) -> set[str]:
        """It learns nothing from the corpus, so a glossary or a sample would change nothing."""
        return {"encoder"}
